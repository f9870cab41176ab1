package dev.weir.limit;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.testing.App;
import dev.weir.testing.Relay;
import dev.weir.testing.TestRedis;
import java.time.Clock;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Prefetch while Redis is slow to answer, or gone. Each test begins with 9 calls admitted and 16 permits in stock. */
@Tag("redis")
class PrefetchRacesTest {

    static class Search {
        @RateLimited(name = "api", key = "'k'")
        @RateLimited(name = "per-user", rate = "1/1h", cost = "2", key = "#user")
        CompletableFuture<String> tooCostly(int user) {
            return CompletableFuture.completedFuture("ok");
        }
    }

    private final Relay relay = Relay.to(TestRedis.single());
    private final App app = App.on(relay)
            .with(Search.class)
            .bean("weirClock", Clock.class, new MovingClock())
            .properties(
                    "weir.limits.api.rate=10000/s",
                    "weir.limits.api.capacity=200",
                    "weir.limits.api.outbound=true",
                    "weir.limits.api.prefetch=10ms")
            .start();
    private final RateLimiter api = app.get(RateLimiters.class).get("api");

    @BeforeEach
    void takeStock() {
        IntStream.range(0, 9).forEach(call -> api.tryAcquire("k"));
    }

    @AfterEach
    void stop() {
        app.close();
        relay.close();
    }

    @Test
    void stockServesInAnOutageAndIsNotHandedOutAgain() {
        relay.cut();

        List<Decision> allowed = Stream.generate(() -> api.tryAcquire("k"))
                .limit(300)
                .filter(Decision::allowed)
                .toList();

        assertThat(allowed).hasSize(200 - 9);
        assertThat(allowed).filteredOn(decision -> !decision.degraded()).hasSize(16);
    }

    @Test
    void aBlockThatRedisHasNotHeardIsNotUndoneByTheStock() {
        relay.freeze();
        CompletableFuture<Boolean> reached = api.blockAsync("k", Duration.ofHours(1));
        CompletableFuture<Decision> meanwhile = api.tryAcquireAsync("k");
        relay.cut();

        assertThat(reached.join()).isFalse();
        assertThat(meanwhile.join().blocked()).isTrue();
        assertThat(api.tryAcquire("k").blocked()).isTrue();
    }

    @Test
    void callsThatAnotherLimitIsAboutToRefuseOrderNothing() {
        relay.freeze();
        List<CompletableFuture<String>> calls = IntStream.range(0, 40)
                .mapToObj(app.get(Search.class)::tooCostly)
                .toList();
        relay.restore();

        assertThat(calls)
                .allMatch(call -> call.handle((ok, refusal) -> refusal != null).join());
        assertThat(api.peek("k").remaining()).isEqualTo(200 - 9 - 16);
    }
}
