package dev.weir.geo;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.weir.testing.App;
import dev.weir.testing.TestRedis;
import io.lettuce.core.GeoArgs;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** On seeded random members and searches, shards change no result, and both agree with brute force. */
@Tag("redis")
class GeoSearchPropertyTest {

    private static final int MEMBERS = 600;
    private static final List<Area> AREAS = List.of(
            new Area("a city", 116.4, 39.9, 0.3),
            new Area("the date line", 180, -17, 2),
            new Area("the date line, far north", 180, 70, 4),
            new Area("where the equator meets Greenwich", 0, 0, 1));

    @ParameterizedTest
    @MethodSource("dev.weir.testing.TestRedis#both")
    void shardedUnshardedAndBruteForceAgree(TestRedis redis) {
        try (App app =
                App.on(redis).properties("weir.geo.indexes.many.shards=7").start()) {
            GeoIndex one = app.get(GeoIndexes.class).get("one");
            GeoIndex many = app.get(GeoIndexes.class).get("many");
            Random random = new Random(20_240_229);
            for (Area area : AREAS) {
                Map<String, Position> members = new HashMap<>();
                for (int i = 0; i < MEMBERS; i++) {
                    members.put("m" + i, area.pick(random));
                }
                one.putAll(members);
                many.putAll(members);
                // Brute force works from where Redis put each member: the centre of its grid cell.
                members.replaceAll((member, asGiven) -> many.position(member).orElseThrow());

                int found = 0;
                for (int search = 0; search < 40; search++) {
                    Within within = area.search(random);
                    String member = "m" + random.nextInt(MEMBERS);
                    Position center = area.pick(random);

                    found += agree(one.near(center, within), many.near(center, within), members, center, within);
                    agree(one.near(member, within), many.near(member, within), members, members.get(member), within);
                    assertThat(many.distance(member, "m0").orElseThrow().getValue())
                            .isEqualTo(
                                    redis.commands().geodist(app.prefix() + ":g:one:0", member, "m0", GeoArgs.Unit.km));
                }
                assertThat(found).as("hits in %s", area).isGreaterThan(400);
            }
        }
    }

    private static int agree(
            List<Nearby> unsharded,
            List<Nearby> sharded,
            Map<String, Position> members,
            Position center,
            Within within) {
        Comparator<String> nearestFirst = Comparator.comparingDouble(member -> km(center, members.get(member)));
        List<String> expected = members.keySet().stream()
                .filter(member ->
                        km(center, members.get(member)) <= within.radius().getValue())
                .sorted(within.isFarthestFirst() ? nearestFirst.reversed() : nearestFirst)
                .limit(within.limit().orElse(MEMBERS))
                .toList();

        assertThat(sharded).as("%s of %s", within, center).isEqualTo(unsharded);
        assertThat(sharded.stream().map(Nearby::member).sorted().toList())
                .as("%s of %s", within, center)
                .isEqualTo(expected.stream().sorted().toList());
        for (int i = 0; i < expected.size(); i++) {
            assertThat(sharded.get(i).distance().getValue())
                    .isCloseTo(km(center, members.get(expected.get(i))), within(0.0001));
        }
        return expected.size();
    }

    /** By the chord between two points on Redis's sphere, which shares no formula with the code under test. */
    private static double km(Position a, Position b) {
        double[] u = unitVector(a);
        double[] v = unitVector(b);
        double chord = Math.hypot(Math.hypot(u[0] - v[0], u[1] - v[1]), u[2] - v[2]);
        return 2 * Math.asin(chord / 2) * 6372.797560856;
    }

    private static double[] unitVector(Position position) {
        double east = Math.toRadians(position.longitude());
        double north = Math.toRadians(position.latitude());
        return new double[] {Math.cos(north) * Math.cos(east), Math.cos(north) * Math.sin(east), Math.sin(north)};
    }

    private record Area(String name, double longitude, double latitude, double degrees) {

        Position pick(Random random) {
            double east = longitude + random.nextDouble(-degrees, degrees);
            return Position.ofLonLat(east > 180 ? east - 360 : east, latitude + random.nextDouble(-degrees, degrees));
        }

        Within search(Random random) {
            Within all = Within.km(random.nextDouble(degrees * 111));
            Within some = random.nextBoolean() ? all : all.limit(1 + random.nextInt(30));
            return random.nextBoolean() ? some : some.farthestFirst();
        }
    }
}
