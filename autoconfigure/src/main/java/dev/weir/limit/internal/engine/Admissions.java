package dev.weir.limit.internal.engine;

import dev.weir.internal.async.Futures;
import dev.weir.internal.async.Threads;
import dev.weir.limit.internal.decision.CallDecision;
import dev.weir.limit.internal.decision.LimitResult;
import dev.weir.limit.internal.decision.PermitRequest;
import dev.weir.limit.internal.model.NamedLimit;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Lets calls in: asks the engine, waits as long as a call may, and reports the outcome. Annotations, path rules and the
 * injected API all come through here, blocking or not.
 */
// Each callback completes the future that is returned, and futures are told apart by identity.
@SuppressWarnings({"FutureReturnValueIgnored", "CollectionUndefinedEquality"})
public final class Admissions implements AutoCloseable {

    private static final int MAX_WAITING_PER_LIMIT = 10_000;
    private static final long PAUSE_MILLIS = 500;

    private final LimitEngine engine;
    private final Outcomes outcomes;
    private final ScheduledThreadPoolExecutor timer = Threads.timer("weir-wait-");
    private final Map<NamedLimit, Semaphore> waitingRooms = new ConcurrentHashMap<>();
    private final Set<Future<?>> waiting = ConcurrentHashMap.newKeySet();
    private final PendingCosts pendingCosts = new PendingCosts();

    public Admissions(LimitEngine engine, DecisionEvents events) {
        this.engine = engine;
        this.outcomes = new Outcomes(events);
    }

    /** Returns whether a listener wants to hear of calls that no limit bounds too. */
    public boolean hasListeners() {
        return outcomes.events().hasListeners();
    }

    /** Gives what the call would be told now, and charges and reports nothing. */
    public CompletableFuture<CallDecision> peek(List<PermitRequest> requests) {
        return engine.peek(requests);
    }

    /** Replaces the cost of a charge that was made. */
    public CompletableFuture<?> settle(LimitResult charged, long finalCost) {
        outcomes.reportFinalCost(charged, finalCost);
        return engine.settle(charged, finalCost);
    }

    /** Releases a call's permits, even if the call is still waiting or was refused. It never fails. */
    public CompletableFuture<?> release(List<PermitRequest> requests) {
        return engine.release(requests);
    }

    /**
     * Blocks until the call may go ahead or is refused. An interrupt ends a wait for permits, but not one for Redis's
     * answer. If it throws, the call holds no permit.
     */
    public CallDecision admitBlocking(List<PermitRequest> requests) {
        try {
            return firstThatWaits(requests) == null ? takeBlocking(requests) : await(admit(requests));
        } catch (RuntimeException ex) {
            release(requests);
            throw ex;
        }
    }

    /**
     * An answer from memory is reported on this thread, which saves a future. One from Redis is reported by the thread
     * that reads it, so that the woken callers do not contend for the counters.
     */
    private CallDecision takeBlocking(List<PermitRequest> requests) {
        CompletableFuture<CallDecision> taken = engine.take(requests);
        return taken.isDone() ? outcomes.report(Futures.join(taken)) : Futures.join(taken.thenApply(outcomes::report));
    }

    /** Blocks for a wait, which an interrupt ends. */
    public static <T> T await(CompletableFuture<T> decision) {
        try {
            return decision.get();
        } catch (InterruptedException ex) {
            decision.cancel(false);
            Thread.currentThread().interrupt();
            throw (CancellationException)
                    new CancellationException("Interrupted while waiting for a rate limit").initCause(ex);
        } catch (ExecutionException failed) {
            return Futures.join(decision); // It throws the failure unwrapped.
        }
    }

    /** Completes, on a thread of Weir's, when the call may go ahead or is refused. Cancelling it ends a wait. */
    public CompletableFuture<CallDecision> admit(List<PermitRequest> requests) {
        PermitRequest waits = firstThatWaits(requests);
        if (waits == null) {
            return engine.take(requests).thenApply(outcomes::report);
        }
        Semaphore room = waitingRoom(waits.limit());
        if (!room.tryAcquire()) {
            return engine.take(Wait.withNoTimeLeft(requests)).thenApply(outcomes::report);
        }
        CompletableFuture<CallDecision> decided = new Wait(engine, pendingCosts, timer, requests).run();
        return Futures.cancelling(leaveAfter(decided, room).thenApply(outcomes::report), decided);
    }

    /** Completes when a refused call that must not be dropped may ask again. Returns null if too many wait already. */
    public @Nullable CompletableFuture<Boolean> pause(NamedLimit limit) {
        Semaphore room = waitingRoom(limit);
        if (!room.tryAcquire()) {
            return null;
        }
        CompletableFuture<Boolean> pause = new CompletableFuture<>();
        limit.stats().waitFor(pause);
        leaveAfter(pause, room);
        timer.schedule(() -> pause.complete(true), PAUSE_MILLIS, TimeUnit.MILLISECONDS);
        return pause;
    }

    /** Gives a place in the room back when the wait ends. Until then, {@link #close} cancels the wait. */
    private <T> CompletableFuture<T> leaveAfter(CompletableFuture<T> wait, Semaphore room) {
        waiting.add(wait);
        return wait.whenComplete((over, failure) -> {
            waiting.remove(wait);
            room.release();
        });
    }

    private Semaphore waitingRoom(NamedLimit limit) {
        return waitingRooms.computeIfAbsent(limit, first -> new Semaphore(MAX_WAITING_PER_LIMIT));
    }

    private static @Nullable PermitRequest firstThatWaits(List<PermitRequest> requests) {
        for (int i = 0; i < requests.size(); i++) {
            PermitRequest request = requests.get(i);
            if (request.maxWaitMicros() > 0) {
                return request;
            }
        }
        return null;
    }

    @Override
    public void close() {
        timer.shutdownNow();
        waiting.forEach(decided -> decided.cancel(false));
    }
}
