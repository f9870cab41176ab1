package dev.weir.limit.internal.engine;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.weir.internal.async.Futures;
import dev.weir.limit.internal.decision.CallDecision;
import dev.weir.limit.internal.decision.LimitResult;
import dev.weir.limit.internal.decision.PermitRequest;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.LongFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * One call that may wait for its permits. A limit bounds when calls run, so each must be charged as of the moment that
 * the call goes ahead. Charged on arrival, calls that another limit holds back would be let go in a bunch.
 *
 * <p>The buckets of one limit can promise that moment: they give a turn, and any other limits are asked when it comes.
 * Windows have no turns, and the turns of two limits would differ. There the call sleeps until all should have room, and
 * asks again.
 */
@SuppressWarnings("FutureReturnValueIgnored") // Each callback completes the future that is returned.
final class Wait {
    /** A {@code maxWait} that has run out. With 0, a leaky bucket would admit the call at once, out of its turn. */
    private static final long NO_TIME_LEFT = 1;

    private final LimitEngine engine;
    private final List<PermitRequest> requests;
    private final List<PermitRequest> waiting;
    private final LongFunction<CompletableFuture<?>> sleep;
    private final long start = System.nanoTime();

    /** {@code sleep} takes microseconds. */
    Wait(LimitEngine engine, List<PermitRequest> requests, LongFunction<CompletableFuture<?>> sleep) {
        this.engine = engine;
        this.requests = requests;
        this.waiting = requests.stream().filter(Wait::waits).toList();
        this.sleep = sleep;
    }

    static List<PermitRequest> withNoTimeLeft(List<PermitRequest> requests) {
        return requests.stream()
                .map(request -> waits(request) ? request.withMaxWait(NO_TIME_LEFT) : request)
                .toList();
    }

    /** Completes when the call may go ahead or is refused. */
    CompletableFuture<CallDecision> run() {
        boolean hasTurns = waiting.stream()
                        .allMatch(request -> request.spec().isBucket()
                                && request.limit().equals(waiting.get(0).limit()))
                && engine.decidesAtomically(waiting);
        if (!hasTurns) {
            CompletableFuture<CallDecision> answer = new CompletableFuture<>();
            poll(answer);
            return answer;
        }
        if (waiting.size() == requests.size()) {
            return engine.take(requests).thenCompose(this::atItsTurn);
        }
        return engine.take(withNoTimeLeft(requests)).thenCompose(now -> {
            CallDecision later = afterWaiting(now);
            return now.allowed()
                    ? completedFuture(now)
                    : later.allowed() ? takeTurnThenTheRest(now) : completedFuture(later);
        });
    }

    private void poll(CompletableFuture<CallDecision> answer) {
        // In an outage a window is a bucket in memory, which can give a turn if no other limit has to agree.
        List<PermitRequest> asked = requests.size() == 1
                ? List.of(requests.get(0).withMaxWait(timeLeft(requests.get(0))))
                : withNoTimeLeft(requests);
        engine.take(asked).thenCompose(this::atItsTurn).whenComplete((decision, failure) -> {
            if (failure != null) {
                answer.completeExceptionally(failure);
                return;
            }
            long retry = worthWaiting(decision);
            if (retry > 0) {
                sleep.apply(retry).thenRun(() -> poll(answer));
            } else {
                answer.complete(decision.allowed() ? decision : afterWaiting(decision));
            }
        });
    }

    /** Returns when to ask again, or 0 for never. */
    private long worthWaiting(CallDecision decision) {
        long longest = 0;
        for (int i = 0; i < requests.size(); i++) {
            LimitResult result = decision.results().get(i);
            if (result.refuses()) {
                boolean includesWait = requests.size() == 1 && result.source() != LimitResult.Source.STORE;
                boolean inTime = waits(requests.get(i))
                        && result.retry() != LimitResult.NEVER
                        && result.retry() <= timeLeft(requests.get(i));
                if (includesWait || !inTime) {
                    return 0;
                }
                longest = Math.max(longest, result.retry());
            }
        }
        return longest;
    }

    private CompletableFuture<CallDecision> takeTurnThenTheRest(CallDecision onArrival) {
        List<PermitRequest> turns = waiting.stream()
                .map(request -> request.withMaxWait(timeLeft(request)).asRefundable())
                .toList();
        List<PermitRequest> rest =
                requests.stream().filter(request -> !waits(request)).toList();
        return takeAfter(onArrival, turns).thenCompose(this::atItsTurn).thenCompose(turn -> {
            if (!turn.allowed()) {
                return completedFuture(joined(
                        turn.results(),
                        onArrival.results().stream()
                                .filter(result -> !waits(result.request()))
                                .toList()));
            }
            return takeAfter(turn, rest)
                    .thenCompose(others -> others.allowed()
                            ? completedFuture(joined(turn.results(), others.results()))
                            : Futures.all(turn.results().stream()
                                            .map(charged -> engine.settle(charged, 0))
                                            .toList())
                                    .thenApply(done -> joined(
                                            turn.results().stream()
                                                    .map(LimitResult::handedBack)
                                                    .toList(),
                                            others.results())));
        });
    }

    /** An outage costs a call one timeout, so a call that has met one does not ask Redis again. */
    private CompletableFuture<CallDecision> takeAfter(CallDecision earlier, List<PermitRequest> next) {
        return earlier.degraded() ? engine.takeLocally(next) : engine.take(next);
    }

    private CompletableFuture<CallDecision> atItsTurn(CallDecision decision) {
        long delay = decision.allowed()
                ? decision.results().stream()
                        .mapToLong(LimitResult::delay)
                        .max()
                        .orElse(0)
                : 0;
        return sleep.apply(delay).thenApply(woken -> decision);
    }

    /** Returns a refusal without the buckets that would only have made the call wait. If that leaves none, it is allowed. */
    private CallDecision afterWaiting(CallDecision refusal) {
        return new CallDecision(IntStream.range(0, requests.size())
                .mapToObj(i -> refusal.results()
                        .get(i)
                        .ifItMayWait(waits(requests.get(i)) ? timeLeft(requests.get(i)) - NO_TIME_LEFT : 0))
                .toList());
    }

    private CallDecision joined(List<LimitResult> some, List<LimitResult> others) {
        return new CallDecision(Budgets.inOrderOf(
                requests, Stream.concat(some.stream(), others.stream()).toList()));
    }

    private long timeLeft(PermitRequest request) {
        return Math.max(request.maxWaitMicros() - (System.nanoTime() - start) / 1000, NO_TIME_LEFT);
    }

    private static boolean waits(PermitRequest request) {
        return request.maxWaitMicros() > 0;
    }
}
