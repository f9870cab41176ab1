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
    private final App app = App.on(redis).quiet().start();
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
    void aPermitLapsesAfterTenSecondsAndItsKeyAMillisecondLater() {
        String key = app.prefix() + ":l:leased:cc:{k}";
        RateLimiter limiter = limiters.of("leased", Limit.of("unlimited").withConcurrent(1));
        long before = redis.millis();

        Decision held = limiter.tryAcquire("k");

        double lapses = redis.commands().zrangeWithScores(key, 0, -1).get(0).getScore();
        long keyLife = redis.commands().pttl(key);
        long elapsed = redis.millis() - before;
        limiter.release(held);
        assertThat((long) lapses / 1000 - before).isBetween(10_000L, 10_000 + elapsed);
        assertThat(keyLife).isBetween(10_001 - elapsed, 10_001L);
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
