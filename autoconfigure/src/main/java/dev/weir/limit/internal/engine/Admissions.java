package dev.weir.limit.internal.engine;

import dev.weir.internal.async.Futures;
import dev.weir.internal.async.Threads;
import dev.weir.limit.internal.decision.CallDecision;
import dev.weir.limit.internal.decision.LimitResult;
import dev.weir.limit.internal.decision.PermitRequest;
import dev.weir.limit.internal.model.LimitStats;
import dev.weir.limit.internal.model.LimitStats.Outcome;
import dev.weir.limit.internal.model.NamedLimit;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Lets calls in: asks the engine, waits as long as a call may, and counts the outcome. Annotations, path rules and the
 * injected API all come through here, blocking or not.
 */
@SuppressWarnings("FutureReturnValueIgnored") // Each callback completes the future that is returned.
public final class Admissions implements AutoCloseable {

    /** A {@code maxWait} that has run out. With 0, a leaky bucket would admit the call at once, out of its turn. */
    private static final long NO_TIME_LEFT = 1;

    private static final int MAX_WAITING_PER_LIMIT = 10_000;

    private final Supplier<LimitEngine> engine;
    private final ScheduledThreadPoolExecutor timer = Threads.timer("weir-wait-");
    private final Map<NamedLimit, Semaphore> waitingRooms = new ConcurrentHashMap<>();
    private final Map<Object, Future<?>> waiting = new ConcurrentHashMap<>();

    /** With Weir turned off there is no engine, and no request that would need one. */
    public Admissions(Supplier<LimitEngine> engine) {
        this.engine = engine;
    }

    /** Blocks until the call may go ahead or is refused. An interrupt ends a wait for permits, but loses no decision. */
    public CallDecision admitBlocking(List<PermitRequest> requests) {
        CompletableFuture<CallDecision> decision = admit(requests);
        if (firstThatWaits(requests) != null) {
            try {
                return decision.get();
            } catch (InterruptedException ex) {
                decision.cancel(false);
                Thread.currentThread().interrupt();
                throw (CancellationException)
                        new CancellationException("Interrupted while waiting for a rate limit").initCause(ex);
            } catch (ExecutionException failed) {
                // join throws it unwrapped.
            }
        }
        return Futures.join(decision);
    }

    /** Completes, on a thread of Weir's, when the call may go ahead or is refused. Cancelling it ends a wait. */
    public CompletableFuture<CallDecision> admit(List<PermitRequest> requests) {
        PermitRequest waits = firstThatWaits(requests);
        if (waits == null) {
            return engine.get().take(requests).thenApply(Admissions::count);
        }
        Semaphore room = waitingRooms.computeIfAbsent(waits.limit(), first -> new Semaphore(MAX_WAITING_PER_LIMIT));
        if (!room.tryAcquire()) {
            return engine.get().take(after(requests, Long.MAX_VALUE)).thenApply(Admissions::count);
        }
        CompletableFuture<CallDecision> answer = new CompletableFuture<>();
        Object ticket = new Object();
        waiting.put(ticket, answer);
        answer.whenComplete((decision, failure) -> {
            waiting.remove(ticket);
            room.release();
        });
        attempt(requests, requests, System.nanoTime(), answer);
        return answer;
    }

    private void attempt(
            List<PermitRequest> asked, List<PermitRequest> now, long start, CompletableFuture<CallDecision> answer) {
        engine.get().take(now).whenComplete((decision, failure) -> {
            if (failure != null) {
                answer.completeExceptionally(failure);
            } else if (decision.allowed()) {
                count(decision);
                schedule(delay(decision), () -> answer.complete(decision), answer);
            } else {
                long retry = worthWaiting(decision);
                if (retry == 0) {
                    answer.complete(count(decision));
                } else {
                    Runnable again =
                            () -> attempt(asked, after(asked, (System.nanoTime() - start) / 1000), start, answer);
                    schedule(retry, again, answer);
                }
            }
        });
    }

    private void schedule(long micros, Runnable step, CompletableFuture<CallDecision> answer) {
        if (micros == 0) {
            step.run();
            return;
        }
        try {
            Future<?> scheduled = timer.schedule(step, micros, TimeUnit.MICROSECONDS);
            answer.whenComplete((decision, failure) -> scheduled.cancel(false));
        } catch (RejectedExecutionException closed) {
            answer.cancel(false);
        }
    }

    private static long delay(CallDecision decision) {
        return decision.results().stream().mapToLong(LimitResult::delay).max().orElse(0);
    }

    /** Returns when to ask again, or 0 for never. Only a window is asked again: a bucket's answer includes the wait. */
    private static long worthWaiting(CallDecision decision) {
        long longest = 0;
        for (LimitResult result : decision.results()) {
            if (result.refuses()) {
                boolean window = result.source() == LimitResult.Source.STORE
                        && !result.request().spec().isBucket();
                if (!window
                        || result.retry() == LimitResult.NEVER
                        || result.retry() > result.request().maxWaitMicros()) {
                    return 0;
                }
                longest = Math.max(longest, result.retry());
            }
        }
        return longest;
    }

    private static List<PermitRequest> after(List<PermitRequest> requests, long waitedMicros) {
        return requests.stream()
                .map(request -> request.maxWaitMicros() == 0
                        ? request
                        : request.withMaxWait(Math.max(request.maxWaitMicros() - waitedMicros, NO_TIME_LEFT)))
                .toList();
    }

    private static @Nullable PermitRequest firstThatWaits(List<PermitRequest> requests) {
        for (PermitRequest request : requests) {
            if (request.maxWaitMicros() > 0) {
                return request;
            }
        }
        return null;
    }

    /** Counts each limit's outcome. If one limit refuses the call, those that had room count nothing. */
    private static CallDecision count(CallDecision decision) {
        for (LimitResult result : decision.results()) {
            LimitStats stats = result.request().limit().stats();
            if (result.source() != LimitResult.Source.STORE) {
                stats.of(Outcome.DEGRADED).increment();
            } else if (!result.fits()) {
                stats.of(result.refuses() ? Outcome.REFUSED : Outcome.SHADOW).increment();
            } else if (decision.allowed()) {
                stats.of(Outcome.ALLOWED).increment();
            }
        }
        return decision;
    }

    @Override
    public void close() {
        timer.shutdownNow();
        waiting.values().forEach(answer -> answer.cancel(false));
    }
}
