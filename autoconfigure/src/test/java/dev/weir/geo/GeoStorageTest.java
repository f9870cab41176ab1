package dev.weir.geo;

import static dev.weir.geo.GeoIndexTest.EXAMPLE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.weir.keyspace.Keyspace;
import dev.weir.testing.App;
import dev.weir.testing.Relay;
import dev.weir.testing.TestRedis;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Phaser;
import java.util.stream.Stream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.dao.DataAccessException;
import org.springframework.dao.QueryTimeoutException;
import org.springframework.data.redis.connection.RedisConnectionFactory;

/** Where geo data is kept, and what guards it. */
@Tag("redis")
class GeoStorageTest {

    private static final Position HERE = Position.ofLonLat(1, 1);

    /** Geo data outlives a release. If this test fails, data that users have stored is lost to them. */
    @ParameterizedTest
    @MethodSource("dev.weir.testing.TestRedis#both")
    void theStoredFormatNeverChanges(TestRedis redis) {
        try (App app =
                App.on(redis).properties("weir.geo.indexes.bike-docks.shards=5").start()) {
            GeoIndex docks = app.get(GeoIndexes.class).get("BikeDocks");
            docks.putAll(EXAMPLE);
            docks.put("caf\u00e9", HERE);
            app.get(GeoIndexes.class).get("plain").put("a", EXAMPLE.get("a"));

            Map<String, Object> stored = new TreeMap<>();
            for (String key : redis.keys(app.prefix() + ":g:*")) {
                assertThat(redis.commands().ttl(key)).isEqualTo(-1);
                stored.put(
                        key.substring(app.prefix().length()),
                        key.endsWith(":shards")
                                ? redis.commands().get(key)
                                : redis.commands().zrange(key, 0, -1));
            }
            assertThat(stored)
                    .isEqualTo(Map.of(
                            ":g:bikedocks:0",
                            List.of("c"),
                            ":g:bikedocks:1",
                            List.of("d", "b"),
                            ":g:bikedocks:2",
                            List.of("caf\u00e9", "a"),
                            ":g:bikedocks:4",
                            List.of("e"),
                            ":g:bikedocks:shards",
                            "5",
                            ":g:plain:0",
                            List.of("a"),
                            ":g:plain:shards",
                            "1"));
            assertThat(redis.commands().zscore(app.prefix() + ":g:plain:0", "a"))
                    .isEqualTo(4069887154388167.0);
        }
    }

    @ParameterizedTest
    @MethodSource("dev.weir.testing.TestRedis#both")
    void anotherShardCountIsRefusedUntilTheIndexIsCleared(TestRedis redis) {
        App.Builder service = App.on(redis);
        try (App before = service.properties("weir.geo.indexes.shops.shards=8").start();
                App after =
                        service.properties("weir.geo.indexes.shops.shards=2").start()) {
            GeoIndex eight = shops(before);
            GeoIndex two = shops(after);
            eight.putAll(EXAMPLE);

            for (ThrowingCallable use : List.<ThrowingCallable>of(
                    () -> two.put("x", HERE),
                    () -> two.putAll(EXAMPLE),
                    () -> two.remove("a"),
                    () -> two.size(),
                    () -> two.position("a"),
                    () -> two.geohash("a"),
                    () -> two.distance("a", "b"),
                    () -> two.near("a", Within.km(1)),
                    () -> two.near(HERE, Within.km(1)))) {
                assertThatIllegalStateException()
                        .isThrownBy(use)
                        .withMessageContainingAll("stored in 8", "set to 2", "weir.geo.indexes.shops.shards=8");
            }
            assertThat(eight.size()).isEqualTo(5);

            two.clear();
            assertThat(redis.keys(before.prefix() + ":g:*")).isEmpty();
            two.putAll(EXAMPLE);
            assertThatIllegalStateException().isThrownBy(() -> eight.put("x", HERE));
            assertThat(two.size()).isEqualTo(5);
        }
    }

    @Test
    void ofTwoCountsRacingToCreateAnIndexOneWins() {
        App.Builder service = App.on(TestRedis.single());
        try (App a = service.start();
                App b = service.properties("weir.geo.indexes.shops.shards=3").start()) {
            for (int round = 0; round < 10; round++) {
                shops(a).clear();
                Phaser together = new Phaser(2);
                List<CompletableFuture<Boolean>> writes = Stream.of(a, b)
                        .map(app -> CompletableFuture.runAsync(
                                        () -> {
                                            together.arriveAndAwaitAdvance();
                                            shops(app).put("x", HERE);
                                        },
                                        task -> new Thread(task).start())
                                .handle((done, failure) -> failure == null))
                        .toList();

                assertThat(writes).extracting(CompletableFuture::join).containsExactlyInAnyOrder(true, false);
            }
        }
    }

