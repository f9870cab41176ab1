package dev.weir.limit.internal.engine;

import static java.time.Duration.ofHours;
import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.limit.Algorithm;
import dev.weir.limit.Limit;
import dev.weir.limit.MovingClock;
import dev.weir.limit.internal.decision.CallDecision;
import dev.weir.limit.internal.decision.KeyedLimit;
import dev.weir.limit.internal.decision.PermitRequest;
import dev.weir.limit.internal.model.LimitClock;
import dev.weir.limit.internal.model.LimitSettings;
import dev.weir.limit.internal.rate.LimitTerms;
import dev.weir.limit.internal.registry.LimitRegistry;
import dev.weir.limit.internal.store.memory.MemoryBudgets;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Waiting calls, on budgets in memory. Time passes only when a test says so, and every step runs on the test's thread. */
class WaitTest {

    private static final Duration NO_WAIT = Duration.ZERO;
    private static final Duration LONG = ofHours(500);

    private record Alarm(Instant due, Runnable step, ScheduledFuture<?> handle) {}

    private final MovingClock clock = new MovingClock();
    private final LimitClock limitClock = new LimitClock(clock);
    private final MemoryBudgets memory = new MemoryBudgets(limitClock);
    private final LimitEngine engine = new LimitEngine(memory, memory, limitClock);
    private final LimitRegistry registry = new LimitRegistry("p", Map.of(), LimitSettings.UNSET, true);
    private final PendingCosts pending = new PendingCosts();
    private final Queue<Alarm> alarms = new PriorityQueue<>(Comparator.comparing(Alarm::due));

    private final ScheduledThreadPoolExecutor timer = new ScheduledThreadPoolExecutor(0) {
        @Override
        public ScheduledFuture<?> schedule(Runnable step, long delay, TimeUnit unit) {
            ScheduledFuture<?> handle = super.schedule(() -> {}, 1, TimeUnit.DAYS);
            alarms.add(new Alarm(clock.instant().plus(unit.toMicros(delay), ChronoUnit.MICROS), step, handle));
            return handle;
        }
    };

    @AfterEach
    void stop() {
        timer.shutdownNow();
    }

    private void pass(Duration time) {
        Instant end = clock.instant().plus(time);
        while (!alarms.isEmpty() && !alarms.element().due.isAfter(end)) {
            Alarm next = alarms.remove();
            clock.set(next.due);
            if (!next.handle.isCancelled()) {
                next.step.run();
            }
        }
        clock.set(end);
    }

    private PermitRequest ask(String name, Limit limit, Duration maxWait) {
        List<PermitRequest> requests = new ArrayList<>();
        KeyedLimit keyed = KeyedLimit.asConfigured(
                registry.forCode(name), null, LimitTerms.from(limit).specs());
        PermitRequest.addAll(requests, keyed, 1, TimeUnit.MICROSECONDS.convert(maxWait), false);
        return requests.get(0);
    }

    private static Limit log(String rate) {
        return Limit.of(rate).withAlgorithm(Algorithm.SLIDING_LOG);
    }

    private CompletableFuture<CallDecision> call(PermitRequest... requests) {
        return new Wait(engine, pending, timer, List.of(requests)).run();
    }

    private CallDecision peek(PermitRequest request) {
        return engine.peek(List.of(request.withMaxWait(0))).join();
    }

    private static boolean hasRun(CompletableFuture<CallDecision> call) {
        return call.isDone() && call.join().allowed();
    }

    @Test
    void aBucketLetsItsCallersGoInOrder() {
        PermitRequest bucket = ask("bucket", Limit.of("1/1h"), LONG);
        List<CompletableFuture<CallDecision>> calls = List.of(call(bucket), call(bucket), call(bucket));

        pass(ofMinutes(119));
        assertThat(calls).map(WaitTest::hasRun).containsExactly(true, true, false);
        pass(ofMinutes(1));
        assertThat(calls).allMatch(WaitTest::hasRun);
    }

    @Test
    void aWindowsCallerSleepsUntilThereIsRoom() {
        PermitRequest window = ask("window", log("1/1h"), LONG);
        call(window).join();

        CompletableFuture<CallDecision> waiting = call(window);

        pass(ofMinutes(59));
        assertThat(waiting).isNotDone();
        pass(ofMinutes(1));
        assertThat(hasRun(waiting)).isTrue();
    }

