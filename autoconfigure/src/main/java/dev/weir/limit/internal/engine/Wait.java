package dev.weir.limit.internal.engine;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.weir.internal.async.Futures;
import dev.weir.limit.internal.decision.CallDecision;
import dev.weir.limit.internal.decision.LimitResult;
import dev.weir.limit.internal.decision.PermitRequest;
import dev.weir.limit.internal.model.NamedLimit;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/**
 * One call that may wait for its permits. A limit bounds when calls run, so each must be charged as of the moment that
 * the call goes ahead. Charged on arrival, calls that another limit holds back would be let go in a bunch.
 *
 * <p>So a call with several limits first asks them all without waiting. If that fails, it waits for the slowest. A
 * bucket gives it a turn, and the other limits are asked when that comes. A window, a block and a concurrency bound
 * have no turns, so the call sleeps and asks again. It also starts again if its key was blocked or shut before its turn
 * came.
 */
@SuppressWarnings("FutureReturnValueIgnored") // Each step ends in another, or completes the answer.
final class Wait {
    /** A {@code maxWait} that has run out. It is not 0, as a leaky bucket does not pace calls that never wait. */
    private static final long NO_TIME_LEFT = 1;

    /** The pauses between two tries for a permit of a concurrency bound. They grow with the time spent waiting. */
    private static final long SHORTEST_PAUSE_MICROS = 5_000;

    private static final long LONGEST_PAUSE_MICROS = 100_000;

    private final LimitEngine engine;
    private final PendingCosts pending;
    private final List<PermitRequest> requests;
    private final ScheduledExecutorService timer;
    private final CompletableFuture<CallDecision> answer = new CompletableFuture<>();
    private final long start = System.nanoTime();

    private volatile Future<?> sleeping = Futures.DONE;
    private boolean hasHadTurn;
    private boolean hasSlept;

    Wait(LimitEngine engine, PendingCosts pending, ScheduledExecutorService timer, List<PermitRequest> requests) {
        this.engine = engine;
        this.pending = pending;
        this.timer = timer;
        this.requests = requests;
    }

    static List<PermitRequest> withNoTimeLeft(List<PermitRequest> requests) {
        return requests.stream()
                .map(request -> waits(request) ? request.withMaxWait(NO_TIME_LEFT) : request)
                .toList();
    }

    /** Completes when the call may go ahead or is refused. Cancelling it ends the wait. */
    CompletableFuture<CallDecision> run() {
        answer.whenComplete((decision, failure) -> sleeping.cancel(false));
        if (requests.size() == 1 && requests.get(0).spec().isBucket()) {
            then(engine.take(requests), turn -> {
                if (turn.blocked()) {
                    waitIfRefused(turn);
                } else {
                    atTurn(turn, () -> answer.complete(turn));
                }
            });
        } else {
            askAll();
        }
        return answer;
    }

    private void askAll() {
        then(engine.take(asOfNow()), this::waitIfRefused);
    }

    /** Returns the requests for a call that runs now or not yet. */
    private List<PermitRequest> asOfNow() {
        return withNoTimeLeft(IntStream.range(0, requests.size())
                .mapToObj(i -> requests.get(i).unlessShut().withPatience(timeLeft(i)))
                .toList());
    }

    private void waitIfRefused(CallDecision decision) {
        int slowest = slowestWorthWaitingFor(decision.results());
        if (slowest < 0) {
            answer.complete(decision.allowed() ? decision : new CallDecision(netOfWaiting(decision)));
        } else if (!decision.results().get(slowest).givesTurns()) {
            sleep(
                    requests.get(slowest).limit(),
                    Math.min(untilNextTry(slowest, decision.results()), timeLeft(slowest)),
                    this::askAll);
        } else if (hasHadTurn || othersWillHaveRoom(slowest, decision)) {
            hasHadTurn = true;
            takeTurn(slowest, decision);
        }
    }

    /** Returns the place of the refusal with the longest wait, or -1 if there is none or one will not end in time. */
    private int slowestWorthWaitingFor(List<LimitResult> results) {
        int slowest = -1;
        for (int i = 0; i < results.size(); i++) {
            LimitResult result = results.get(i);
            if (!result.refuses()) {
                continue;
            }
            // Use the patience that was sent, so that the call gives up exactly when the store counted it as refused.
            if (result.outlasts(
                            result.isBlocked() ? timeLeft(i) : result.request().patienceMicros())
                    || result.source() == LimitResult.Source.OVERLOAD) {
                return -1;
            }
            slowest = slowest < 0 || untilNextTry(i, results) > untilNextTry(slowest, results) ? i : slowest;
        }
        return slowest;
    }

    private long untilNextTry(int place, List<LimitResult> results) {
        long retry = results.get(place).retry();
        if (retry != LimitResult.UNKNOWN) {
            return retry;
        }
        return Math.min(Math.max(waited() / 4, SHORTEST_PAUSE_MICROS), LONGEST_PAUSE_MICROS);
    }

