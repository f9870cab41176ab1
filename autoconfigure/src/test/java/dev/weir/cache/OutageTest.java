package dev.weir.cache;

import static dev.weir.testing.TestRedis.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.weir.cache.internal.core.CacheRegistry;
import dev.weir.cache.internal.model.CacheStats.Uncached;
import dev.weir.internal.redis.RedisRejectedException;
import dev.weir.testing.App;
import dev.weir.testing.Relay;
import dev.weir.testing.Server;
import dev.weir.testing.TestRedis;
import dev.weir.testing.Vendors;
import java.time.Clock;
import java.time.Duration;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** One node reaches Redis through a relay that the tests cut; the other is never cut off. */
@Tag("redis")
class OutageTest {

    private static final Database DATABASE = new Database();
    private static final ManualClock CLOCK = new ManualClock();
    private static TestRedis redis;
    private static Relay relay;
    private static App.Builder application;
    private static App relayed;
    private static App direct;
    private static Nodes nodes;

    private final Products a = relayed.get(Products.class);
    private final Products b = direct.get(Products.class);
    private final Caches caches = relayed.get(Caches.class);
    private final CacheRegistry registry = relayed.get(CacheRegistry.class);

    @BeforeAll
    static void start() {
        redis = TestRedis.start();
        relay = Relay.to(redis);
        application = App.on(redis)
                .with(Products.class)
                .bean("database", Database.class, DATABASE)
                .bean("weirClock", Clock.class, CLOCK)
                .properties(
                        "weir.defaults.cache.load-wait=10m",
                        "weir.caches.aging.ttl=10m",
                        "weir.caches.secrets.store=local")
                .properties("weir.caches.aging.refresh-after=1m", "weir.caches.aging.stale-if-error=1h")
                .properties("weir.caches.rates.ttl=10m", "weir.caches.rates.refresh-after=1m")
                .properties("weir.caches.rates.refresh=background", "weir.caches.lives.ttl-from=#result");
        direct = application.start();
        relayed = application.properties(relay.properties()).start();
        nodes = new Nodes(relayed, direct);
    }

    @AfterAll
    static void stop() {
        nodes.close();
        relay.close();
        redis.close();
    }

    @BeforeEach
    void reset() {
        restore();
        nodes.clear(redis);
        DATABASE.reset();
    }

    private void cut() {
        relay.cut();
        until(() -> !registry.isChannelUp() && !relayed.gateway().isAvailable("any"));
    }

    private void restore() {
        relay.restore();
        until(() -> registry.isChannelUp() && relayed.gateway().isAvailable("any"));
    }

    /** A clear only changes the cache's version, so another test's entry may still be in a product's key. */
    private static String emptyKey(long id) {
        String key = relayed.prefix() + ":c:products:" + id;
        redis.commands().del(key);
        return key;
    }

    @Test
    void withoutRedisTheMethodRunsOncePerFlightAndNothingIsKept() {
        cut();
        Gate load = DATABASE.holdNextLoad();
        Callers<String> leader = Callers.start(() -> a.find(1));
        load.awaitArrival();
        Callers<String> followers = Callers.start(16, i -> a.find(1)).blocked();
        load.open();

        assertThat(leader.result()).isEqualTo("old");
        assertThat(followers.results()).containsOnly("old");
        assertThat(DATABASE.loads()).isOne();

        DATABASE.write(1, "new");
        assertThat(List.of(
                        a.find(1), a.findInRedisOnly(1), a.findAll(List.of(1L)).get(1L)))
                .containsOnly("new");
        assertThat(registry.find("products")
                        .stats()
                        .uncached(Uncached.REDIS_UNAVAILABLE)
                        .sum())
                .isPositive();
    }

