package dev.weir.limit.internal.engine;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.weir.limit.internal.decision.CallDecision;
import dev.weir.limit.internal.decision.LimitResult;
import dev.weir.limit.internal.decision.PermitRequest;
import dev.weir.limit.internal.store.BudgetStore;
import dev.weir.limit.internal.store.LocalBudgets;
import dev.weir.limit.internal.store.RefusalMemory;
import dev.weir.limit.internal.store.RememberedRefusal;
import java.time.Clock;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Decides calls, without waiting: from a remembered refusal if there is one, and otherwise from the budgets. */
public final class LimitEngine {

    private final Budgets budgets;
    private final RefusalMemory refusals = new RefusalMemory();
    private final boolean remembers;

    /** Under a test's clock no refusal is remembered, because that memory ages by real time. */
    public LimitEngine(BudgetStore store, @Nullable Clock testClock) {
        LocalBudgets local = new LocalBudgets(testClock);
        store.onAnswer(local::learn);
        this.budgets = new Budgets(store, local);
        this.remembers = testClock == null;
    }

    /** Charges all of one or more requests, or none. */
    CompletableFuture<CallDecision> take(List<PermitRequest> requests) {
        long stamp = refusals.stamp(requests);
        long now = System.nanoTime();
        RememberedRefusal known = refusals.recall(requests, stamp, now);
        if (known == null) {
            return ask(requests, stamp, now);
        }
        if (known.claimRenewal(now)) {
            return renew(known, requests, stamp, now);
        }
        if (known.holds(now)) {
            return completedFuture(known.repeat(requests, now));
        }
        if (!known.admitWaiter()) {
            return ask(requests, stamp, now);
        }
        // If the renewal met an outage, this call has waited one timeout already and must not spend a second.
        return known.renewal.thenCompose(outage -> outage ? takeLocally(requests) : take(requests));
    }

    /** As {@link #take}, for a call that has met an outage already. */
    CompletableFuture<CallDecision> takeLocally(List<PermitRequest> requests) {
        return completedFuture(new CallDecision(budgets.decideLocally(requests)));
    }

    @SuppressWarnings("FutureReturnValueIgnored")
    private CompletableFuture<CallDecision> renew(
            RememberedRefusal known, List<PermitRequest> requests, long stamp, long now) {
        // Composed, so that the waiters are released even if asking throws.
        CompletableFuture<CallDecision> asked = completedFuture(requests).thenCompose(same -> ask(same, stamp, now));
        asked.whenComplete((decision, failure) -> known.renewal.complete(failure == null && decision.metOutage()));
        return asked;
    }

    private CompletableFuture<CallDecision> ask(List<PermitRequest> requests, long stamp, long now) {
        return budgets.decide(requests, true, now).thenApply(results -> {
            CallDecision decision = new CallDecision(results);
            if (remembers && !decision.allowed() && !decision.degraded()) {
                refusals.remember(requests, decision, stamp, now, System.nanoTime());
            }
            return decision;
        });
    }

    public CompletableFuture<CallDecision> peek(List<PermitRequest> requests) {
        return budgets.decide(requests, false, System.nanoTime()).thenApply(results -> {
            CallDecision decision = new CallDecision(results);
            decision.claimSettlement(); // Nothing was charged, so nothing can be settled.
            return decision;
        });
    }

    /** Replaces the cost of a charge that was made. If Redis is unavailable, that cost stands. */
    public CompletableFuture<?> settle(LimitResult charged, long finalCost) {
        long change = finalCost - charged.request().cost();
        CompletableFuture<?> settled = budgets.settle(charged, change);
        return change == 0
                ? settled
                : settled.whenComplete(
                        (done, failure) -> refusals.forget(charged.request().key()));
    }

    /** Gives whether Redis was reached. */
    public CompletableFuture<Boolean> reset(String key) {
        return budgets.reset(key).whenComplete((reached, failure) -> refusals.forget(key));
    }

    public void forgetLocalState() {
        budgets.resetLocal();
        refusals.forgetAll();
    }
}
