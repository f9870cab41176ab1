package dev.weir.limit.internal.engine;

import static dev.weir.internal.redis.RedisUnavailableException.isOutage;

import dev.weir.internal.async.Futures;
import dev.weir.limit.internal.decision.LimitResult;
import dev.weir.limit.internal.decision.Permit;
import dev.weir.limit.internal.decision.PermitRequest;
import dev.weir.limit.internal.store.BudgetStore;
import dev.weir.limit.internal.store.memory.HeldPermits;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/** Keeps the permits of this node's calls alive in the store until the calls end. */
final class PermitLeases {

    private static final Log LOG = LogFactory.getLog(PermitLeases.class);

    private static final int MAX_UNRELEASED = 10_000;

    private final BudgetStore store;
    private final HeldPermits held;
    private final RefusalMemory refusals;

    /**
     * Releases that met an outage, to send again. Redis may still have these permits, or may get them from a call that
     * timed out. When it is full the earliest are kept, because later calls were decided in memory and Redis never
     * heard of them.
     */
    private final BlockingQueue<PermitRequest> unreleased = new LinkedBlockingQueue<>(MAX_UNRELEASED);

    PermitLeases(BudgetStore store, HeldPermits held, RefusalMemory refusals) {
        this.store = store;
        this.held = held;
        this.refusals = refusals;
    }

    boolean isFull() {
        return held.isFull();
    }

    /** Starts to hold the permits of an allowed call. One whose call was cancelled meanwhile is released at once. */
    @SuppressWarnings("FutureReturnValueIgnored")
    void hold(List<LimitResult> allowed) {
        for (LimitResult result : allowed) {
            Permit permit = result.request().permit();
            if (permit != null && result.fits()) {
                held.add(result);
                if (permit.hasEnded()) {
                    giveUp(permit);
                }
            }
        }
    }

    /** Releases a call's permits, whether it has them, never got them, or is yet to get them. It never fails. */
    CompletableFuture<?> end(List<PermitRequest> requests) {
        List<CompletableFuture<?>> releases = new ArrayList<>();
        for (PermitRequest request : requests) {
            Permit permit = request.permit();
            if (permit != null) {
                permit.end();
                releases.add(giveUp(permit));
            }
        }
        return Futures.all(releases);
    }

    /** Takes back the permit of a call that another limit has refused. The call may ask for it again. */
    CompletableFuture<?> handBack(LimitResult admitted) {
        held.remove(Objects.requireNonNull(admitted.request().permit()));
        return release(admitted, Futures.DONE);
    }

    /** Brings the store up to date with this node's calls, as after an outage. */
    @SuppressWarnings("FutureReturnValueIgnored")
    void renewAll() {
        List<PermitRequest> ended = new ArrayList<>();
        unreleased.drainTo(ended);
        ended.forEach(request -> send(request, Futures.DONE));
        held.renewAll(store::renew);
    }

    @SuppressWarnings("FutureReturnValueIgnored")
    void releaseAbandoned() {
        for (Permit permit : held.all()) {
            if (permit.isOver()) {
                permit.end();
                giveUp(permit);
            }
        }
    }

    private CompletableFuture<?> giveUp(Permit permit) {
        HeldPermits.Held was = held.remove(permit);
        return was == null ? Futures.DONE : release(was.admitted(), was.renewal());
    }

    /**
     * Sends a release. A call that was decided in an outage does not wait for it, as that could be a second timeout.
     */
    private CompletableFuture<?> release(LimitResult admitted, CompletableFuture<?> after) {
        CompletableFuture<?> released = send(admitted.request(), after);
        return admitted.isDegraded() ? Futures.DONE : released;
    }

    private CompletableFuture<?> send(PermitRequest request, CompletableFuture<?> after) {
        return after.thenCompose(renewed -> store.release(request))
                .handle((reply, failure) -> {
                    refusals.forget(request.key());
                    // Only a call that has ended is released later. One that waits may have taken its permit again.
                    return isOutage(failure)
                            && Objects.requireNonNull(request.permit()).hasEnded()
                            && unreleased.offer(request.withoutKeyObject());
                })
                .exceptionally(rejected -> {
                    LOG.error(
                            "Redis rejected the release of a permit of limit '"
                                    + request.limit().name() + "'",
                            rejected);
                    return false;
                });
    }
}
