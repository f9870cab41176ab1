package dev.weir.limit;

import static dev.weir.testing.TestRedis.until;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.testing.App;
import dev.weir.testing.Relay;
import dev.weir.testing.TestRedis;
import java.time.Clock;
import java.time.Duration;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A permit lasts as long as its call, and no longer. */
@Tag("redis")
class PermitLifeTest {

    @Test
    void aKeyRecoversFromCodeThatNeverReleasesButADecisionThatIsKeptHoldsItsPermit() {
        try (App app = App.on(TestRedis.single())
                .properties(
                        "weir.limits.api.rate=100/s",
                        "weir.limits.api.concurrent=1",
                        "weir.limits.exports.concurrent=1")
                .start()) {
            RateLimiter api = app.get(RateLimiters.class).get("api");
            RateLimiter exports = app.get(RateLimiters.class).get("exports");
            Decision running = exports.tryAcquire("acme");
            assertThat(api.tryAcquire("acme").allowed()).isTrue();
            assertThat(api.tryAcquire("acme").allowed()).isFalse();

            until(() -> api.peek("acme").allowed());

            assertThat(Stream.generate(() -> api.tryAcquire("acme").allowed()).limit(5))
                    .containsOnly(true);
            assertThat(exports.peek("acme").allowed()).isFalse();
            exports.release(running);
            assertThat(exports.peek("acme").allowed()).isTrue();
        }
    }

    @Test
    void aHolderThatIsCutOffKeepsItsPermitForNineSecondsAfterItsNextRenewalWasDue() {
        MovingClock clock = new MovingClock();
        App.Builder nodes = App.on(TestRedis.single())
                .bean("weirClock", Clock.class, clock)
                .properties("weir.limits.exports.concurrent=1");
        try (Relay relay = Relay.to(TestRedis.single());
                App holder = nodes.properties(relay.properties()).start();
                App other = nodes.start()) {
            RateLimiter exports = holder.get(RateLimiters.class).get("exports");
            Decision running = exports.tryAcquire("acme");
            relay.cut();

            clock.advance(Duration.ofMillis(9_700));

            assertThat(other.get(RateLimiters.class)
                            .get("exports")
                            .tryAcquire("acme")
                            .allowed())
                    .isFalse();
            exports.release(running);
        }
    }
}