    /** Returns whether the call's other limits will have room at its turn. If not, it refuses the call. */
    private boolean othersWillHaveRoom(int slowest, CallDecision decision) {
        long untilTurn = decision.results().get(slowest).retry();
        for (int i = 0; i < requests.size(); i++) {
            if (i == slowest || !requests.get(i).spec().isMetered()) {
                continue;
            }
            PermitRequest request = requests.get(i);
            LimitResult refusal = pending.add(decision.results().get(i), Math.max(untilTurn, timeLeft(i)));
            if (refusal != null) {
                answer.complete(replacing(i, refusal, netOfWaiting(decision)));
                return false;
            }
            answer.whenComplete((made, failure) -> pending.remove(request));
        }
        return true;
    }

    private void takeTurn(int place, CallDecision before) {
        PermitRequest bucket = requests.get(place)
                .withMaxWait(Math.max(timeLeft(place), NO_TIME_LEFT))
                .asRefundable();
        then(takeAfter(before, List.of(bucket)), turn -> {
            if (turn.allowed()) {
                atTurn(turn, () -> askTheOthers(place, turn));
            } else if (turn.blocked()) {
                askAll();
            } else {
                answer.complete(replacing(place, turn.results().get(0), netOfWaiting(before)));
            }
        });
    }

    private void askTheOthers(int place, CallDecision turn) {
        LimitResult charged = turn.results().get(0);
        List<PermitRequest> rest = new ArrayList<>(asOfNow());
        rest.remove(place);
        if (rest.isEmpty()) {
            answer.complete(turn);
            return;
        }
        then(takeAfter(turn, rest), others -> {
            List<LimitResult> all = new ArrayList<>(others.results());
            all.add(place, others.allowed() ? charged : charged.handedBack());
            CompletableFuture<?> refunded = others.allowed() ? Futures.DONE : engine.settle(charged, 0);
            then(refunded, done -> waitIfRefused(new CallDecision(all)));
        });
    }

    /** An outage costs a call one timeout, so a call that has met one does not ask Redis again. */
    private CompletableFuture<CallDecision> takeAfter(CallDecision earlier, List<PermitRequest> next) {
        return earlier.metOutage() ? engine.takeLocally(next) : engine.take(next);
    }

    /** Returns the results of a refusal, in which a bucket that would only have made the call wait does not refuse. */
    private List<LimitResult> netOfWaiting(CallDecision refusal) {
        return IntStream.range(0, requests.size())
                .mapToObj(i -> refusal.results().get(i).ifItMayWait(timeLeft(i)))
                .toList();
    }

    private static CallDecision replacing(int place, LimitResult result, List<LimitResult> results) {
        List<LimitResult> changed = new ArrayList<>(results);
        changed.set(place, result);
        return new CallDecision(changed);
    }

    private void atTurn(CallDecision turn, Runnable step) {
        long delay = turn.allowed() ? turn.results().get(0).delay() : 0;
        if (delay == 0) {
            step.run();
        } else {
            sleep(turn.results().get(0).request().limit(), delay, () -> unlessStopped(turn, step));
        }
    }

    /** Runs a step at its turn. If the key was blocked or the limit shut meanwhile, it refunds and starts again. */
    private void unlessStopped(CallDecision turn, Runnable step) {
        LimitResult charged = turn.results().get(0);
        boolean shut = charged.request().of().shutByOverride() != null;
        then(shut ? completedFuture(true) : engine.isBlocked(turn), stopped -> {
            if (stopped) {
                CompletableFuture<?> refunded = charged.receipt() != null ? engine.settle(charged, 0) : Futures.DONE;
                then(refunded, done -> askAll());
            } else {
                step.run();
            }
        });
    }

    /** Runs a step later. In the meters, the whole wait counts for the limit that first held the call back. */
    private void sleep(NamedLimit heldBy, long micros, Runnable step) {
        if (!hasSlept) {
            hasSlept = true;
            heldBy.stats().waitFor(answer);
        }
        try {
            sleeping = timer.schedule(() -> then(Futures.DONE, now -> step.run()), micros, TimeUnit.MICROSECONDS);
        } catch (RejectedExecutionException closed) {
            answer.cancel(false);
        }
        if (answer.isDone()) {
            sleeping.cancel(false);
        }
    }

    private <T> void then(CompletableFuture<T> before, Consumer<T> step) {
        before.thenAccept(step).whenComplete((done, failure) -> {
            if (failure != null) {
                answer.completeExceptionally(failure);
            }
        });
    }

    private long timeLeft(int place) {
        return Math.max(requests.get(place).maxWaitMicros() - waited(), 0);
    }

    private long waited() {
        return (System.nanoTime() - start) / 1000;
    }

    private static boolean waits(PermitRequest request) {
        return request.maxWaitMicros() > 0;
    }
}
