package dev.weir.limit.internal.registry;

import dev.weir.internal.aop.Call;
import dev.weir.internal.aop.MessageListeners;
import dev.weir.internal.expression.Expr;
import dev.weir.limit.internal.decision.CallDecision;
import dev.weir.limit.internal.decision.LimitResult;
import dev.weir.limit.internal.decision.PermitRequest;
import dev.weir.limit.internal.model.NamedLimit;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The one or more rules that a call must pass together. */
public record LimitRules(List<LimitRule> all) {

    public LimitRule first() {
        return all.get(0);
    }

    /** This runs for every call, so it makes no stream. */
    public boolean any(Predicate<LimitRule> test) {
        for (int i = 0; i < all.size(); i++) {
            if (test.test(all.get(i))) {
                return true;
            }
        }
        return false;
    }

    /** Returns whether an expression may block, and so must not run on an event loop. */
    public boolean mayBlock() {
        return any(rule -> rule.uses(Expr.Input.WAITING));
    }

    /** See {@link LimitRule#addRequests}. */
    public List<PermitRequest> requests(Call call, boolean withUnlimited, boolean inDelivery) {
        List<PermitRequest> requests = new ArrayList<>(all.size());
        for (int i = 0; i < all.size(); i++) {
            all.get(i).addRequests(requests, call, withUnlimited, inDelivery);
        }
        return requests;
    }

    /**
     * Returns whether a message listener makes this thread's call. It walks the stack only if a rule depends on that.
     */
    public boolean isInDelivery() {
        return any(rule -> rule.waitsForTurn(true) && !rule.waitsForTurn(false)) && MessageListeners.isDelivering();
    }

    /** Returns the limit for which a refused call waits to ask again, or null if the call gives up. */
    public @Nullable NamedLimit awaitedAfter(CallDecision refusal, boolean inDelivery) {
        for (int i = 0; i < all.size(); i++) {
            NamedLimit limit = all.get(i).limit();
            if (all.get(i).waitsForTurn(inDelivery) && isRefusedBy(limit, refusal) && !canNeverFit(refusal)) {
                return limit;
            }
        }
        return null;
    }

    private static boolean isRefusedBy(NamedLimit limit, CallDecision refusal) {
        return refusal.results().stream()
                .filter(LimitResult::refuses)
                .anyMatch(result -> result.request().limit() == limit);
    }

    private static boolean canNeverFit(CallDecision refusal) {
        return refusal.requests().stream()
                .filter(request -> request.spec().isMetered() && !request.isShadow())
                .anyMatch(request -> request.cost() > request.spec().size());
    }
}