    @Test
    void aCallAfterAMissedInvalidationDoesNotJoinAnOlderFlight() {
        cut();
        Gate load = DATABASE.holdNextLoad();
        Callers<String> slow = Callers.start(() -> a.find(1));
        load.awaitArrival();

        a.save(1, "new");

        assertThat(a.find(1)).isEqualTo("new");
        load.open();
        assertThat(slow.result()).isEqualTo("old");
    }

    @Test
    void missedInvalidationsAreSentBeforeTheNodeReadsAgainAndReachTheOthers() {
        List.of(b.find(1), b.find(2), b.findInShop(3, 7))
                .forEach(row -> assertThat(row).isEqualTo("old"));
        cut();
        a.save(1, "new");
        DATABASE.write(2, "new");
        caches.get("products", String.class).put(2, "new");
        a.saveInShop(3, 7, "new");
        assertThat(registry.pendingInvalidations()).isEqualTo(4);

        relay.restore();
        until(() -> {
            assertThat(List.of(a.find(1), a.find(2), a.findInShop(3, 7))).containsOnly("new");
            return registry.pendingInvalidations() == 0;
        });

        until(() -> List.of(b.find(1), b.find(2), b.findInShop(3, 7)).equals(List.of("new", "new", "new")));
    }

    @Test
    void aLoadThatSpansAnOutageCannotUndoAMissedInvalidation() {
        Gate load = DATABASE.holdNextLoad();
        Callers<String> slow = Callers.start(() -> a.findInRedisOnly(1));
        load.awaitArrival();
        cut();
        a.save(1, "new");
        restore();
        load.open();
        slow.result();

        assertThat(b.findInRedisOnly(1)).isEqualTo("new");
    }

    @Test
    void tooManyMissedInvalidationsBecomeAClearOfTheirCacheAlone() {
        b.find(5);
        b.findInRedisOnly(5);
        cut();
        a.saveAll(LongStream.range(0, 9_000).boxed().toList(), "new");
        assertThat(registry.pendingInvalidations()).isEqualTo(9_000);
        a.saveAll(LongStream.range(9_000, 12_000).boxed().toList(), "new");
        assertThat(registry.pendingInvalidations()).isOne();

        restore();

        until(() -> b.find(5).equals("new"));
        assertThat(b.findInRedisOnly(5)).isEqualTo("old");
    }

    @Test
    void withoutTheChannelALocalCopyLivesASecond() {
        cacheLocally(1);
        cut();
        b.save(1, "new");

        CLOCK.advance(Duration.ofSeconds(1));

        assertThat(a.find(1)).isEqualTo("new");
    }

    @Test
    void aLocalStoreStillCachesForASecondAndItsInvalidationsArriveLater() {
        Cache<String> here = caches.get("secrets", String.class);
        Cache<String> there = direct.get(Caches.class).get("secrets", String.class);
        cut();

        assertThat(List.of(here.get(1, () -> "first"), here.get(1, () -> "second")))
                .containsOnly("first");
        CLOCK.advance(Duration.ofSeconds(1));
        assertThat(here.get(1, () -> "second")).isEqualTo("second");
        there.get(2, () -> "old");
        assertThat(there.getIfPresent(2)).contains("old");
        here.put(2, "new");
        restore();
        until(() -> there.getIfPresent(2).isEmpty());
    }

    @Test
    void withoutRedisTheCallerReloadsAndBackgroundRefreshResumesAfterwards() {
        Cache<String> rates = caches.get("rates", String.class);
        Supplier<String> thread = () -> Thread.currentThread().getName();
        rates.get(1, () -> "old");
        cut();
        CLOCK.advance(Duration.ofMinutes(2));

        assertThat(rates.get(1, thread)).isEqualTo(thread.get());

        restore();
        assertThat(rates.get(1, thread)).isEqualTo("old");
        until(() -> rates.get(1, thread).startsWith("weir-refresh-"));
    }

