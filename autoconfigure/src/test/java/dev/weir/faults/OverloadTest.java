package dev.weir.faults;

import static dev.weir.testing.TestRedis.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.weir.cache.Cached;
import dev.weir.internal.redis.dispatch.SendQueue;
import dev.weir.limit.Algorithm;
import dev.weir.limit.Decision;
import dev.weir.limit.Limit;
import dev.weir.limit.MovingClock;
import dev.weir.limit.RateLimitExceededException;
import dev.weir.limit.RateLimiter;
import dev.weir.limit.RateLimiters;
import dev.weir.testing.App;
import dev.weir.testing.Load;
import dev.weir.testing.Relay;
import dev.weir.testing.Shop;
import dev.weir.testing.TestRedis;
import dev.weir.testing.Vendors;
import java.time.Clock;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Calls that are legal, but many or large. */
@Tag("redis")
@Tag("slow")
class OverloadTest {
    private static final Limit LARGEST_LOG = Limit.of("10000/1m").withAlgorithm(Algorithm.SLIDING_LOG);

    private final TestRedis redis = TestRedis.start();
    private final Relay relay = Relay.to(redis);

    static class Documents {
        static final AtomicInteger LOADS = new AtomicInteger();

        @Cached(name = "documents", each = "#ids", localTtl = "0")
        Map<Integer, String> findAll(List<Integer> ids) {
            LOADS.addAndGet(ids.size());
            String text = Load.noise(500_000);
            return ids.stream().collect(Collectors.toMap(id -> id, id -> text));
        }
    }

    @AfterEach
    void stop() {
        relay.close();
        redis.close();
    }

    private static RateLimiter spentLogin(App app) {
        RateLimiter login = app.get(RateLimiters.class).of("login", Limit.of("5/1h"));
        until(() -> !login.peek("ann").degraded());
        assertThat(login.tryAcquire("ann", 5).allowed()).isTrue();
        return login;
    }

    /** Returns the most keys with this text in them that any script has from now on. */
    private AtomicLong watchKeysPerScript(String text) {
        AtomicLong most = new AtomicLong();
        relay.rewrite(words -> {
            most.accumulateAndGet(
                    Vendors.keysOf(words).stream()
                            .filter(key -> key.contains(text))
                            .count(),
                    Math::max);
            return words;
        });
        return most;
    }

    @Test
    void largeCostsOnALogTakeAScriptEachAndASpentLimitStaysSpent() {
        try (App app = App.on(relay).properties("weir.redis.timeout=2s").start()) {
            RateLimiter login = spentLogin(app);
            RateLimiter log = app.get(RateLimiters.class).of("log", LARGEST_LOG);
            AtomicLong logsPerScript = watchKeysPerScript(":sl:");

            List<CompletableFuture<Decision>> calls = IntStream.range(0, 128)
                    .mapToObj(user -> log.tryAcquireAsync(user, 10_000))
                    .toList();

            for (CompletableFuture<Decision> call : calls) {
                assertThat(call.join()).matches(made -> made.allowed() && !made.degraded() && made.remaining() == 0);
                assertThat(login.tryAcquire("ann")).matches(made -> !made.allowed() && !made.degraded());
            }
            assertThat(logsPerScript).hasValue(1);
            assertThat(redis.commands().info("commandstats")).contains("cmdstat_zadd:calls=1280,");
        }
    }

    @Test
    void oneCallsLargeLogsAreChargedInTurnAndHandedBackOnARefusal() {
        try (App app = App.on(relay).start()) {
            Limit hourly = Limit.of("10000/1h").withAlgorithm(Algorithm.SLIDING_LOG);
            RateLimiters limiters = app.get(RateLimiters.class);
            limiters.of("logs", hourly).tryAcquire("bob", 2000);
            AtomicLong logsPerScript = watchKeysPerScript(":sl:");

            assertThat(limiters.of("logs", LARGEST_LOG, hourly)
                            .tryAcquire("ann", 9000)
                            .allowed())
                    .isTrue();
            assertThat(limiters.of("logs", LARGEST_LOG, hourly)
                            .tryAcquire("bob", 9000)
                            .allowed())
                    .isFalse();

            assertThat(logsPerScript).hasValue(1);
            assertThat(limiters.of("logs", LARGEST_LOG).peek("bob").remaining()).isEqualTo(10_000);
        }
    }

    @Test
    void aCheapCallTrimsOnlyALittleOfALongLog() {
        MovingClock clock = new MovingClock();
        try (App app = App.on(redis).bean("weirClock", Clock.class, clock).start()) {
            RateLimiter log = app.get(RateLimiters.class).of("log", LARGEST_LOG);
            log.tryAcquire("ann", 10_000);
            String key = redis.keys("*:sl:*").get(0);
            clock.advance(Duration.ofMinutes(1));

            assertThat(log.tryAcquire("ann").remaining()).isEqualTo(9_999);
            assertThat(redis.commands().zcard(key)).isEqualTo(10_000 - 32);

            assertThat(log.tryAcquire("ann", 5_000).remaining()).isEqualTo(4_999);
            assertThat(log.tryAcquire("ann", 4_999).remaining()).isZero();
            assertThat(redis.commands().zcard(key)).isEqualTo(10_000);
        }
    }

