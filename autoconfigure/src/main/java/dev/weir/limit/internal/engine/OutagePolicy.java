package dev.weir.limit.internal.engine;

import dev.weir.limit.OnRedisFailure;
import dev.weir.limit.internal.decision.LimitResult;
import dev.weir.limit.internal.decision.PermitRequest;
import dev.weir.limit.internal.rate.LimitSpec;
import dev.weir.limit.internal.store.BudgetStore;
import dev.weir.limit.internal.store.memory.MemoryBudgets;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Decides calls while Redis cannot, by each limit's {@link OnRedisFailure}.
 *
 * <p>An outbound limit must hold for all nodes together. So a node charges each call as if every other node made one
 * too, and charges Redis for its own calls when that is back.
 */
final class OutagePolicy {

    private static final long RETRY_AFTER_OVERLOAD_MICROS = 1_000_000;
    private static final int MAX_DEBTS = 10_000;

    private record Debt(PermitRequest request, int nodes) {}

    private final MemoryBudgets memory;

    /** The outbound budgets that were charged in memory, by Redis key. */
    private final Map<String, Debt> debts = new ConcurrentHashMap<>();

    OutagePolicy(MemoryBudgets memory) {
        this.memory = memory;
    }

    /** With {@code take}, it makes all the charges or none. */
    synchronized List<LimitResult> decide(List<PermitRequest> requests, boolean take) {
        List<@Nullable LimitResult> byPolicy = new ArrayList<>();
        List<PermitRequest> shares = new ArrayList<>();
        boolean charging = take;
        for (PermitRequest request : requests) {
            LimitResult result = byPolicy(request);
            byPolicy.add(result);
            if (result == null) {
                shares.add(shareOf(request));
            }
            charging &= result == null || !result.refuses();
        }
        List<LimitResult> local = memory.decide(shares, charging, LimitResult.Source.LOCAL);
        boolean charged = charging && local.stream().noneMatch(LimitResult::refuses);
        Iterator<LimitResult> next = local.iterator();
        List<LimitResult> results = new ArrayList<>();
        for (int i = 0; i < requests.size(); i++) {
            LimitResult result = byPolicy.get(i);
            if (result == null) {
                result = next.next();
                if (charged && result.fits()) {
                    chargeTheRest(requests.get(i), result.request().cost());
                }
            }
            results.add(result.with(requests.get(i), result.source()));
        }
        return results;
    }

    /** As {@link #decide}, but {@code LOCAL} refuses: a flood of calls must not be a way round a limit. */
    List<LimitResult> decideInOverload(List<PermitRequest> requests) {
        List<LimitResult> results = decide(
                requests.stream()
                        .map(request -> request.withPatience(PermitRequest.ONLY_LOOKING))
                        .toList(),
                false);
        results.replaceAll(result -> result.source() == LimitResult.Source.LOCAL
                        && !result.request().spec().isUnlimited()
                ? overloaded(result)
                : result);
        return results;
    }

    private static LimitResult overloaded(LimitResult judged) {
        PermitRequest request = judged.request();
        if (request.spec().isConcurrent()) {
            return LimitResult.ofPermits(request, LimitResult.Source.OVERLOAD, false, 0)
                    .withBlock(judged.blockedFor());
        }
        long wait = Math.max(judged.retry(), RETRY_AFTER_OVERLOAD_MICROS);
        return new LimitResult(
                request,
                LimitResult.Source.OVERLOAD,
                judged.retry() == LimitResult.NEVER ? LimitResult.NEVER : wait,
                0,
                0,
                Math.max(judged.untilFull(), wait),
                wait,
                judged.blockedFor(),
                null);
    }

    /** Returns null where the budget in memory decides. */
    private static @Nullable LimitResult byPolicy(PermitRequest request) {
        if (!request.needsStore()) {
            return LimitResult.ofSettings(request);
        }
        boolean unlimited = request.spec().isUnlimited();
        return switch (request.limit().policy().onRedisFailure()) {
            case LOCAL -> unlimited || hasShare(request) ? null : LimitResult.denying(request);
            case ALLOW -> LimitResult.allowing(request);
            case DENY -> unlimited ? LimitResult.allowing(request) : LimitResult.denying(request);
        };
    }

    /**
     * Returns false if this node does not know how many nodes there are, or if the budget is too small for each of them
     * to make this call. A cost that can never fit is left to the budget to refuse.
     */
    private static boolean hasShare(PermitRequest request) {
        int nodes = request.limit().sharedBy();
        LimitSpec spec = request.spec();
        return nodes > 0 && (spec.isBucket() || request.cost() > spec.size() || request.cost() <= spec.size() / nodes);
    }

    /**
     * Returns the request as if every node made it. If that exceeds a bucket's size, it asks for the whole bucket, and
     * {@link #chargeTheRest} adds the remainder as debt.
     */
    private static PermitRequest shareOf(PermitRequest request) {
        int nodes = request.limit().sharedBy();
        LimitSpec spec = request.spec();
        if (nodes <= 1 || spec.isUnlimited() || request.cost() > spec.size()) {
            return request;
        }
        return spec.isConcurrent()
                ? request.asking(LimitSpec.concurrent(spec.size() / nodes), 1)
                : request.asking(spec, Math.min(request.cost() * nodes, spec.size()));
    }

    @SuppressWarnings("FutureReturnValueIgnored") // Memory answers at once.
    private void chargeTheRest(PermitRequest request, long charged) {
        if (request.spec().isMetered() && request.limit().policy().outbound()) {
            int nodes = request.limit().sharedBy();
            memory.settle(request, Math.max(request.cost() * nodes - charged, 0), null);
            owe(new Debt(request.withoutKeyObject(), nodes));
        }
    }

    /** Adds to a charge that was made here or, with a negative change, refunds part of it. */
    @SuppressWarnings("FutureReturnValueIgnored") // Memory answers at once.
    void settle(LimitResult charged, long change) {
        PermitRequest request = charged.request();
        int nodes = request.limit().sharedBy();
        memory.settle(request, Math.min(change, Long.MAX_VALUE / nodes) * nodes, charged.receipt());
        if (request.limit().policy().outbound()) {
            owe(new Debt(request.withoutKeyObject(), nodes));
        }
    }

    private void owe(Debt debt) {
        if (debts.size() < MAX_DEBTS) {
            debts.put(debt.request.key(), debt);
        }
    }

    /** Charges the store what outbound calls took in memory and is still in use. What meets an outage is owed again. */
    @SuppressWarnings("FutureReturnValueIgnored")
    void payDebts(BudgetStore store) {
        for (String key : List.copyOf(debts.keySet())) {
            Debt debt = debts.remove(key);
            long forAllNodes = debt == null ? 0 : memory.chargedHere(debt.request);
            if (debt != null && forAllNodes > 0) {
                store.settle(debt.request, (forAllNodes + debt.nodes - 1) / debt.nodes, null)
                        .whenComplete((paid, failure) -> {
                            if (failure == null) {
                                memory.chargedToRedis(debt.request);
                            } else {
                                owe(debt);
                            }
                        });
            }
        }
    }
}
