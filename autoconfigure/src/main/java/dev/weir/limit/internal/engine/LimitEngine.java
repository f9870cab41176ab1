package dev.weir.limit.internal.engine;

import static dev.weir.internal.redis.RedisUnavailableException.isOutage;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.weir.limit.internal.decision.CallDecision;
import dev.weir.limit.internal.decision.LimitResult;
import dev.weir.limit.internal.decision.PermitRequest;
import dev.weir.limit.internal.model.ClearBudgets;
import dev.weir.limit.internal.model.LimitClock;
import dev.weir.limit.internal.model.NamedLimit;
import dev.weir.limit.internal.store.BudgetStore;
import dev.weir.limit.internal.store.memory.MemoryBudgets;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/**
 * Decides calls, without waiting: from a remembered refusal if there is one, and otherwise from the budgets. It also
 * settles, resets and blocks, and holds the permits of calls in progress.
 */
public final class LimitEngine {

    private final BudgetStore store;
    private final MemoryBudgets memory;
    private final OutagePolicy local;
    private final AllOrNone allOrNone;
    private final PermitLeases leases;
    private final RefusalMemory refusals = new RefusalMemory();
    private final boolean remembers;

    /**
     * Without Redis, {@code memory} is also the store. Under a test's clock no refusal is remembered, because a
     * remembered one expires by real time.
     */
    public LimitEngine(BudgetStore store, MemoryBudgets memory, LimitClock clock) {
        this.memory = memory;
        this.store = store;
        this.local = new OutagePolicy(memory);
        this.leases = new PermitLeases(store, memory.held(), refusals);
        this.allOrNone = new AllOrNone(store, local, leases);
        this.remembers = clock.test() == null;
    }

    /** Charges all of one or more requests, or none. */
    CompletableFuture<CallDecision> take(List<PermitRequest> requests) {
        long stamp = refusals.stamp(requests);
        long now = System.nanoTime();
        CallDecision repeated = refusals.recall(requests, stamp, now);
        return repeated != null ? completedFuture(repeated) : ask(requests, stamp, now);
    }

    /** As {@link #take}, but in memory, for a call that has waited for one timeout already. */
    CompletableFuture<CallDecision> takeLocally(List<PermitRequest> requests) {
        return completedFuture(taken(local.decide(requests, true)));
    }

    private CompletableFuture<CallDecision> ask(List<PermitRequest> requests, long stamp, long now) {
        return allOrNone.decide(requests, true, now).thenApply(results -> {
            CallDecision decision = taken(results);
            if (remembers && !decision.allowed() && !decision.degraded() && mayBeRepeated(results)) {
                refusals.remember(requests, decision, stamp, now, System.nanoTime());
            }
            return decision;
        });
    }

    private CallDecision taken(List<LimitResult> results) {
        CallDecision decision = new CallDecision(results);
        if (decision.allowed()) {
            leases.hold(results);
        }
        for (int i = 0; i < results.size(); i++) {
            if (results.get(i).request().of().inClear()) {
                retireIfCaughtUp(results.get(i), results);
            }
        }
        return decision;
    }

    /** Stops using a budget under a clear key once it is empty or equals the hashed one. See {@link ClearBudgets}. */
    @SuppressWarnings("FutureReturnValueIgnored") // A budget that is not deleted now is found again.
    private void retireIfCaughtUp(LimitResult inClear, List<LimitResult> all) {
        PermitRequest request = inClear.request();
        boolean unused = inClear.remaining() == request.spec().size();
        boolean caughtUp = inClear.remaining() > 0
                && all.stream()
                        .anyMatch(hashed -> !hashed.request().of().inClear()
                                && hashed.request().limit() == request.limit()
                                && hashed.request().spec().equals(request.spec())
                                && hashed.remaining() == inClear.remaining());
        if (inClear.source() == LimitResult.Source.STORE && (unused || caughtUp)) {
            Objects.requireNonNull(request.limit().clearBudgets()).noteUnused(request.key());
            if (!unused) {
                reset(request.key());
            }
        }
    }

    /**
     * Returns false for a refusal that counts towards a ban, as Redis must count each one. It also does for one that
     * the settings alone gave, as that took no round trip.
     */
    private static boolean mayBeRepeated(List<LimitResult> results) {
        for (LimitResult result : results) {
            boolean counts = result.request().ban() != null && !result.isBlocked();
            if (!result.fits() && (counts || result.source() == LimitResult.Source.SETTINGS)) {
                return false;
            }
        }
        return true;
    }

    /**
     * Gives whether a call that has been given its turn is blocked by now. After an outage it does not ask Redis again.
     */
    CompletableFuture<Boolean> isBlocked(CallDecision turn) {
        PermitRequest request = turn.results().get(0).request();
        if (!turn.metOutage() && !request.limit().looksForBlocks()) {
            return completedFuture(false);
        }
        List<PermitRequest> look = List.of(request.withPatience(PermitRequest.ONLY_LOOKING));
        return turn.metOutage()
                ? completedFuture(local.decide(look, false).get(0).isBlocked())
                : peek(look).thenApply(CallDecision::blocked);
    }

    public CompletableFuture<CallDecision> peek(List<PermitRequest> requests) {
        List<PermitRequest> looks = requests.stream()
                .map(request -> request.withPatience(PermitRequest.ONLY_LOOKING))
                .toList();
        return allOrNone.decide(looks, false, System.nanoTime()).thenApply(results -> {
            CallDecision decision = new CallDecision(results);
            decision.claimSettlement(); // Nothing was charged, so nothing can be settled.
            return decision;
        });
    }

    /** Replaces the cost of a charge that was made. If Redis is unavailable, that cost stands. */
    CompletableFuture<?> settle(LimitResult charged, long finalCost) {
        long change = finalCost - charged.request().cost();
        CompletableFuture<?> settled = allOrNone.settle(charged, change);
        return change == 0
                ? settled
                : settled.whenComplete(
                        (done, failure) -> refusals.forget(charged.request().key()));
    }

    /** Gives whether Redis was reached. */
    public CompletableFuture<Boolean> reset(String key) {
        return change(each -> each.reset(key), List.of(key));
    }

    /** Ends a call under concurrency bounds, at any point after its requests were made. It never fails. */
    CompletableFuture<?> release(List<PermitRequest> requests) {
        return leases.end(requests);
    }

    /** Tells the store which calls are in progress, and what outbound calls took in an outage. */
    public void updateStore() {
        leases.renewAll();
        local.payDebts(store);
    }

    /** Releases the permits of calls that are over although nobody has said so. Returns how many are still held. */
    public int releaseAbandonedPermits() {
        leases.releaseAbandoned();
        return memory.held().all().size();
    }

    public void freeMemory() {
        memory.removeIdle();
    }

    /**
     * Makes a change to budgets in the store and in memory, where it holds for this node even if the store is not
     * reached. It gives whether Redis was reached.
     */
    public CompletableFuture<Boolean> change(
            Function<BudgetStore, CompletableFuture<?>> change, List<String> budgetKeys) {
        store.dropStock(budgetKeys); // Now, in case Redis is slow, and again for any order that is sent meanwhile.
        return change.apply(memory).thenCompose(done -> change.apply(store)).handle((reply, failure) -> {
            store.dropStock(budgetKeys);
            budgetKeys.forEach(refusals::forget);
            return !isOutage(failure);
        });
    }

    /** See {@link BudgetStore#blocks}. */
    public CompletableFuture<Map<String, Long>> blocks(NamedLimit limit) {
        return store.blocks(limit);
    }

    public void forgetLocalState() {
        store.forgetLocalState();
        refusals.forgetAll();
    }
}
