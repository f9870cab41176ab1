package dev.weir.cache;

import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.weir.testing.App;
import dev.weir.testing.TestRedis;
import java.time.Clock;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Lifetimes, refresh and stale serving, on a clock that the test moves. */
@Tag("redis")
class ExpiryTest {

    static class Rates {
        @Cached(name = "plain", ttl = "100s", localTtl = "1h")
        public String plain(long id) {
            return DATABASE.read(id);
        }

        @Cached(name = "refreshed", ttl = "100s", refreshAfter = "10s", unless = "#result == 'gone'")
        public String refreshed(long id) {
            return DATABASE.read(id);
        }

        @Cached(name = "stale", ttl = "100s", staleIfError = "50s")
        public String stale(long id) {
            return DATABASE.read(id);
        }

        @Cached(name = "stale", each = "#ids")
        public Map<Long, String> allStale(List<Long> ids) {
            return ids.stream().collect(Collectors.toMap(Function.identity(), DATABASE::read));
        }

        @Cached(name = "jittered", ttl = "100s", localTtl = "0")
        public String jittered(long id) {
            return DATABASE.read(id);
        }
    }

    private static final Database DATABASE = new Database();
    private static final ManualClock CLOCK = new ManualClock();
    private static Nodes nodes;

    private final RuntimeException down = new IllegalStateException("the database is down");
    private final Rates a = nodes.get(0, Rates.class);
    private final Rates b = nodes.get(1, Rates.class);

    @BeforeAll
    static void start() {
        nodes = new Nodes(
                App.on(TestRedis.single())
                        .with(Rates.class)
                        .bean("weirClock", Clock.class, CLOCK)
                        .properties("weir.defaults.cache.jitter=0", "weir.caches.jittered.jitter=0.1")
                        .properties("weir.defaults.cache.load-wait=10m"),
                2);
    }

    @AfterAll
    static void stop() {
        nodes.close();
    }

    @BeforeEach
    void reset() {
        nodes.clear(TestRedis.single());
        DATABASE.reset();
    }

    private static void writeThenWait(long id, String row, int seconds) {
        DATABASE.write(id, row);
        CLOCK.advance(ofSeconds(seconds));
    }

    @Test
    void aLocalCopyNeverOutlivesTheRedisEntry() {
        a.plain(1);
        writeThenWait(1, "new", 99);
        assertThat(List.of(a.plain(1), b.plain(1))).containsOnly("old");

        CLOCK.advance(ofSeconds(1));

        assertThat(List.of(b.plain(1), a.plain(1))).containsOnly("new");
    }

    @Test
    void aLocalCopyIsReadAgainAfterLocalTtl() {
        a.stale(1);
        long redisHits = nodes.stats(0, "stale").redisHits.sum();
        CLOCK.advance(ofSeconds(59));
        a.stale(1);
        assertThat(nodes.stats(0, "stale").redisHits.sum()).isEqualTo(redisHits);

        CLOCK.advance(ofSeconds(1));
        a.stale(1);

        assertThat(nodes.stats(0, "stale").redisHits.sum()).isEqualTo(redisHits + 1);
    }

    @Test
    void aNullIsKeptForThirtySeconds() {
        a.plain(-1);
        writeThenWait(-1, "new", 29);
        assertThat(a.plain(-1)).isNull();

        CLOCK.advance(ofSeconds(1));

        assertThat(a.plain(-1)).isEqualTo("new");
    }

    @Test
    void entriesExpireUpToATenthEarlyAndNotTogether() {
        LongStream.range(0, 60).forEach(a::jittered);
        CLOCK.advance(ofSeconds(90));
        LongStream.range(0, 60).forEach(a::jittered);
        assertThat(DATABASE.loads()).isEqualTo(60);

        CLOCK.advance(ofSeconds(5));
        LongStream.range(0, 60).forEach(a::jittered);

        assertThat(DATABASE.loads()).isStrictlyBetween(60, 120);
    }

    @Test
    void oneCallerRefreshesWhileTheOthersGetTheCurrentValue() {
        a.refreshed(1);
        writeThenWait(1, "new", 9);
        assertThat(b.refreshed(1)).isEqualTo("old");
        CLOCK.advance(ofSeconds(1));

        Gate load = DATABASE.holdNextLoad();
        Callers<String> refresher = Callers.start(() -> a.refreshed(1));
        load.awaitArrival();
        assertThat(List.of(a.refreshed(1), b.refreshed(1))).containsOnly("old");
        load.open();

        assertThat(List.of(refresher.result(), a.refreshed(1), b.refreshed(1))).containsOnly("new");
        assertThat(DATABASE.loads()).isEqualTo(2);
    }

    @Test
    void aFailedRefreshServesTheCurrentValueUntilItExpires() {
        a.refreshed(1);
        DATABASE.failWith(down);
        CLOCK.advance(ofSeconds(99));
        assertThat(a.refreshed(1)).isEqualTo("old");

        CLOCK.advance(ofSeconds(1));

        assertThatThrownBy(() -> a.refreshed(1)).isSameAs(down);
    }

    @Test
    void aRefreshThatStoresNothingRemovesTheOutdatedEntry() {
        a.refreshed(1);
        writeThenWait(1, "gone", 10);

        assertThat(a.refreshed(1)).isEqualTo("gone");
        assertThat(nodes.get(1, Caches.class).get("refreshed", String.class).getIfPresent(1))
                .isEmpty();
    }

    @Test
    void anExpiredEntryIsServedOnlyWhenTheMethodThrowsAndOnlyForSoLong() {
        a.stale(1);
        a.stale(2);
        writeThenWait(2, "new", 149);
        assertThat(a.stale(2)).isEqualTo("new");
        long served = nodes.stats(1, "stale").staleServes.sum();

        DATABASE.failWith(down);
        assertThat(b.stale(1)).isEqualTo("old");
        assertThat(nodes.stats(1, "stale").staleServes.sum()).isEqualTo(served + 1);

        CLOCK.advance(ofSeconds(1));
        assertThatThrownBy(() -> b.stale(1)).isSameAs(down);
    }

    @Test
    void anEntryInvalidatedDuringTheFailingLoadIsNotServed() {
        a.stale(1);
        CLOCK.advance(ofSeconds(100));
        DATABASE.failWith(down);
        Gate load = DATABASE.holdNextLoad();
        Callers<String> failing = Callers.start(() -> a.stale(1));
        load.awaitArrival();

        nodes.get(1, Caches.class).get("stale", String.class).invalidateAll();
        load.open();

        assertThatThrownBy(failing::result).isSameAs(down);
    }

    @Test
    void aFillRemovesAnotherShapeOnceItCanNoLongerBeServed() {
        String key = nodes.node(0).prefix() + ":c:stale:77";
        nodes.get(0, Caches.class).get("stale", Integer.class).put(77, 1234567);
        CLOCK.advance(ofSeconds(149));
        a.stale(77);
        assertThat(TestRedis.single().getBytes(key)).contains("\"old\"", "1234567");

        CLOCK.advance(ofSeconds(100));
        a.stale(77);

        assertThat(EntryString.at(TestRedis.single(), key).value()).isEqualTo("\"old\"");
    }

    @Test
    void aBatchIsServedStaleOnlyIfEveryMissingIdCanBe() {
        a.allStale(List.of(1L, 2L));
        CLOCK.advance(ofSeconds(100));
        DATABASE.failWith(down);

        assertThat(b.allStale(List.of(1L, 2L))).isEqualTo(Map.of(1L, "old", 2L, "old"));
        assertThatThrownBy(() -> b.allStale(List.of(1L, 3L))).isSameAs(down);
    }
}
