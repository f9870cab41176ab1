package dev.weir.limit;

import static dev.weir.limit.Calls.passed;
import static dev.weir.testing.TestRedis.until;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.weir.testing.App;
import dev.weir.testing.TestRedis;
import io.lettuce.core.Range;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** {@code concurrent}, on two nodes. */
class ConcurrencyTest extends TwoNodes {

    static class Exports {
        @RateLimited(name = "exports", concurrent = "3", key = "#tenant", tier = "#plan")
        CompletableFuture<String> future(String tenant, String plan, CompletableFuture<String> work) {
            return work;
        }

        @RateLimited(name = "one", concurrent = "1")
        void plain(Runnable work) {
            work.run();
        }

        @RateLimited("one")
        CompletableFuture<String> future(CompletableFuture<String> work) {
            return work;
        }

        @RateLimited("one")
        Flux<String> stream(Flux<String> work) {
            return work;
        }

        @RateLimited("one")
        Mono<String> single(Mono<String> work) {
            return work;
        }

        @RateLimited(
                name = "both",
                rate = "2/1h",
                concurrent = "1",
                key = "#tenant",
                cost = "#cost",
                finalCost = "#cost")
        void metered(String tenant, int cost, Runnable work) {
            work.run();
        }

        @RateLimited(name = "own", concurrent = "1", key = "#tenant")
        @RateLimited(name = "overall", rate = "1/1h")
        void shared(String tenant) {}

        @RateLimited(name = "queued", concurrent = "2", maxWait = "1m")
        void queued(Runnable work) {
            work.run();
        }
    }

    @BeforeParameterizedClassInvocation
    static void start(TestRedis redis) {
        startNodes(App.on(redis)
                .with(Exports.class)
                .properties(
                        "weir.limits.exports.tiers.pro.concurrent=4",
                        "weir.limits.exports.tiers.vip.concurrent=unlimited"));
    }

    private static long free(String name, Object key) {
        return limiter(b, name).peek(key).remaining();
    }

    private static List<CompletableFuture<String>> begin(
            App node, int calls, String plan, CompletableFuture<String> work) {
        return Stream.generate(() -> node.get(Exports.class).future("acme", plan, work.copy()))
                .limit(calls)
                .toList();
    }

    @Test
    void threeRunAtOnceForATenantOnAllNodes() {
        CompletableFuture<String> work = new CompletableFuture<>();
        CompletableFuture<String> first = begin(a, 1, null, work).get(0);
        begin(b, 2, null, new CompletableFuture<>());
        until(() -> free("exports", "acme") == 0);

        assertThat(begin(a, 1, null, completedFuture("fourth")).get(0))
                .failsWithin(ofSeconds(20))
                .withThrowableThat()
                .havingCause()
                .isInstanceOfSatisfying(RateLimitExceededException.class, ex -> {
                    assertThat(ex.decision().limit()).isEqualTo(3);
                    assertThat(ex.decision().retryAfter()).isEmpty();
                    assertThat(ex).hasMessageContaining("in progress");
                });
        assertThat(a.get(Exports.class)
                        .future("other", null, completedFuture("ok"))
                        .join())
                .isEqualTo("ok");

        work.complete("done");
        assertThat(first.join()).isEqualTo("done");
        assertThat(begin(b, 1, null, completedFuture("next")).get(0).join()).isEqualTo("next");
    }

    @Test
    void aTierSetsItsOwnBound() {
        begin(a, 3, null, new CompletableFuture<>());
        until(() -> free("exports", "acme") == 0);

        assertThat(begin(b, 1, "pro", completedFuture("ok")).get(0).join()).isEqualTo("ok");
        assertThat(begin(b, 1, "vip", completedFuture("ok")).get(0).join()).isEqualTo("ok");
        assertThat(limiter(b, "exports")
                        .withTier(Limit.concurrent(10))
                        .peek("acme")
                        .remaining())
                .isEqualTo(7);
    }

    @Test
    void aPlainCallHoldsItsPermitUntilItReturnsOrThrows() {
        Exports exports = a.get(Exports.class);

        exports.plain(() -> assertThat(free("one", null)).isZero());
        assertThat(free("one", null)).isOne();

        assertThatThrownBy(() -> exports.plain(() -> {
                    throw new StackOverflowError();
                }))
                .isInstanceOf(StackOverflowError.class);
        assertThat(free("one", null)).isOne();
    }

