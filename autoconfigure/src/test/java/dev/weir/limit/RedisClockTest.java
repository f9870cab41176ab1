package dev.weir.limit;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.testing.App;
import dev.weir.testing.TestRedis;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** What holds only without a {@code weirClock}: Redis's own time, expiry, and remembered refusals. */
@Tag("redis")
class RedisClockTest {

    private final TestRedis redis = TestRedis.single();
    private final App app = App.on(redis).start();
    private final RateLimiters limiters = app.get(RateLimiters.class);

    @AfterEach
    void stop() {
        app.close();
    }

    @Test
    void everyKeyExpiresWhenItsBudgetIsBack() {
        for (Algorithm algorithm : Algorithm.values()) {
            Decision decision = limiters.of(algorithm.name(), Limit.of("2/200d").withAlgorithm(algorithm))
                    .tryAcquire("k");

            List<String> keys = redis.keys(app.prefix() + ":l:*");
            assertThat(keys).hasSize(1);
            long reset = decision.resetAfter().toMillis();
            assertThat(redis.commands().pttl(keys.get(0))).isBetween(reset - 60_000, reset + 1);
            limiters.resetAll();
        }
    }

    @Test
    void aCallerWhoWaitsForRetryAfterIsAllowed() throws InterruptedException {
        for (Algorithm algorithm : Algorithm.values()) {
            RateLimiter limiter = limiters.of("real", Limit.of("3/200ms").withAlgorithm(algorithm));
            Decision decision = limiter.tryAcquire("k", 3);
            while (decision.allowed()) {
                decision = limiter.tryAcquire("k", 3);
            }

            Thread.sleep(decision.retryAfter().orElseThrow().toMillis());

            assertThat(limiter.tryAcquire("k", 3).allowed())
                    .as(algorithm.name())
                    .isTrue();
        }
    }

    @Test
    void aFloodReachesRedisAboutTenTimesASecond() {
        RateLimiter limiter = limiters.of("flood", Limit.of("1/1h"));
        limiter.tryAcquire("k");
        long scripts = redis.scriptCalls();
        long start = System.nanoTime();

        for (int i = 0; i < 20_000; i++) {
            assertThat(limiter.tryAcquire("k").allowed()).isFalse();
        }

        long memories = Duration.ofNanos(System.nanoTime() - start).toMillis() / 100 + 1;
        assertThat(redis.scriptCalls() - scripts).isLessThanOrEqualTo(memories);
    }

    @Test
    void aLocalResetOrRefundForgetsARefusal() {
        RateLimiter limiter = limiters.of("forgetful", Limit.of("1/1h").withAlgorithm(Algorithm.SLIDING_LOG));
        Decision first = limiter.tryAcquire("k");

        assertThat(limiter.tryAcquire("k").allowed()).isFalse();
        limiter.settle(first, 0);
        assertThat(limiter.tryAcquire("k").allowed()).isTrue();

        assertThat(limiter.tryAcquire("k").allowed()).isFalse();
        limiter.reset("k");
        assertThat(limiter.tryAcquire("k").allowed()).isTrue();
    }
}
