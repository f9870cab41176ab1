package dev.weir.faults;

import static dev.weir.testing.TestRedis.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.weir.cache.internal.core.CacheRegistry;
import dev.weir.limit.Decision;
import dev.weir.limit.RateLimiter;
import dev.weir.limit.RateLimiterUnavailableException;
import dev.weir.limit.RateLimiters;
import dev.weir.testing.App;
import dev.weir.testing.Relay;
import dev.weir.testing.Shop;
import dev.weir.testing.TestRedis;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** One node reaches Redis through a relay that fails, while a second keeps a sound connection. */
@Tag("redis")
class OutageTest {

    private final TestRedis redis = TestRedis.start();
    private final Relay relay = Relay.to(redis);
    private final Shop.Database database = new Shop.Database();
    private final App.Builder shops = Shop.in(App.on(redis).quiet(), database);
    private final List<App> apps = new ArrayList<>();

    @AfterEach
    void stop() {
        relay.restore();
        apps.forEach(App::close);
        relay.close();
        redis.close();
    }

    private App start(App.Builder builder) {
        App app = builder.start();
        apps.add(app);
        return app;
    }

    private App startBehindRelay(String... properties) {
        return start(shops.properties(relay.properties()).properties(properties));
    }

    private void cutOff(App app) {
        relay.cut();
        until(() -> !app.gateway().isAvailable("any"));
    }

    private void reconnect(App app) {
        relay.restore();
        awaitRedis(app);
    }

    /** Limits, caches and the invalidation channel have a connection each, and they come back in any order. */
    private static void awaitRedis(App app) {
        until(() -> app.gateway().isAvailable("any")
                && app.get(CacheRegistry.class).isChannelUp()
                && app.get(Shop.class).reachesRedis("any"));
    }

    @Test
    void aFrozenRedisThrowsNothingAtCallers() {
        App app = startBehindRelay("weir.redis.timeout=250ms");
        Shop shop = app.get(Shop.class);
        relay.freeze();

        for (long id = 0; id < 20; id++) {
            assertThat(shop.order("ann")).matches(decision -> decision.allowed() && decision.degraded());
            shop.browse("ann");
            assertThat(shop.revision(id)).isZero();
            shop.revise(id);
            assertThat(shop.revision(id)).isEqualTo(1);
        }

        reconnect(app);
    }

    @Test
    void eachLimitFollowsItsPolicyAndALocalBudgetOutlastsTheOutage() {
        App app = startBehindRelay(
                "weir.limits.local.rate=2/1h",
                "weir.limits.open.rate=2/1h",
                "weir.limits.open.on-redis-failure=allow",
                "weir.limits.shut.rate=2/1h",
                "weir.limits.shut.on-redis-failure=deny");
        RateLimiters limiters = app.get(RateLimiters.class);
        cutOff(app);

        assertThat(Stream.generate(() -> limiters.get("local").tryAcquire("ann"))
                        .limit(3))
                .allMatch(Decision::degraded)
                .extracting(Decision::allowed)
                .containsExactly(true, true, false);
        assertThat(Stream.generate(() -> limiters.get("open").tryAcquire("ann")).limit(3))
                .allMatch(decision -> decision.allowed() && decision.degraded());
        assertThatThrownBy(() -> limiters.get("shut").acquire("ann", 1, Duration.ZERO))
                .isInstanceOf(RateLimiterUnavailableException.class);

        reconnect(app);
        cutOff(app);
        assertThat(limiters.get("local").tryAcquire("ann").allowed()).isFalse();
    }

    @Test
    void anApplicationStartsWithoutRedisAndConnectsLater() {
        redis.server().kill();
        App app = start(shops);
        Shop shop = app.get(Shop.class);
        assertThat(shop.order("ann").degraded()).isTrue();
        assertThat(shop.revision(1)).isZero();

        redis.server().restart();

        awaitRedis(app);
        assertThat(shop.order("ann").degraded()).isFalse();
        shop.revision(2);
        int loads = database.loads.get();
        shop.revision(2);
        assertThat(database.loads).hasValue(loads);
    }

    @Test
    void aMissedInvalidationIsDeliveredByANodeThatStaysIdle() {
        App app = startBehindRelay();
        Shop other = start(shops).get(Shop.class);
        other.revision(1);
        cutOff(app);
        app.get(Shop.class).revise(1);
        assertThat(other.revision(1)).isZero();

        relay.restore();

        until(() -> other.revision(1) == 1);
    }

    @Test
    void aMessageLostInABriefBreakLeavesNoStaleCopy() {
        App app = startBehindRelay();
        Shop writer = start(shops).get(Shop.class);
        app.get(Shop.class).revision(1);

        relay.freeze();
        writer.revise(1);
        relay.cut();
        reconnect(app);

        until(() -> app.get(Shop.class).revision(1) == 1);
    }

    private boolean isHit(Shop shop, long id) {
        int loads = database.loads.get();
        shop.revision(id);
        return database.loads.get() == loads;
    }

    @Test
    void aLostReplyNeverChargesOrRefundsTwice() {
        App app = startBehindRelay();
        RateLimiter orders = app.get(RateLimiters.class).get("orders");
        Decision first = orders.tryAcquire("ann", 100);

        relay.dropNextReply();
        assertThat(orders.tryAcquire("ann", 10).degraded()).isTrue();
        reconnect(app);
        assertThat(orders.peek("ann").remaining()).isEqualTo(Shop.PERMITS - 110);

        relay.dropNextReply();
        orders.settle(first, 70);
        reconnect(app);
        assertThat(orders.peek("ann").remaining()).isEqualTo(Shop.PERMITS - 80);
        assertThat(relay.droppedReplies()).isEqualTo(2);
    }

    @Test
    void anotherNodeLoadsWhenTheLeaseHolderDies() {
        App dying = startBehindRelay();
        Shop survivor =
                start(shops.properties("weir.caches.revisions.load-wait=10m")).get(Shop.class);
        CompletableFuture<Void> loading = new CompletableFuture<>();
        CompletableFuture<Void> never = new CompletableFuture<>();
        database.duringLoad = () -> {
            if (loading.complete(null)) {
                never.join();
            }
        };
        try {
            new Thread(() -> dying.get(Shop.class).revision(1)).start();
            loading.join();
            relay.cut();

            assertThat(CompletableFuture.supplyAsync(() -> survivor.revision(1)))
                    .succeedsWithin(Duration.ofSeconds(60));
            assertThat(database.loads).hasValue(2);
            assertThat(isHit(survivor, 1)).isTrue();
        } finally {
            never.complete(null);
        }
    }
}