    @Test
    void aWindowThatCannotHaveRoomInTimeRefusesAtOnce() {
        PermitRequest window = ask("window", log("1/1h"), ofMinutes(40));
        call(window).join();

        assertThat(call(window)).isCompletedWithValueMatching(decision -> !decision.allowed());
    }

    @Test
    void aCallIsChargedToItsOtherLimitsOnlyAtItsTurn() {
        PermitRequest slow = ask("slow", Limit.of("1/1h"), LONG);
        PermitRequest few = ask("few", log("2/day"), NO_WAIT);
        call(slow, few).join();

        CompletableFuture<CallDecision> waiting = call(slow, few);

        assertThat(peek(few).remaining()).isOne();
        pass(ofHours(1));
        assertThat(hasRun(waiting)).isTrue();
        assertThat(peek(few).remaining()).isZero();
    }

    @Test
    void aCallThatAnotherLimitRefusesAtItsTurnGetsTheTurnRefunded() {
        PermitRequest slow = ask("slow", Limit.of("1/1h"), LONG);
        PermitRequest few = ask("few", log("2/day"), NO_WAIT);
        call(slow, few).join();
        CompletableFuture<CallDecision> waiting = call(slow, few);

        call(few).join();
        pass(ofHours(1));

        assertThat(waiting).isCompletedWithValueMatching(decision -> !decision.allowed());
        assertThat(peek(slow).remaining()).isOne();
    }

    @Test
    void aCallThatIsRefusedAtItsTurnByALimitThatWaitsGoesOnWaiting() {
        PermitRequest fast = ask("fast", Limit.of("1/1m"), LONG);
        PermitRequest slow = ask("slow", Limit.of("2/2h"), LONG);
        call(fast, slow).join();
        CompletableFuture<CallDecision> waiting = call(fast, slow);

        call(slow).join();

        pass(ofMinutes(59));
        assertThat(waiting).isNotDone();
        pass(ofMinutes(1));
        assertThat(hasRun(waiting)).isTrue();
    }

    @Test
    void aLimitThatCannotWaitRefusesAtOnceAndAlone() {
        PermitRequest slow = ask("slow", Limit.of("1/1h"), LONG);
        PermitRequest few = ask("few", log("1/1m"), NO_WAIT);
        call(slow, few).join();

        assertThat(call(slow, few))
                .isCompletedWithValueMatching(refusal -> refusal.name().equals("few"));
        assertThat(peek(slow).resetAfter()).isEqualTo(ofHours(1));
    }

    @Test
    void ofTwoLimitsThatWaitOnlyTheSlowerGivesATurn() {
        PermitRequest ours = ask("ours", Limit.of("1/1m"), LONG);
        List<PermitRequest> mine = IntStream.range(0, 10)
                .mapToObj(user -> ask("user" + user, Limit.of("1/1h"), LONG))
                .toList();
        call(mine.get(0), ours).join();

        assertThat(mine.stream().map(own -> call(own, ours))).noneMatch(CompletableFuture::isDone);

        assertThat(peek(mine.get(0)).resetAfter()).isEqualTo(ofHours(2));
        assertThat(peek(mine.get(1)).remaining()).isOne();
        assertThat(peek(ours).resetAfter()).isEqualTo(ofMinutes(10));
    }

    @Test
    void aCallerTakesNoMoreTurnsInASharedQueueThanItsOwnLimitCanUse() {
        PermitRequest queue = ask("queue", Limit.of("1/1m"), LONG);
        PermitRequest quota = ask("quota", Limit.of("3/day"), NO_WAIT);
        call(queue).join();

        List<CompletableFuture<CallDecision>> calls =
                Stream.generate(() -> call(queue, quota)).limit(40).toList();

        assertThat(calls).filteredOn(CompletableFuture::isDone).hasSize(37).noneMatch(WaitTest::hasRun);
        assertThat(peek(queue).resetAfter()).isEqualTo(ofMinutes(4));
    }

    @Test
    void aCancelledCallAsksNothingMore() {
        PermitRequest window = ask("window", log("1/1h"), LONG);
        call(window).join();

        call(window).cancel(false);
        pass(ofHours(1));

        assertThat(peek(window).remaining()).isOne();
    }
}
