package dev.weir.faults;

import static dev.weir.testing.TestRedis.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.weir.cache.internal.core.CacheRegistry;
import dev.weir.cache.internal.remote.EntryStore;
import dev.weir.internal.redis.Args;
import dev.weir.internal.redis.RedisUnavailableException;
import dev.weir.internal.redis.RedisUnavailableException.Reason;
import dev.weir.internal.redis.Script;
import dev.weir.internal.redis.SharedScript;
import dev.weir.internal.redis.Traffic;
import dev.weir.limit.Decision;
import dev.weir.limit.Limit;
import dev.weir.limit.RateLimited;
import dev.weir.limit.RateLimiter;
import dev.weir.limit.RateLimiters;
import dev.weir.testing.App;
import dev.weir.testing.ShardingProxy;
import dev.weir.testing.Shop;
import dev.weir.testing.TestRedis;
import io.lettuce.core.cluster.SlotHash;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Two servers behind a proxy that sends a script to the shard of its first key, and checks no others. */
@Tag("redis")
class ShardingProxyTest {
    private final List<TestRedis> shards = List.of(TestRedis.start(), TestRedis.start());
    private final ShardingProxy proxy = new ShardingProxy(shards);
    private final Shop.Database database = new Shop.Database();
    private final App.Builder shops = Shop.in(App.builder(), database).properties(TestRedis.properties(proxy.port()));

    static class Door {
        @RateLimited(name = "guest", rate = "9/1h", key = "#guest")
        @RateLimited(name = "host", rate = "9/1h", key = "#host")
        public void enter(String guest, String host) {}
    }

    @AfterEach
    void stop() {
        proxy.close();
        shards.forEach(TestRedis::close);
    }

    /** Returns a key of the same Cluster slot that the proxy puts on the other shard. */
    private String twinOf(String key) {
        return IntStream.iterate(0, i -> i + 1)
                .mapToObj(i -> "k" + i)
                .filter(other -> SlotHash.getSlot(other) == SlotHash.getSlot(key))
                .filter(other -> proxy.shardOf(other) != proxy.shardOf(key))
                .findFirst()
                .orElseThrow();
    }

    private void assertAClearLeavesNothing(App app) {
        Shop shop = app.get(Shop.class);
        LongStream.range(0, 100).forEach(shop::revision);
        LongStream.range(0, 100).forEach(database::write);

        shop.reviseAndClear(-1);

        assertThat(LongStream.range(0, 100).filter(id -> shop.revision(id) == 0).count())
                .isZero();
    }

    @Test
    void aClearLeavesNoEntry() {
        try (App app = shops.start()) {
            assertAClearLeavesNothing(app);
        }
        assertThat(shards).allMatch(shard -> !shard.keys("*:c:revisions:*").isEmpty());
    }

    @Test
    void aBudgetOf320Admits320ThoughKeysOfTwoShardsShareASlot() {
        List<String> keys = IntStream.range(0, 16)
                .boxed()
                .<String>mapMulti((i, add) -> List.of("c" + i, twinOf("c" + i)).forEach(add))
                .toList();
        try (App app = shops.start()) {
            RateLimiter limiter = app.get(RateLimiters.class).of("ten", Limit.of("10/day"));

            Random random = new Random(1);
            List<CompletableFuture<Decision>> calls = IntStream.range(0, 1280)
                    .mapToObj(i -> limiter.tryAcquireAsync(keys.get(random.nextInt(keys.size()))))
                    .toList();

            assertThat(calls).noneMatch(call -> call.join().degraded());
            assertThat(calls.stream().filter(call -> call.join().allowed()).count())
                    .isEqualTo(320);
        }
    }

    @Test
    void eachLimitOfACallIsChargedOnItsOwnShard() {
        String twin = twinOf("ann");
        try (App app = shops.with(Door.class).start()) {
            app.get(Door.class).enter("ann", twin);

            RateLimiters limiters = app.get(RateLimiters.class);
            assertThat(List.of(
                            limiters.get("guest").peek("ann"),
                            limiters.get("host").peek(twin)))
                    .allMatch(left -> left.remaining() == 8 && !left.degraded());
        }
    }

    @Test
    void invalidationsFromEveryShardReachASubscriber() {
        proxy.allowSubscriptions();
        try (App writer = shops.start();
                App reader = shops.start()) {
            assertThat(reader.get(CacheRegistry.class).isChannelUp()).isTrue();
            LongStream.range(0, 20).forEach(reader.get(Shop.class)::revision);

            LongStream.range(0, 20).forEach(writer.get(Shop.class)::revise);

            until(() -> LongStream.range(0, 20)
                    .allMatch(id -> reader.get(Shop.class).revision(id) == 1));
        }
    }

    @Test
    void keysThatWereChosenBeforeTheProxyWasKnownAreRefusedAsOnACluster() {
        try (App app = shops.start()) {
            SharedScript edit =
                    app.gateway().share(Script.of(EntryStore.class, "common.lua", "edit.lua"), Traffic.CACHE_WRITES);

            assertThatThrownBy(edit.run(List.of("ann", twinOf("ann")), Args.list("seen"))::join)
                    .matches(failure -> RedisUnavailableException.hasReason(failure, Reason.CROSS_SLOT));
        }
    }

    @Test
    void fullShardsAreNoticedToo() {
        shards.forEach(shard -> shard.commands().configSet("maxmemory", "1"));
        try (App app = shops.start()) {
            assertThat(app.gateway().isSharded()).isTrue();
        }
    }

    @Test
    void aShardThatJoinsLaterIsNoticedWithoutANewConnection() {
        proxy.useShards(1);
        try (App app = shops.start()) {
            assertThat(app.gateway().isSharded()).isFalse();

            proxy.useShards(2);

            until(app.gateway()::isSharded);
            assertAClearLeavesNothing(app);
        }
    }

    @Test
    void aProxyThatIgnoresHashTagsStopsStartUp() {
        proxy.ignoreHashTags();

        assertThatThrownBy(() -> shops.start().close()).hasMessageContaining("enable_hashtagging");
    }
}
