package dev.weir.benchmarks;

import dev.weir.benchmarks.Work.Searching;
import dev.weir.geo.GeoIndex;
import dev.weir.geo.GeoIndexes;
import dev.weir.geo.Position;
import dev.weir.geo.Within;
import dev.weir.keyspace.BigKey;
import dev.weir.keyspace.Keyspace;
import io.lettuce.core.GeoArgs;
import io.lettuce.core.GeoSearch;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** Radius searches over members spread evenly across a square of 10 degrees. */
final class GeoSearches {

    private static final int NEAREST = 20;
    private static final int IN_RADIUS = 80;
    private static final double SQUARE_KM2 = 1112 * 1112;

    private GeoSearches() {}

    static Workload open(Library library, Searching work, int port) {
        Random random = new Random(1);
        Position[] centres =
                Stream.generate(() -> within(4, random)).limit(work.keys()).toArray(Position[]::new);
        double radiusKm = Math.sqrt(IN_RADIUS * SQUARE_KM2 / work.members() / Math.PI);
        return library == Library.GEOSEARCH
                ? plain(work, port, centres, radiusKm)
                : weir(work, library == Library.WEIR ? work.shards() : 1, port, centres, radiusKm);
    }

    private static Workload weir(Searching work, int shards, int port, Position[] centres, double radiusKm) {
        WeirApp app = new WeirApp(port, WeirApp.AutoConfigured.class, "weir.geo.indexes.shops.shards=" + shards);
        GeoIndex shops = app.bean(GeoIndexes.class).get("shops");
        fill(work, shops::putAll);
        Workload.check(shops.size() == work.members(), "the index lost members");
        BigKey largest = app.bean(Keyspace.class).bigKeys("*", 1).get(0);
        return new Workload() {
            @Override
            public boolean call(int key) {
                return shops.near(centres[key], Within.km(radiusKm).limit(NEAREST))
                                .size()
                        == NEAREST;
            }

            @Override
            public String note() {
                return String.format(Locale.ROOT, "largest key %.2f MB", largest.bytes() / 1e6);
            }

            @Override
            public void close() {
                app.close();
            }
        };
    }

    private static Workload plain(Searching work, int port, Position[] centres, double radiusKm) {
        PlainRedis redis = new PlainRedis(port);
        fill(
                work,
                members -> redis.commands.geoadd(
                        "shops",
                        members.entrySet().stream()
                                .flatMap(row -> Stream.<Object>of(
                                        row.getValue().longitude(),
                                        row.getValue().latitude(),
                                        row.getKey()))
                                .toArray()));
        GeoSearch.GeoPredicate circle = GeoSearch.byRadius(radiusKm, GeoArgs.Unit.km);
        GeoArgs options = new GeoArgs().withDistance().asc().withCount(NEAREST);
        return Workload.of(
                key -> {
                    GeoSearch.GeoRef<String> centre =
                            GeoSearch.fromCoordinates(centres[key].longitude(), centres[key].latitude());
                    return redis.commands
                                    .geosearch("shops", centre, circle, options)
                                    .size()
                            == NEAREST;
                },
                redis::close);
    }

    private static void fill(Searching work, Consumer<Map<String, Position>> putAll) {
        Random random = new Random(2);
        Map<String, Position> batch = new HashMap<>();
        for (int i = 1; i <= work.members(); i++) {
            batch.put("shop" + i, within(5, random));
            if (batch.size() == 50_000 || i == work.members()) {
                putAll.accept(batch);
                batch.clear();
            }
        }
    }

    private static Position within(double degrees, Random random) {
        return Position.ofLonLat(random.nextDouble(-degrees, degrees), random.nextDouble(-degrees, degrees));
    }
}
