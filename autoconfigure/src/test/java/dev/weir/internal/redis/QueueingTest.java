package dev.weir.internal.redis;

import static dev.weir.internal.redis.Scripts.failureOf;
import static dev.weir.internal.redis.Scripts.first;
import static dev.weir.testing.TestRedis.until;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.internal.redis.RedisUnavailableException.Reason;
import dev.weir.testing.App;
import dev.weir.testing.Relay;
import dev.weir.testing.TestRedis;
import dev.weir.testing.Vendors;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A relay makes each round trip long, so that calls wait in Weir's queue while Redis goes on answering. */
@Tag("redis")
class QueueingTest {
    /** So much work that such calls go one at a time. */
    private static final long LONG_CALL_MICROS = 10_000;

    private final Relay relay = Relay.to(TestRedis.single());

    @AfterEach
    void stop() {
        relay.close();
    }

    private List<CompletableFuture<List<Object>>> longCalls(App app, int count) {
        SharedScript script = app.gateway().share(Scripts.SHARED_INCREMENT, Traffic.LIMITS);
        until(() -> app.gateway().isAvailable("k"));
        relay.delay(Duration.ofMillis(20));
        return Stream.generate(() -> script.run(List.of(app.prefix()), List.of(), LONG_CALL_MICROS))
                .limit(count)
                .toList();
    }

    @Test
    void timeInTheQueueIsNoTimeout() {
        try (App app = App.on(relay).properties("weir.redis.timeout=1s").start()) {
            assertThat(longCalls(app, 75).stream().map(Scripts::first))
                    .containsExactlyElementsOf(
                            LongStream.rangeClosed(1, 75).boxed().toList());
        }
    }

    @Test
    void aReplyThatLiesUnreadBehindWeirsOwnWorkIsNoTimeout() {
        try (App app = App.on(relay).properties("weir.redis.timeout=500ms").start()) {
            SharedScript script = app.gateway().share(Scripts.SHARED_INCREMENT, Traffic.LIMITS);
            until(() -> failureOf(script.run(List.of(app.prefix()), List.of())) == null);
            relay.freeze();
            CompletableFuture<?> busy = script.run(List.of(app.prefix()), List.of())
                    .thenRun(() -> new CompletableFuture<>()
                            .completeOnTimeout(true, 1, TimeUnit.SECONDS)
                            .join());
            CompletableFuture<?> behind =
                    Scripts.run(app.gateway(), Scripts.INCREMENT, List.of(app.prefix()), List.of());

            relay.restore();

            assertThat(failureOf(busy)).isNull();
            assertThat(failureOf(behind)).isNull();
        }
    }

    @Test
    void beingToldToTryAgainBuysACallNoTime() {
        try (App app = App.on(relay).properties("weir.redis.timeout=300ms").start()) {
            relay.rewrite(Vendors.refusing(words -> Vendors.keysOf(words).contains(app.prefix()), "TRYAGAIN later"));

            assertThat(longCalls(app, 30))
                    .allMatch(call -> RedisUnavailableException.hasReason(failureOf(call), Reason.NO_ANSWER));
        }
    }

    @Test
    void silenceEndsEveryCallInTheQueue() {
        try (App app = App.on(relay).properties("weir.redis.timeout=500ms").start()) {
            List<CompletableFuture<List<Object>>> calls = longCalls(app, 1000);
            calls.get(3).join();

            relay.freeze();

            assertThat(calls.subList(900, 1000))
                    .allMatch(call -> RedisUnavailableException.hasReason(failureOf(call), Reason.NO_ANSWER));
        }
    }

    @Test
    void aCallThatWaitsTwentyTimeoutsMeetsOverloadAndNoBreakerOpens() {
        try (App app = App.on(relay).properties("weir.redis.timeout=400ms").start()) {
            Throwable failure = failureOf(longCalls(app, 1000).get(999));

            assertThat(failure).matches(overload -> RedisUnavailableException.hasReason(overload, Reason.OVERLOAD));
            assertThat(app.gateway().isAvailable("k")).isTrue();
            assertThat(app.gateway().recentRefusal()).contains("20 timeouts");
        }
    }

    @Test
    void theWorkInFlightIsBoundedAcrossSlots() {
        AtomicInteger sent = new AtomicInteger();
        relay.rewrite(Vendors::sharded);
        try (App app = App.on(relay).start()) {
            SharedScript script = app.gateway().share(Scripts.SHARED_INCREMENT, Traffic.LIMITS);
            first(script.run(List.of(app.prefix()), List.of()));
            relay.rewrite(words -> {
                sent.addAndGet(Vendors.keysOf(words).size());
                return words;
            });
            relay.delay(Duration.ofSeconds(15));

            IntStream.range(0, 100)
                    .forEach(i -> assertThat(script.run(List.of(app.prefix() + i), List.of(), 2_000))
                            .isNotDone());
            // This follows them on the same connection.
            assertThat(Scripts.run(
                            app.gateway(), Scripts.INCREMENT, Collections.nCopies(1000, app.prefix()), List.of()))
                    .isNotDone();

            until(() -> sent.get() >= 1000);
            assertThat(sent).hasValue(1000 + 5);
        }
    }
}
