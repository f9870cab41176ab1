package dev.weir.limit;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.internal.redis.dispatch.SendQueue;
import dev.weir.testing.App;
import dev.weir.testing.Relay;
import dev.weir.testing.TestRedis;
import java.time.Clock;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Identical calls in one round trip are charged as one sum, and each can still be settled by itself. */
@Tag("redis")
class SharedChargeTest {

    private final MovingClock clock = new MovingClock();
    private final Relay relay = Relay.to(TestRedis.single());
    private final App app = App.on(relay).bean("weirClock", Clock.class, clock).start();

    @AfterEach
    void stop() {
        app.close();
        relay.close();
    }

    private RateLimiter limiter(Algorithm algorithm) {
        return app.get(RateLimiters.class).of("api", Limit.of("100/100s").withAlgorithm(algorithm));
    }

    private List<Decision> tenInOneRoundTrip(RateLimiter limiter, long cost) {
        relay.freeze();
        for (int i = 0; i < SendQueue.MOST_IN_FLIGHT; i++) {
            assertThat(limiter.tryAcquireAsync("ahead")).isNotDone();
        }
        List<CompletableFuture<Decision>> calls = Stream.generate(() -> limiter.tryAcquireAsync("ann", cost))
                .limit(10)
                .toList();
        relay.restore();
        return calls.stream().map(CompletableFuture::join).toList();
    }

    @ParameterizedTest
    @EnumSource
    void eachCallIsRefundedItsOwnPart(Algorithm algorithm) {
        RateLimiter limiter = limiter(algorithm);
        List<Decision> decisions = tenInOneRoundTrip(limiter, 3);
        assertThat(decisions).extracting(Decision::remaining).containsOnly(70L);

        decisions.forEach(decision -> limiter.settle(decision, 1));

        assertThat(limiter.peek("ann").remaining()).isEqualTo(90);
    }

    @Test
    void whatHasDrainedOfTheSumIsRefundedToNone() {
        RateLimiter limiter = limiter(Algorithm.TOKEN_BUCKET);
        List<Decision> decisions = tenInOneRoundTrip(limiter, 1);
        clock.advance(Duration.ofSeconds(9));
        limiter.tryAcquire("ann", 50);

        decisions.forEach(decision -> limiter.settle(decision, 0));

        assertThat(limiter.peek("ann").remaining()).isEqualTo(50);
    }
}
