package dev.weir.geo.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.weir.geo.Nearby;
import dev.weir.geo.Position;
import dev.weir.geo.Within;
import dev.weir.internal.redis.ApplicationRedis;
import io.lettuce.core.GeoArgs;
import io.lettuce.core.GeoSearch;
import io.lettuce.core.GeoWithin;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.springframework.data.geo.Distance;
import org.springframework.data.geo.GeoResults;
import org.springframework.data.geo.Point;
import org.springframework.data.redis.connection.RedisGeoCommands.GeoLocation;
import org.springframework.data.redis.connection.RedisGeoCommands.GeoSearchCommandArgs;
import org.springframework.data.redis.connection.lettuce.LettuceConverters;
import org.springframework.data.redis.domain.geo.GeoReference;
import org.springframework.data.redis.domain.geo.GeoShape;

/** One radius search. Each shard gives its own best members, so the best of those are the best of all. */
final class Search {

    private static final Comparator<Nearby> BY_DISTANCE =
            Comparator.comparingDouble(hit -> hit.distance().getValue());
    private static final Comparator<Nearby> NEAREST_FIRST = BY_DISTANCE.thenComparing(Nearby::member);
    private static final Comparator<Nearby> FARTHEST_FIRST =
            BY_DISTANCE.reversed().thenComparing(Nearby::member);

    private final ApplicationRedis redis;
    private final Within within;
    private final GeoSearchCommandArgs args;

    Search(ApplicationRedis redis, Within within) {
        this.redis = redis;
        this.within = Objects.requireNonNull(within, "within");
        GeoSearchCommandArgs withDistance =
                GeoSearchCommandArgs.newGeoSearchArgs().includeDistance();
        this.args = within.isFarthestFirst() ? withDistance.sortDescending() : withDistance.sortAscending();
        within.limit().ifPresent(args::limit);
    }

    List<Nearby> aroundMember(byte[] key, byte[] member) {
        return inOneKey(key, GeoReference.fromMember(member));
    }

    List<Nearby> around(List<byte[]> keys, Position position) {
        Point center = Earth.onGrid(position);
        return keys.size() == 1 ? inOneKey(keys.get(0), GeoReference.fromCoordinate(center)) : inAll(keys, center);
    }

    private List<Nearby> inOneKey(byte[] key, GeoReference<byte[]> center) {
        GeoResults<GeoLocation<byte[]>> found =
                redis.call(c -> c.geoCommands().geoSearch(key, center, GeoShape.byRadius(within.radius()), args));
        return best(found.getContent().stream()
                .map(hit -> hit(hit.getContent().getName(), hit.getDistance().getValue())));
    }

    private List<Nearby> inAll(List<byte[]> keys, Point center) {
        GeoSearch.GeoRef<byte[]> from = GeoSearch.fromCoordinates(center.getX(), center.getY());
        GeoSearch.GeoPredicate circle = GeoSearch.byRadius(
                within.radius().getValue(),
                LettuceConverters.toGeoArgsUnit(within.radius().getMetric()));
        GeoArgs options = LettuceConverters.toGeoArgs(args);
        List<List<GeoWithin<byte[]>>> found = redis.atOnce(commands -> keys.stream()
                .map(key -> commands.geosearch(key, from, circle, options))
                .toList());
        return best(found.stream().flatMap(List::stream).map(hit -> hit(hit.getMember(), hit.getDistance())));
    }

    private List<Nearby> best(Stream<Nearby> hits) {
        return hits.sorted(within.isFarthestFirst() ? FARTHEST_FIRST : NEAREST_FIRST)
                .limit(within.limit().orElse(Integer.MAX_VALUE))
                .toList();
    }

    private Nearby hit(byte[] member, double distance) {
        return new Hit(
                new String(member, UTF_8),
                new Distance(distance, within.radius().getMetric()));
    }

    private record Hit(String member, Distance distance) implements Nearby {}
}
