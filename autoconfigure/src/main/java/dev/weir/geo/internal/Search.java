package dev.weir.geo.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.weir.geo.Nearby;
import dev.weir.geo.Within;
import dev.weir.internal.redis.ApplicationRedis;
import io.lettuce.core.GeoArgs;
import io.lettuce.core.GeoSearch;
import io.lettuce.core.GeoWithin;
import java.util.Comparator;
import java.util.List;
import org.springframework.data.geo.Distance;
import org.springframework.data.redis.connection.lettuce.LettuceConverters;

/** A radius search. Each shard gives its own best members, so the best of those are the best of all. */
final class Search {

    private static final Comparator<Nearby> BY_DISTANCE =
            Comparator.comparingDouble(hit -> hit.distance().getValue());
    private static final Comparator<Nearby> NEAREST_FIRST = BY_DISTANCE.thenComparing(Nearby::member);
    private static final Comparator<Nearby> FARTHEST_FIRST =
            BY_DISTANCE.reversed().thenComparing(Nearby::member);

    private record Hit(String member, Distance distance) implements Nearby {}

    private Search() {}

    static List<Nearby> run(
            ApplicationRedis redis, List<byte[]> shards, GeoSearch.GeoRef<byte[]> center, Within within) {
        Distance radius = within.radius();
        GeoSearch.GeoPredicate circle =
                GeoSearch.byRadius(radius.getValue(), LettuceConverters.toGeoArgsUnit(radius.getMetric()));
        GeoArgs options =
                new GeoArgs().withDistance().sort(within.isFarthestFirst() ? GeoArgs.Sort.desc : GeoArgs.Sort.asc);
        within.limit().ifPresent(options::withCount);

        List<List<GeoWithin<byte[]>>> found = redis.atOnce(commands -> shards.stream()
                .map(key -> commands.geosearch(key, center, circle, options))
                .toList());

        return found.stream()
                .flatMap(List::stream)
                .<Nearby>map(hit -> new Hit(
                        new String(hit.getMember(), UTF_8), new Distance(hit.getDistance(), radius.getMetric())))
                .sorted(within.isFarthestFirst() ? FARTHEST_FIRST : NEAREST_FIRST)
                .limit(within.limit().orElse(Integer.MAX_VALUE))
                .toList();
    }
}