    @Test
    void withoutRedisALongLifeFromTheValueKeepsNoCopyPastASecond() {
        Cache<Integer> lives = caches.get("lives", Integer.class);
        lives.get(1, () -> 600);
        cut();
        CLOCK.advance(Duration.ofSeconds(1));

        assertThat(lives.get(1, () -> 601)).isEqualTo(601);

        restore();
        CLOCK.advance(Duration.ofMinutes(5));
        assertThat(lives.get(1, () -> 602)).isEqualTo(600);
    }

    @Test
    void aSilentChannelIsNoticedAndItsReturnDropsLocalCopies() {
        cacheLocally(1);
        relay.freeze();
        until(() -> !registry.isChannelUp());
        b.save(1, "new");

        restore();

        assertThat(a.find(1)).isEqualTo("new");
    }

    private void cacheLocally(long id) {
        a.find(id);
        long hits = registry.find("products").stats().localHits.sum();
        a.find(id);
        assertThat(registry.find("products").stats().localHits.sum()).isEqualTo(hits + 1);
    }

    @Test
    void aFullRedisServesHitsTakesInvalidationsAndStoresNothing() {
        a.findInRedisOnly(1);
        a.findInRedisOnly(2);
        a.findInRedisOnly(3);
        LongStream.rangeClosed(1, 3).forEach(id -> DATABASE.write(id, "new"));
        redis.commands().configSet("maxmemory", "1");
        try {
            assertThat(b.findInRedisOnly(1)).isEqualTo("old");
            a.save(1, "new");
            caches.get("remote", String.class).put(2, "new");
            until(() -> registry.pendingInvalidations() == 0);

            assertThat(List.of(b.findInRedisOnly(1), b.findInRedisOnly(2))).containsOnly("new");
            assertThat(redis.keys("*:c:remote:[12]"))
                    .hasSize(2)
                    .allSatisfy(
                            key -> assertThat(EntryString.at(redis, key).body()).isEmpty());
            caches.get("remote", String.class).invalidateAll();
            assertThat(b.findInRedisOnly(3)).isEqualTo("new");
        } finally {
            redis.commands().configSet("maxmemory", "0");
        }
        assertThat(b.findInRedisOnly(3)).isEqualTo("new");
    }

    @Test
    void aFullRedisServesAnEntryPastItsRefreshAndAStaleOne() {
        Cache<String> aging = caches.get("aging", String.class);
        Supplier<String> failing = () -> {
            throw new IllegalStateException("the database is down");
        };
        aging.put(1, "old");
        redis.commands().configSet("maxmemory", "1");
        try {
            CLOCK.advance(Duration.ofMinutes(2));
            assertThat(aging.get(1, () -> "new")).isEqualTo("old");

            CLOCK.advance(Duration.ofMinutes(10));
            assertThat(aging.get(1, () -> "new")).isEqualTo("new");
            assertThat(aging.get(1, failing)).isEqualTo("old");
        } finally {
            redis.commands().configSet("maxmemory", "0");
        }
    }

    @Test
    void aReadThatTimesOutLeavesNoLease() {
        // This load makes Redis know both scripts.
        assertThatIllegalStateException()
                .isThrownBy(() -> a.through(1, () -> {
                    throw new IllegalStateException();
                }));
        String key = emptyKey(2);
        try (Relay slow = Relay.to(redis);
                App hasty = application
                        .properties(slow.properties())
                        .properties("weir.redis.timeout=1s")
                        .start()) {
            hasty.get(Products.class).find(3); // After this, the server has been checked.
            slow.delay(Duration.ofSeconds(2));

            assertThat(hasty.get(Products.class).find(2)).isEqualTo("old");

            until(() -> EntryString.at(redis, key).hasFenceButNoLease());
        }
    }

    @Test
    void evictionDuringALoadNeverRevivesInvalidatedData() {
        Gate load = DATABASE.holdNextLoad();
        Callers<String> slow = Callers.start(() -> a.findInRedisOnly(1));
        load.awaitArrival();
        b.save(1, "new");
        redis.commands().configSet("maxmemory-policy", "allkeys-random");
        redis.commands().configSet("maxmemory", "1");
        until(() -> redis.commands().dbsize() == 0);
        redis.commands().configSet("maxmemory", "0");
        redis.commands().configSet("maxmemory-policy", "noeviction");
        load.open();
        slow.result();

        assertThat(b.findInRedisOnly(1)).isEqualTo("new");
    }

