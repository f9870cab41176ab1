package dev.weir.limit;

import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.weir.testing.App;
import dev.weir.testing.TestRedis;
import java.time.Clock;
import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The clock stands still, so each call's turn is fixed, and a slow machine can only make it later. */
@Tag("redis")
class WaitingTest {

    private final MovingClock clock = new MovingClock();
    private final App app = App.on(TestRedis.single())
            .with(Vendor.class)
            .bean("weirClock", Clock.class, clock)
            .start();
    private final RateLimiters limiters = app.get(RateLimiters.class);

    static class Vendor {
        @RateLimited(
                name = "paced",
                rate = "5/s",
                capacity = "15",
                algorithm = Algorithm.LEAKY_BUCKET,
                maxWait = "4s",
                outbound = true,
                fallbackMethod = "busy")
        CompletableFuture<String> call(Queue<Long> starts) {
            starts.add(System.nanoTime());
            return CompletableFuture.completedFuture("ran");
        }

        CompletableFuture<String> busy(Queue<Long> starts) {
            return CompletableFuture.completedFuture(starts.size() < 15 ? "refused at once" : "refused late");
        }

        @RateLimited(name = "slow", rate = "1/1h", maxWait = "5h")
        void slow() {}
    }

    @AfterEach
    void stop() {
        app.close();
    }

    @Test
    void aFunnelPacesFifteenOfTwentyAndRefusesTheRestAtOnce() {
        Queue<Long> starts = new ConcurrentLinkedQueue<>();
        long begin = System.nanoTime();

        List<CompletableFuture<String>> calls = Stream.generate(
                        () -> app.get(Vendor.class).call(starts))
                .limit(20)
                .toList();

        assertThat(calls.stream().map(CompletableFuture::join))
                .filteredOn("refused at once"::equals)
                .hasSize(5);
        List<Long> sorted = starts.stream().sorted().toList();
        assertThat(sorted).hasSize(15);
        for (int i = 0; i < sorted.size(); i++) {
            assertThat(Duration.ofNanos(sorted.get(i) - begin))
                    .isGreaterThanOrEqualTo(ofMillis(240L * i)); // With headroom.
        }
    }

    @Test
    void aFunnelRefusesATurnPastMaxWaitEvenWithRoomLeft() {
        RateLimiter funnel =
                limiters.of("funnel", Limit.of("1/1h").withCapacity(10).withAlgorithm(Algorithm.LEAKY_BUCKET));
        funnel.acquire("k", 1, Duration.ofMinutes(10));

        assertThatThrownBy(() -> funnel.acquire("k", 1, Duration.ofMinutes(10)))
                .isInstanceOfSatisfying(
                        RateLimitExceededException.class,
                        ex -> assertThat(ex.decision().retryAfter()).contains(Duration.ofMinutes(50)));
        assertThat(funnel.peek("k").remaining()).isEqualTo(9);
    }

    @Test
    void aWindowsCallerWaitsAndAsksAgain() throws Exception {
        RateLimiter window = limiters.of("window", Limit.of("1/20ms").withAlgorithm(Algorithm.FIXED_WINDOW));
        window.tryAcquire("k");
        long before = TestRedis.single().scriptCalls();

        CompletableFuture<Decision> waiting = window.acquireAsync("k", 1, ofHours(1));
        TestRedis.until(() -> TestRedis.single().scriptCalls() > before + 1);
        assertThat(waiting).isNotDone();
        clock.advance(ofMillis(20));

        assertThat(waiting.get(60, TimeUnit.SECONDS).allowed()).isTrue();
    }

    @Test
    void anInterruptEndsAWait() throws Exception {
        Vendor vendor = app.get(Vendor.class);
        vendor.slow();
        CompletableFuture<Boolean> stillInterrupted = new CompletableFuture<>();
        Thread caller = new Thread(() -> {
            try {
                vendor.slow();
            } catch (CancellationException ex) {
                stillInterrupted.complete(Thread.currentThread().isInterrupted());
            }
        });
        caller.start();
        TestRedis.until(() -> limiters.get("slow").peek(null).resetAfter().equals(ofHours(2)));

        caller.interrupt();

        assertThat(stillInterrupted.get(60, TimeUnit.SECONDS)).isTrue();
    }

    @Test
    void waitingCallersAreBoundedAndCancellingOneMakesRoom() {
        RateLimiter limiter = limiters.of("crowd", Limit.of("1/1h"));
        Duration longEnough = Duration.ofDays(1000);
        limiter.tryAcquire("k");
        List<CompletableFuture<Decision>> waiting = Stream.generate(() -> limiter.acquireAsync("k", 1, longEnough))
                .limit(10_000)
                .toList();
        TestRedis.until(() -> limiter.peek("k").resetAfter().equals(ofHours(10_001)));

        assertThatThrownBy(() -> limiter.acquire("k", 1, longEnough)).isInstanceOf(RateLimitExceededException.class);

        waiting.get(0).cancel(true);
        CompletableFuture<Decision> next = limiter.acquireAsync("k", 1, longEnough);
        TestRedis.until(() -> limiter.peek("k").resetAfter().equals(ofHours(10_002)));
        assertThat(next).isNotDone();

        app.close();
        TestRedis.until(() -> next.isDone() && waiting.stream().allMatch(CompletableFuture::isDone));
        assertThat(next).isCompletedExceptionally();
    }
}