    @ParameterizedTest
    @CsvSource({
        "future, value",
        "future, error",
        "future, cancel",
        "flux, value",
        "flux, error",
        "flux, cancel",
        "mono, value",
        "mono, error",
        "mono, cancel"
    })
    void anAsynchronousCallHoldsItsPermitUntilItEnds(String kind, String end) {
        Exports exports = a.get(Exports.class);
        CompletableFuture<String> work = new CompletableFuture<>();
        CompletableFuture<String> call = switch (kind) {
            case "future" -> exports.future(work);
            case "flux" ->
                exports.stream(Flux.just("first").concatWith(Mono.fromFuture(work)))
                        .last()
                        .toFuture();
            default -> exports.single(Mono.fromFuture(work)).toFuture();
        };
        until(() -> work.getNumberOfDependents() > 0);
        assertThat(free("one", null)).isZero();

        switch (end) {
            case "value" -> work.complete("done");
            case "error" -> work.completeExceptionally(new IOException());
            default -> call.cancel(true);
        }

        until(() -> call.isDone() && free("one", null) == 1);
        assertThat(call.isCompletedExceptionally()).isEqualTo(!end.equals("value"));
    }

    @Test
    void anErrorThatReactorThrowsInPlaceOfSignallingEndsTheCall() {
        Mono<String> call = a.get(Exports.class).single(Mono.fromCallable(() -> {
            throw new NoClassDefFoundError();
        }));

        assertThat(call.toFuture())
                .failsWithin(ofSeconds(15))
                .withThrowableThat()
                .withCauseInstanceOf(NoClassDefFoundError.class);
        assertThat(free("one", null)).isOne();
    }

    @Test
    void aCallIsChargedToTheRateAndTheBoundOrToNeither() {
        Exports exports = a.get(Exports.class);

        exports.metered(
                "acme",
                1,
                () -> assertThat(passed(3, () -> b.get(Exports.class).metered("acme", 1, () -> {})))
                        .isZero());
        assertThat(free("both", "acme")).as("the rate's permits").isOne();

        assertThat(passed(1, () -> exports.metered("acme", 2, () -> {}))).isZero();
        assertThat(passed(2, () -> exports.metered("acme", 1, () -> {}))).isOne();
        assertThat(redis.keys(a.prefix() + ":l:both:cc*")).isEmpty();
    }

    @Test
    void anotherLimitsRefusalLeavesNoPermitBehind() {
        assertThat(passed(3, () -> a.get(Exports.class).shared("acme"))).isOne();

        assertThat(free("own", "acme")).isOne();
    }

    @Test
    void aLiveNodeRenewsItsPermitAndADeadOnesReturnsWithinTenSeconds() {
        try (App dying = nodes.start()) {
            limiter(dying, "exports").tryAcquire("acme");
        }
        Decision live = limiter(a, "exports").tryAcquire("acme");
        assertThat(live.remaining()).isOne();

        CLOCK.advance(ofSeconds(8));
        assertThat(free("exports", "acme")).isOne();
        long later = ChronoUnit.MICROS.between(Instant.EPOCH, CLOCK.instant().plusSeconds(10));
        until(() -> redis.commands().zcount(a.prefix() + ":l:exports:cc:{acme}", Range.create(later, later)) == 1);
        CLOCK.advance(ofSeconds(2));
        assertThat(free("exports", "acme")).isEqualTo(2);

        limiter(a, "exports").release(live);
        limiter(a, "exports").release(live);
        assertThat(free("exports", "acme")).isEqualTo(3);
    }

    @Test
    void waitingCallsAllRunAndNeverMoreThanTheBoundAtOnce() throws InterruptedException {
        AtomicInteger running = new AtomicInteger();
        Queue<Integer> seen = new ConcurrentLinkedQueue<>();
        Runnable work = () -> {
            seen.add(running.incrementAndGet());
            free("queued", null); // A round trip, in which others try.
            running.decrementAndGet();
        };
        List<Thread> callers = IntStream.range(0, 12)
                .mapToObj(i -> new Thread(() ->
                        passed(10, () -> (i % 2 == 0 ? a : b).get(Exports.class).queued(work))))
                .toList();

        callers.forEach(Thread::start);
        for (Thread caller : callers) {
            caller.join();
        }

        assertThat(seen).hasSize(120).allMatch(atOnce -> atOnce <= 2);
        assertThat(free("queued", null)).isEqualTo(2);
    }

    @Test
    void aWaitEndsInARefusalWhenNoCallEnds() {
        limiter(a, "one").tryAcquire(null);

        assertThatThrownBy(() -> limiter(b, "one").acquire(null, 1, ofMillis(30)))
                .isInstanceOf(RateLimitExceededException.class);
    }

    @Test
    void aDeadNodesPermitReturnsWithinALeaseAfterTheClockHasSteppedBack() {
        try (App dying = nodes.start()) {
            limiter(dying, "own").tryAcquire("acme");
        }
        CLOCK.advance(Duration.ofHours(-1));
        assertThat(free("own", "acme")).isZero();

        CLOCK.advance(ofSeconds(10));

        assertThat(free("own", "acme")).isOne();
    }
}