    @Test
    void aRefusalIsLoudAndAMissingChannelRightIsNot() {
        redis.server().call("ACL SETUSER limited on >secret ~* +@all resetchannels");
        try (App limited = application
                .properties("spring.data.redis.username=limited", "spring.data.redis.password=secret")
                .start()) {
            Products products = limited.get(Products.class);
            products.find(1);
            products.save(1, "new");
            assertThat(products.find(1)).isEqualTo("new");
            assertThat(limited.get(CacheRegistry.class).isChannelUp()).isFalse();

            redis.server().call("ACL SETUSER limited -get -set -del");
            assertThatExceptionOfType(RedisRejectedException.class).isThrownBy(() -> products.find(2));
            assertThatExceptionOfType(RedisRejectedException.class).isThrownBy(() -> products.save(1, "newer"));

            redis.server().call("ACL SETUSER limited +@all");
            assertThat(products.find(1)).isEqualTo("newer");
        }
    }

    @Test
    void aDeadShardDegradesOnlyItsOwnKeys() {
        try (TestRedis cluster = TestRedis.startCluster(0, "cluster-node-timeout 60000");
                App app = App.on(cluster)
                        .with(Products.class)
                        .bean("database", Database.class, DATABASE)
                        .start()) {
            Products products = app.get(Products.class);
            LongStream.range(0, 90).forEach(products::findInRedisOnly);
            Server dead = cluster.servers().get(1);
            int lost = dead.commands().keys("*:c:remote:*").size();
            assertThat(lost).isBetween(15, 45);
            dead.kill();
            products.saveInShop(1000, 7, "missed by one shard");

            LongStream.range(0, 90).forEach(products::findInRedisOnly);

            assertThat(DATABASE.loads()).isEqualTo(90 + lost);
            assertThat(app.get(CacheRegistry.class).pendingInvalidations()).isBetween(20, 23);

            List<Long> ids = LongStream.range(0, 900).boxed().toList();
            products.findAll(ids);
            assertThat(cluster.keys("*:c:products:*")).hasSizeBetween(520, 680);
        }
    }

    @Test
    void aLeaseThatABlipLeftBehindIsReleasedWhenRedisIsBack() {
        String key = emptyKey(1);
        Gate load = DATABASE.holdNextLoad();
        Callers<String> caller = Callers.start(() -> a.find(1));
        load.awaitArrival();
        cut();
        load.open();
        caller.result();
        assertThat(EntryString.at(redis, key).lease()).isNotEmpty();

        restore();

        // A lease that merely lapses stays in the key until that expires, fence and all.
        until(() -> EntryString.at(redis, key).lease().isEmpty());
        assertThat(EntryString.at(redis, key).fence()).isNotEmpty();
    }

    @Test
    void aLongBacklogHoldsUpOnlyTheEntriesThatItCovers() {
        b.find(0);
        b.find(10_000);
        cut();
        a.saveAll(LongStream.range(0, 9_900).boxed().toList(), "new");
        relay.rewrite(Vendors.refusing(words -> Vendors.keysOf(words).size() > 100, "ERR not yet"));
        try {
            restore();
            int loads = DATABASE.loads();

            assertThat(a.find(10_000)).isEqualTo("old");
            assertThat(DATABASE.loads()).isEqualTo(loads);
            assertThat(a.find(0)).isEqualTo("new");
            assertThat(registry.pendingInvalidations()).isEqualTo(9_900);
        } finally {
            relay.rewrite(words -> words);
        }
        until(() -> registry.pendingInvalidations() == 0 && b.find(0).equals("new"));
    }
}
