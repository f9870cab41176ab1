package dev.weir.geo;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.within;

import dev.weir.testing.App;
import dev.weir.testing.TestRedis;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.data.geo.Distance;
import org.springframework.data.geo.Metrics;

/** What an index does, whatever its layout. */
@Tag("redis")
@ParameterizedClass(name = "{0}, {1} shard(s)")
@MethodSource("layouts")
class GeoIndexTest {

    static final Map<String, Position> EXAMPLE = Map.of(
            "a", Position.ofLonLat(116.48105, 39.996794),
            "b", Position.ofLonLat(116.48205, 39.996894),
            "c", Position.ofLonLat(116.514203, 39.905409),
            "d", Position.ofLonLat(116.489033, 39.007669),
            "e", Position.ofLonLat(116.123456, 39.123456));

    private static App app;

    @Parameter(0)
    TestRedis redis;

    @Parameter(1)
    int shards;

    private GeoIndex shops;

    static Stream<Arguments> layouts() {
        return TestRedis.both().flatMap(redis -> Stream.of(Arguments.of(redis, 1), Arguments.of(redis, 8)));
    }

    @BeforeParameterizedClassInvocation
    static void start(TestRedis redis, int shards) {
        app = App.on(redis)
                .properties("weir.geo.indexes.shops.shards=" + shards)
                .start();
    }

    @AfterParameterizedClassInvocation
    static void stop() {
        app.close();
    }

    @BeforeEach
    void fill() {
        shops = app.get(GeoIndexes.class).get("shops");
        redis.keys(app.prefix() + ":*").forEach(key -> redis.commands().del(key));
        shops.putAll(EXAMPLE);
    }

    @Test
    void theWorkedExampleHolds() {
        assertThat(shops.size()).isEqualTo(5);
        assertThat(shops.distance("a", "c")).contains(new Distance(10.5501, Metrics.KILOMETERS));
        assertThat(shops.geohash("a")).contains("wx4gd94yjn0");
        assertThat(text(shops.near("a", Within.km(20)))).containsExactly("a 0.0 km", "b 0.0858 km", "c 10.5501 km");
        assertThat(text(shops.near(EXAMPLE.get("b"), Within.km(100))))
                .containsExactly("b 2.0E-4 km", "a 0.0859 km", "c 10.5383 km");
    }

    @Test
    void aLimitKeepsTheFirstInEitherOrder() {
        assertThat(shops.near("a", Within.km(200).limit(2)))
                .extracting(Nearby::member)
                .containsExactly("a", "b");
        assertThat(shops.near("a", Within.km(200).limit(2).farthestFirst()))
                .extracting(Nearby::member)
                .containsExactly("d", "e");
    }

    @Test
    void distancesAreInTheUnitOfTheRadius() {
        Distance inMeters = shops.near("a", Within.meters(100)).get(1).distance();
        Distance inMiles =
                shops.near("a", Within.miles(7).farthestFirst()).get(0).distance();

        assertThat(inMeters.getValue()).isCloseTo(85.8, within(0.1));
        assertThat(inMeters.in(Metrics.KILOMETERS).getValue()).isCloseTo(0.0858, within(0.0001));
        assertThat(inMiles.getValue()).isCloseTo(6.5555, within(0.0002));
        assertThat(inMiles.getMetric()).isEqualTo(Metrics.MILES);
    }

    @Test
    void membersAtOnePlaceAreOrderedByName() {
        Stream.of("z", "x", "y").forEach(member -> shops.put(member, Position.ofLonLat(1, 1)));

        assertThat(shops.near("y", Within.meters(1))).extracting(Nearby::member).containsExactly("x", "y", "z");
    }

    @Test
    void aRadiusOfZeroFindsTheMemberItself() {
        EXAMPLE.keySet()
                .forEach(member -> assertThat(shops.near(member, Within.km(0)))
                        .extracting(Nearby::member)
                        .containsExactly(member));
    }

    @Test
    void aSecondPutMovesTheMember() {
        shops.put("a", Position.ofLatLon(51.5, -0.12));

        assertThat(shops.size()).isEqualTo(5);
        assertThat(shops.position("a").orElseThrow().longitude()).isCloseTo(-0.12, within(1e-5));
        assertThat(shops.position("a").orElseThrow().latitude()).isCloseTo(51.5, within(1e-5));
    }

    @Test
    void aRemovedMemberIsUnknown() {
        assertThat(shops.remove("a")).isTrue();
        assertThat(shops.remove("a")).isFalse();

        assertThat(shops.position("a")).isEmpty();
        assertThat(shops.geohash("a")).isEmpty();
        assertThat(shops.distance("a", "b")).isEmpty();
        assertThat(shops.distance("b", "a")).isEmpty();
        assertThatExceptionOfType(NoSuchElementException.class)
                .isThrownBy(() -> shops.near("a", Within.km(1)))
                .withMessageContaining("Geo index 'shops' has no member 'a'");
    }

    @Test
    void aClearedIndexLeavesNoKeyAndReadingItWritesNone() {
        shops.clear();

        assertThat(shops.size()).isZero();
        assertThat(shops.position("a")).isEmpty();
        assertThat(shops.geohash("a")).isEmpty();
        assertThat(shops.remove("a")).isFalse();
        assertThat(shops.near(EXAMPLE.get("a"), Within.km(100))).isEmpty();
        assertThatExceptionOfType(NoSuchElementException.class).isThrownBy(() -> shops.near("a", Within.km(1)));
        assertThat(redis.keys(app.prefix() + ":*")).isEmpty();
    }

    @Test
    void aBulkPutWithOneBadRowWritesNothing() {
        for (String badMember : new String[] {null, "", "x".repeat(1025), "half \ud83d", "no position"}) {
            Map<String, Position> rows = new HashMap<>();
            for (int i = 0; i < 2000; i++) {
                rows.put("good" + i, Position.ofLonLat(1, 1));
            }
            rows.put(badMember, "no position".equals(badMember) ? null : Position.ofLonLat(1, 1));

            assertThatIllegalArgumentException()
                    .isThrownBy(() -> shops.putAll(rows))
                    .withMessageContaining("member");
            assertThat(shops.size()).isEqualTo(5);
        }
    }

    @Test
    void aMemberIsAnyText() {
        String member = "caf\u00e9 {1} \"*\"\r\n\ud83c\udf75";
        shops.put(member, Position.ofLonLat(2, 2));

        assertThat(shops.near(member, Within.km(1))).extracting(Nearby::member).containsExactly(member);
    }

    @Test
    void membersOnTheEdgesOfTheMapAreFound() {
        for (double longitude : new double[] {-180, 0, 180}) {
            for (double latitude : new double[] {-85.05112878, 0, 85.05112878}) {
                Position edge = Position.ofLonLat(longitude, latitude);
                shops.put("edge", edge);

                assertThat(shops.near(edge, Within.meters(5)))
                        .as("around %s", edge)
                        .hasSize(1);
                assertThat(shops.near("edge", Within.meters(5)))
                        .as("from %s", edge)
                        .hasSize(1);
            }
        }
    }

    private static List<String> text(List<Nearby> hits) {
        return hits.stream()
                .map(hit -> hit.member() + " " + hit.distance().getValue() + " "
                        + hit.distance().getUnit())
                .toList();
    }
}
