package dev.weir.limit.internal.engine;

import static dev.weir.internal.redis.RedisUnavailableException.isOutage;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.weir.limit.internal.decision.CallDecision;
import dev.weir.limit.internal.decision.KeyedLimit;
import dev.weir.limit.internal.decision.LimitResult;
import dev.weir.limit.internal.decision.PermitRequest;
import dev.weir.limit.internal.model.LimitClock;
import dev.weir.limit.internal.model.NamedLimit;
import dev.weir.limit.internal.store.BudgetStore;
import dev.weir.limit.internal.store.HeldPermits;
import dev.weir.limit.internal.store.LocalBudgets;
import dev.weir.limit.internal.store.RefusalMemory;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/**
 * Decides calls, without waiting: from a remembered refusal if there is one, and otherwise from the budgets. It also
 * settles, resets and blocks, and holds the permits of calls in progress.
 */
public final class LimitEngine {

    private final BudgetStore store;
    private final LocalBudgets local;
    private final Budgets budgets;
    private final PermitLeases leases;
    private final RefusalMemory refusals = new RefusalMemory();
    private final boolean remembers;

    /** Under a test's clock no refusal is remembered, because that memory ages by real time. */
    public LimitEngine(BudgetStore store, LimitClock clock) {
        HeldPermits held = new HeldPermits();
        this.store = store;
        this.local = new LocalBudgets(clock, held);
        this.leases = new PermitLeases(store, held, refusals);
        this.budgets = new Budgets(store, local, leases);
        this.remembers = clock.test() == null;
        store.onAnswer(local::learn);
    }

    /** Charges all of one or more requests, or none. */
    CompletableFuture<CallDecision> take(List<PermitRequest> requests) {
        long stamp = refusals.stamp(requests);
        long now = System.nanoTime();
        CallDecision repeated = refusals.recall(requests, stamp, now);
        return repeated != null ? completedFuture(repeated) : ask(requests, stamp, now);
    }

    /** As {@link #take}, for a call that has met an outage already. */
    CompletableFuture<CallDecision> takeLocally(List<PermitRequest> requests) {
        return completedFuture(taken(local.decide(requests, true)));
    }

    private CompletableFuture<CallDecision> ask(List<PermitRequest> requests, long stamp, long now) {
        return budgets.decide(requests, true, now).thenApply(results -> {
            CallDecision decision = taken(results);
            if (remembers && !decision.allowed() && !decision.degraded() && mayBeRepeated(results)) {
                refusals.remember(requests, decision, stamp, now, System.nanoTime());
            }
            return decision;
        });
    }

    private CallDecision taken(List<LimitResult> results) {
        results.forEach(local::learnBlock);
        CallDecision decision = new CallDecision(results);
        if (decision.allowed()) {
            leases.hold(results);
        }
        return decision;
    }

    /** Redis must hear of each refusal that counts towards a ban, and one that never went there saves nothing. */
    private static boolean mayBeRepeated(List<LimitResult> results) {
        for (LimitResult result : results) {
            boolean counts = result.request().ban() != null && !result.isBlocked();
            if (!result.fits() && (counts || result.source() == LimitResult.Source.SETTINGS)) {
                return false;
            }
        }
        return true;
    }

    /** Gives whether a call that has been given its turn is blocked by now. After an outage it does not ask Redis again. */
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
        return budgets.decide(looks, false, System.nanoTime()).thenApply(results -> {
            results.forEach(local::learnBlock);
            CallDecision decision = new CallDecision(results);
            decision.claimSettlement(); // Nothing was charged, so nothing can be settled.
            return decision;
        });
    }

    /** Replaces the cost of a charge that was made. If Redis is unavailable, that cost stands. */
    CompletableFuture<?> settle(LimitResult charged, long finalCost) {
        long change = finalCost - charged.request().cost();
        CompletableFuture<?> settled = budgets.settle(charged, change);
        return change == 0
                ? settled
                : settled.whenComplete(
                        (done, failure) -> refusals.forget(charged.request().key()));
    }

    /** Gives whether Redis was reached. */
    public CompletableFuture<Boolean> reset(String key) {
        local.reset(key);
        return reached(store.reset(key), List.of(key));
    }

    /** Ends a call under concurrency bounds, at any point after its requests were made. It never fails. */
    CompletableFuture<?> release(List<PermitRequest> requests) {
        return leases.end(requests);
    }

    public void renewPermits() {
        leases.renewAll();
    }

    /** Blocks a key on each of these budgets, and gives whether Redis was reached. */
    public CompletableFuture<Boolean> block(KeyedLimit key, List<String> budgetKeys, long micros) {
        // An answer from stock says that there is no block, so the stock goes before the block is noted.
        budgetKeys.forEach(store::dropStock);
        local.block(key, micros);
        return reached(store.block(key, budgetKeys, micros), budgetKeys);
    }

    /** The opposite of {@link #block}. */
    public CompletableFuture<Boolean> unblock(KeyedLimit key, List<String> budgetKeys) {
        local.unblock(key);
        return reached(store.unblock(key, budgetKeys), budgetKeys);
    }

    private CompletableFuture<Boolean> reached(CompletableFuture<?> change, List<String> budgetKeys) {
        return change.handle((reply, failure) -> {
            budgetKeys.forEach(refusals::forget);
            budgetKeys.forEach(store::dropStock);
            return !isOutage(failure);
        });
    }

    /** See {@link BudgetStore#blocks}. */
    public CompletableFuture<Map<String, Long>> blocks(NamedLimit limit) {
        return store.blocks(limit);
    }

    public void forgetLocalState() {
        local.resetAll();
        refusals.forgetAll();
        store.dropAllStock();
    }
}
