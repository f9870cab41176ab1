package dev.weir.limit;

import static dev.weir.testing.TestRedis.until;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.testing.App;
import dev.weir.testing.Relay;
import dev.weir.testing.TestRedis;
import java.time.Clock;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What a {@code LOCAL} limit makes of Redis's last answer when an outage begins. */
@Tag("redis")
class LastKnownTest {
    private final MovingClock clock = new MovingClock();
    private final TestRedis redis = TestRedis.start();
    private final Relay relay = Relay.to(redis);
    private final App app = App.on(relay).bean("weirClock", Clock.class, clock).start();

    @AfterEach
    void stop() {
        app.close();
        relay.close();
        redis.close();
    }

    private RateLimiter limiter(Algorithm algorithm) {
        return app.get(RateLimiters.class).of("login", Limit.of("7/1h").withAlgorithm(algorithm));
    }

    private static long admittedOfTen(RateLimiter limiter) {
        return Stream.generate(() -> limiter.tryAcquire("ann"))
                .limit(10)
                .filter(made -> made.degraded() && made.allowed())
                .count();
    }

    @ParameterizedTest
    @EnumSource
    void anOutageGivesOnlyWhatWasLeft(Algorithm algorithm) {
        RateLimiter limiter = limiter(algorithm);
        limiter.settle(limiter.tryAcquire("ann", 6), 4);

        relay.cut();

        assertThat(admittedOfTen(limiter)).isEqualTo(3);
    }

    @Test
    void aLaterAnswerIsKeptUntilItsOwnUsageHasDrained() {
        RateLimiter limiter = limiter(Algorithm.TOKEN_BUCKET);
        limiter.tryAcquire("ann", 1);
        limiter.tryAcquire("ann", 5);
        clock.advance(Duration.ofMinutes(30));

        relay.cut();

        assertThat(admittedOfTen(limiter)).isEqualTo(4);
    }

    @ParameterizedTest
    @EnumSource
    void aRefusedKeyStaysRefusedUntilItsRetryAfter(Algorithm algorithm) {
        RateLimiter limiter = limiter(algorithm);
        limiter.tryAcquire("ann", 1);
        clock.advance(Duration.ofMinutes(1));
        limiter.tryAcquire("ann", 6);
        Duration retry = limiter.tryAcquire("ann", 3).retryAfter().orElseThrow();
        limiter.peek("ann");

        relay.cut();
        clock.advance(retry.minusMillis(2));
        Decision refused = limiter.tryAcquire("ann", 3);

        assertThat(refused).matches(made -> made.degraded() && !made.allowed());
        clock.advance(refused.retryAfter().orElseThrow().plusMillis(1));
        assertThat(limiter.tryAcquire("ann", 3).allowed()).isTrue();
    }

    @Test
    void aResetIsNotUndoneByAnOutage() {
        RateLimiter limiter = limiter(Algorithm.SLIDING_LOG);
        limiter.tryAcquire("ann", 7);
        limiter.reset("ann");

        relay.cut();

        assertThat(admittedOfTen(limiter)).isEqualTo(7);
    }

    @Test
    void aFloodOfOtherKeysDoesNotPushASpentOneOut() {
        RateLimiter limiter = limiter(Algorithm.TOKEN_BUCKET);
        limiter.tryAcquire("ann", 7);
        for (int from = 0; from < 60_000; from += 5_000) {
            IntStream.range(from, from + 5_000)
                    .mapToObj(limiter::tryAcquireAsync)
                    .toList()
                    .forEach(CompletableFuture::join);
        }

        relay.cut();

        assertThat(admittedOfTen(limiter)).isZero();
    }

    @Test
    void aLogGivesNoPermitBackBeforeRedisWould() {
        RateLimiter limiter = limiter(Algorithm.SLIDING_LOG);
        limiter.tryAcquire("ann", 2);
        clock.advance(Duration.ofMinutes(50));
        limiter.tryAcquire("ann", 5);
        relay.cut();

        clock.advance(Duration.ofMinutes(59));
        assertThat(admittedOfTen(limiter)).isEqualTo(2);
        clock.advance(Duration.ofMinutes(1));
        assertThat(admittedOfTen(limiter)).isEqualTo(5);
    }

    @ParameterizedTest
    @EnumSource
    void whatOneOutageUsedStillCountsInTheNext(Algorithm algorithm) {
        RateLimiter limiter = limiter(algorithm);
        relay.cut();
        limiter.tryAcquire("ann", 3);
        relay.restore();
        until(() -> !limiter.peek("ann").degraded());
        limiter.tryAcquire("ann", 3);

        relay.cut();

        assertThat(admittedOfTen(limiter)).isOne();
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aLogInMemoryAllowsItsCountInAWindowAndNoMore(boolean inAnOutage) {
        try (App alone = App.builder()
                .properties("weir.redis.enabled=false")
                .bean("weirClock", Clock.class, clock)
                .start()) {
            RateLimiter limiter = (inAnOutage ? app : alone)
                    .get(RateLimiters.class)
                    .of("login", Limit.of("5/10m").withAlgorithm(Algorithm.SLIDING_LOG));
            relay.cut();

            int allowed = 0;
            for (int second = 0; second < 600; second++) {
                allowed += limiter.tryAcquire("ann").allowed() ? 1 : 0;
                clock.advance(Duration.ofSeconds(1));
            }

            assertThat(allowed).isEqualTo(5);
            assertThat(limiter.tryAcquire("ann").allowed()).isTrue();
        }
    }
}