    @Test
    void anIndexCanBeCopiedToAnotherShardCountAsTheManualSays() {
        try (App app = App.on(TestRedis.cluster())
                .properties("weir.geo.indexes.shops.shards=2", "weir.geo.indexes.shops-v2.shards=16")
                .start()) {
            Keyspace keyspace = app.get(Keyspace.class);
            GeoIndex shops = shops(app);
            GeoIndex shopsV2 = app.get(GeoIndexes.class).get("shops-v2");
            shops.putAll(EXAMPLE);

            keyspace.scan(app.prefix() + ":g:shops:[0-9]*")
                    .flatMap(shard -> keyspace.scanSortedSet(shard, "*"))
                    .map(Map.Entry::getKey)
                    .forEach(member -> shops.position(member).ifPresent(at -> shopsV2.put(member, at)));

            assertThat(shopsV2.near("a", Within.km(500))).hasSize(5).isEqualTo(shops.near("a", Within.km(500)));
        }
    }

    @Test
    void aUrlKeepsGeoDataOnARedisOfItsOwnWhoseFailureIsThrown() {
        try (TestRedis own = TestRedis.start();
                App app = App.on(TestRedis.single())
                        .properties("weir.geo.url=redis://" + own.server().address() + "/3")
                        .start()) {
            shops(app).putAll(EXAMPLE);

            assertThat(own.server().commands().info("keyspace")).contains("db3:keys=2");
            assertThat(TestRedis.single().keys(app.prefix() + ":g:*")).isEmpty();
            assertThat(app.context().getBeansOfType(RedisConnectionFactory.class))
                    .hasSize(1);

            own.server().commands().configSet("maxmemory", "1");
            assertThatExceptionOfType(DataAccessException.class)
                    .isThrownBy(() -> shops(app).put("x", HERE))
                    .withStackTraceContaining("OOM");
            assertThat(shops(app).remove("a")).as("a full Redis can be emptied").isTrue();
        }
    }

    @Test
    void theApplicationStartsWithoutTheGeoRedisAndAWriteThrows() {
        try (App app = App.on(TestRedis.single())
                .properties("weir.geo.url=redis://127.0.0.1:" + TestRedis.freePort())
                .start()) {
            assertThatExceptionOfType(DataAccessException.class)
                    .isThrownBy(() -> shops(app).put("x", HERE));
        }
    }

    @Test
    @Tag("slow")
    void withNoTimeoutSetAFrozenRedisFailsACallInSecondsAndNotInAMinute() {
        try (Relay relay = Relay.to(TestRedis.single());
                App app = App.on(TestRedis.single())
                        .properties("weir.geo.url=redis://127.0.0.1:" + relay.port())
                        .start()) {
            // First while it connects, and then on the open connection.
            for (int outage = 0; outage < 2; outage++) {
                relay.freeze();
                assertThatExceptionOfType(QueryTimeoutException.class)
                        .isThrownBy(() -> shops(app).size())
                        .withMessageContaining("5000 ms");

                relay.restore();
                assertThat(shops(app).size()).isZero();
            }
        }
    }

    @Test
    void oneBrokenShardFailsASearchInsteadOfShorteningIt() {
        try (App app = App.on(TestRedis.single())
                .properties("weir.geo.indexes.shops.shards=8")
                .start()) {
            shops(app).putAll(EXAMPLE);
            TestRedis.single().commands().set(app.prefix() + ":g:shops:5", "not a sorted set");

            assertThatExceptionOfType(DataAccessException.class)
                    .isThrownBy(() -> shops(app).near(HERE, Within.km(1)))
                    .withStackTraceContaining("WRONGTYPE");
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> app.get(GeoIndexes.class).get("{shops}"))
                    .withMessageContaining("not a valid name");
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "127.0.0.1:6379",
                "http://:s3cret@127.0.0.1",
                "redis://:s3cret s3cret@127.0.0.1",
                "redis://:s3cret@127.0.0.1:port",
                "redis://:s3cret@127.0.0.1:1,127.0.0.1:2"
            })
    void badSettingsStopStartUpWithoutShowingThePassword(String url) {
        App.Builder broken = App.builder()
                .properties("weir.enabled=false", "weir.geo.url=" + url, "weir.geo.indexes.shops.shards=0");

        assertThatIllegalStateException()
                .isThrownBy(broken::start)
                .withMessageContainingAll("weir.geo.url", "weir.geo.indexes.shops.shards", "from 1 to 1024")
                .withMessageNotContaining("s3cret")
                .withNoCause();
    }

    private static GeoIndex shops(App app) {
        return app.get(GeoIndexes.class).get("shops");
    }
}