    @Test
    @Timeout(60)
    void aLongListOfLargeValuesIsReadWithoutALoad() {
        try (App app = App.on(redis)
                .with(Documents.class)
                .properties("weir.redis.timeout=1s")
                .start()) {
            List<Integer> ids = IntStream.range(0, 256).boxed().toList();
            Documents documents = app.get(Documents.class);
            until(() -> app.gateway().isAvailable("k"));
            documents.findAll(ids);
            Documents.LOADS.set(0);
            // A read that has a round trip to itself is no script, so scripts alone may number fewer.
            AtomicInteger roundTrips = new AtomicInteger();
            app.gateway().onRoundTrip(nanos -> roundTrips.incrementAndGet());

            assertThat(documents.findAll(ids)).hasSize(256);

            assertThat(Documents.LOADS).hasValue(0);
            assertThat(roundTrips.get())
                    .as("three values to a round trip at most")
                    .isGreaterThanOrEqualTo(256 / 3);
        }
    }

    @Test
    void largeRepliesThatQueueOnANarrowLineAreNoOutage() {
        try (App app = App.on(relay.rewrite(Vendors::sharded))
                .with(Documents.class)
                .properties("weir.redis.timeout=500ms")
                .start()) {
            List<Integer> ids = IntStream.range(0, 32).boxed().toList();
            until(() -> app.gateway().isAvailable("k"));
            app.get(Documents.class).findAll(ids);
            Documents.LOADS.set(0);
            relay.narrow(6);

            assertThat(app.get(Documents.class).findAll(ids)).hasSize(32);

            assertThat(Documents.LOADS).hasValue(0);
            assertThat(app.gateway().isAvailable("k")).isTrue();
        }
    }

    @Test
    void aLimitDoesNotWaitBehindTheCache() {
        CompletableFuture<Boolean> stuck = new CompletableFuture<>();
        CompletableFuture<Boolean> moving = new CompletableFuture<>();
        try (App app = Shop.in(App.on(relay), new Shop.Database()).start()) {
            relay.rewrite(words -> {
                if (Vendors.keysOf(words).stream().anyMatch(key -> key.contains(":c:"))) {
                    stuck.complete(true);
                    moving.join();
                }
                return words;
            });
            CompletableFuture<Long> read =
                    CompletableFuture.supplyAsync(() -> app.get(Shop.class).revision(1));
            stuck.join();

            assertThat(app.get(Shop.class).order("ann").degraded()).isFalse();

            assertThat(read).isNotDone();
            moving.complete(true);
            assertThat(read.join()).isZero();
        }
    }

    @Test
    void pastTheQueuesBoundALocalLimitRefusesAndTheOthersKeepTheirPolicy() {
        try (App app = App.on(relay)
                .properties("weir.limits.open.rate=5/1h", "weir.limits.open.on-redis-failure=allow")
                .start()) {
            RateLimiter any = app.get(RateLimiters.class).of("any", Limit.of("5/1h"));
            relay.freeze();
            List<CompletableFuture<Decision>> flood = IntStream.range(
                            0, SendQueue.MOST_WAITING + SendQueue.MOST_IN_FLIGHT)
                    .mapToObj(any::tryAcquireAsync)
                    .toList();

            Decision decision = any.tryAcquire("ann");

            assertThat(decision).matches(made -> !made.allowed() && made.degraded());
            assertThat(decision.retryAfter()).contains(Duration.ofSeconds(1));
            assertThat(app.get(RateLimiters.class).get("open").tryAcquire("ann").allowed())
                    .isTrue();
            RateLimiter two = app.get(RateLimiters.class).of("two", Limit.of("5/1s"), Limit.of("5/1h"));
            assertThatThrownBy(() -> two.acquire("ann", 1, Duration.ofHours(1)))
                    .isInstanceOf(RateLimitExceededException.class);
            assertThat(flood.get(0)).isNotDone();
            relay.cut();
        }
    }

    @Test
    @Timeout(60)
    void aFloodOfKeysOnAClusterIsDecidedByRedisAndAdmitsNoSpentKey() {
        try (App app =
                App.on(TestRedis.cluster()).properties("weir.redis.timeout=2s").start()) {
            RateLimiter login = spentLogin(app);

            List<CompletableFuture<Decision>> flood = IntStream.range(0, 10_000)
                    .mapToObj(i -> login.tryAcquireAsync(i % 100 == 0 ? "ann" : i))
                    .toList();

            assertThat(flood).noneMatch(call -> call.join().degraded());
            assertThat(flood.stream().filter(call -> !call.join().allowed())).hasSize(100);
        }
    }
}
