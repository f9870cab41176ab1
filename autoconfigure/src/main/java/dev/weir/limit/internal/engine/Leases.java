package dev.weir.limit.internal.engine;

import static dev.weir.internal.redis.RedisUnavailableException.isOutage;

import dev.weir.internal.async.Futures;
import dev.weir.limit.internal.decision.LimitResult;
import dev.weir.limit.internal.decision.Permit;
import dev.weir.limit.internal.decision.PermitRequest;
import dev.weir.limit.internal.store.BudgetStore;
import dev.weir.limit.internal.store.HeldPermits;
import dev.weir.limit.internal.store.RefusalMemory;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/** Keeps the permits of this node's calls alive in the store until the calls end. */
record Leases(BudgetStore store, HeldPermits held, RefusalMemory refusals) {

    private static final Log LOG = LogFactory.getLog(Leases.class);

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

    void renewAll() {
        held.renewAll(store::renew);
    }

    private CompletableFuture<?> giveUp(Permit permit) {
        HeldPermits.Held was = held.remove(permit);
        return was == null ? Futures.DONE : release(was.admitted(), was.renewal());
    }

    /** A call that met an outage has spent its one timeout, so it does not wait. A permit that is not released lapses. */
    private CompletableFuture<?> release(LimitResult admitted, CompletableFuture<?> after) {
        PermitRequest request = admitted.request();
        CompletableFuture<?> released = after.thenCompose(renewed -> store.release(request))
                .handle((reply, failure) -> {
                    refusals.forget(request.key());
                    return isOutage(failure);
                })
                .exceptionally(rejected -> {
                    LOG.error(
                            "Redis rejected the release of a permit of limit '"
                                    + request.limit().name() + "'",
                            rejected);
                    return false;
                });
        return admitted.isDegraded() ? Futures.DONE : released;
    }
}
