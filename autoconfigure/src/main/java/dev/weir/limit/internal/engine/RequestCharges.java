package dev.weir.limit.internal.engine;

import dev.weir.internal.async.Futures;
import dev.weir.limit.internal.decision.CallDecision;
import dev.weir.limit.internal.decision.LimitResult;
import dev.weir.limit.internal.decision.PermitRequest;
import dev.weir.limit.internal.model.NamedLimit;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.apache.commons.logging.LogFactory;

/** What one HTTP request has been charged by its path rules, so that a refusal can refund it. */
public final class RequestCharges {

    private final Admissions admissions;
    private final Consumer<CallDecision> onRefund;
    private final List<LimitResult> standing = new ArrayList<>();

    /** The charges of path rules that no method has used yet, by Redis key. */
    private final Map<String, LimitResult> prepaid = new HashMap<>();

    /** {@code onRefund} hears how the budgets stand after a refund. */
    public RequestCharges(Admissions admissions, Consumer<CallDecision> onRefund) {
        this.admissions = admissions;
        this.onRefund = onRefund;
    }

    public synchronized void add(CallDecision allowed) {
        for (LimitResult result : allowed.results()) {
            if (result.receipt() != null) {
                standing.add(result);
            }
            prepaid.put(result.request().key(), result);
        }
    }

    /** Returns whether a charge that was added has not been refunded. */
    public synchronized boolean stands(LimitResult charged) {
        return standing.contains(charged);
    }

    /**
     * Makes sure that one name on a path and on a method is charged once. It removes the method's requests that a path
     * rule has paid for. Where the method has a cost of its own, the path rule's charge is refunded instead.
     */
    public synchronized CompletableFuture<?> chargeOnce(
            List<PermitRequest> ofMethod, Predicate<NamedLimit> hasFinalCost) {
        if (prepaid.isEmpty()) {
            return Futures.DONE;
        }
        List<LimitResult> replaced = new ArrayList<>();
        for (Iterator<PermitRequest> each = ofMethod.iterator(); each.hasNext(); ) {
            PermitRequest request = each.next();
            // A request holds a concurrency bound's permit until it ends, so that covers all of its calls.
            LimitResult paid = request.permit() != null ? prepaid.get(request.key()) : prepaid.remove(request.key());
            if (paid == null) {
                continue;
            }
            if (request.spec().isMetered()
                    && (paid.request().cost() != request.cost() || hasFinalCost.test(request.limit()))) {
                replaced.add(paid);
            } else {
                each.remove();
            }
        }
        return refund(replaced);
    }

    /**
     * Refunds a request that a path rule or its handler's own limit has refused. It never fails. A refusal from further
     * in refunds nothing, as the handler may have done its work by then.
     */
    public synchronized CompletableFuture<?> refund() {
        return refund(List.copyOf(standing));
    }

    private CompletableFuture<?> refund(List<LimitResult> charges) {
        if (!standing.removeAll(charges)) {
            return Futures.DONE;
        }
        onRefund.accept(
                new CallDecision(charges.stream().map(LimitResult::handedBack).toList()));
        return Futures.all(charges.stream()
                        .map(charged -> admissions.settle(charged, 0))
                        .toList())
                .exceptionally(rejected -> {
                    LogFactory.getLog(RequestCharges.class)
                            .error("Redis rejected the refund of a refused request", rejected);
                    return null;
                });
    }
}
