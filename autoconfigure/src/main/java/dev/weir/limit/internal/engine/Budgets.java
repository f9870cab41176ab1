package dev.weir.limit.internal.engine;

import static dev.weir.internal.redis.RedisUnavailableException.isOutage;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.weir.internal.async.Futures;
import dev.weir.limit.internal.decision.LimitResult;
import dev.weir.limit.internal.decision.PermitRequest;
import dev.weir.limit.internal.store.BudgetStore;
import dev.weir.limit.internal.store.LocalBudgets;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;

/**
 * Charges a call to all its limits or to none: in the shared store or, during an outage, in memory. On Cluster, limits
 * in different slots are charged one slot after another, and refunded if a later one refuses.
 */
record Budgets(BudgetStore store, LocalBudgets local) {

    /** Takes the {@link System#nanoTime} at which the call began. */
    CompletableFuture<List<LimitResult>> decide(List<PermitRequest> requests, boolean take, long start) {
        if (isInOneSlot(requests)) {
            return decideInOneSlot(requests, take);
        }
        // A caller's own limits go first, so that one who is refused does not touch a budget that all share.
        Map<Integer, List<PermitRequest>> slots = requests.stream()
                .sorted(Comparator.comparing(request -> !request.key().endsWith("}")))
                .collect(Collectors.groupingBy(
                        request -> store.slot(request.key()), LinkedHashMap::new, Collectors.toList()));
        CompletableFuture<List<LimitResult>> all = completedFuture(List.of());
        for (List<PermitRequest> slot : slots.values()) {
            all = all.thenCompose(earlier -> decideInNextSlot(earlier, slot, take, start));
        }
        List<String> order = requests.stream().map(PermitRequest::key).toList();
        return all.thenApply(results -> results.stream()
                .sorted(Comparator.comparing(
                        result -> order.indexOf(result.request().key())))
                .toList());
    }

    List<LimitResult> decideLocally(List<PermitRequest> requests) {
        return local.decide(requests, true);
    }

    /** Changes a charge where it was made, if one was. */
    CompletableFuture<?> settle(LimitResult result, long change) {
        if (change != 0 && result.fits() && result.source() == LimitResult.Source.STORE) {
            return store.settle(result, change).handle((reply, failure) -> isOutage(failure));
        }
        if (change != 0 && result.fits() && result.source() == LimitResult.Source.LOCAL) {
            local.settle(result.request(), change);
        }
        return Futures.DONE;
    }

    CompletableFuture<Boolean> reset(String key) {
        local.reset(key);
        return store.reset(key).handle((reply, failure) -> !isOutage(failure));
    }

    void resetLocal() {
        local.resetAll();
    }

    private boolean isInOneSlot(List<PermitRequest> requests) {
        for (int i = 1; i < requests.size(); i++) {
            if (store.slot(requests.get(i).key()) != store.slot(requests.get(0).key())) {
                return false;
            }
        }
        return true;
    }

    private CompletableFuture<List<LimitResult>> decideInOneSlot(List<PermitRequest> requests, boolean take) {
        return store.decide(requests, take)
                .handle((results, failure) -> isOutage(failure) ? local.decide(requests, take) : results);
    }

    /** After a refusal the remaining slots are only looked at, as one of them may need a longer wait. */
    private CompletableFuture<List<LimitResult>> decideInNextSlot(
            List<LimitResult> earlier, List<PermitRequest> slot, boolean take, long start) {
        boolean charging = take && earlier.stream().noneMatch(LimitResult::refuses);
        boolean outOfTime = earlier.stream().anyMatch(result -> result.source() != LimitResult.Source.STORE)
                && System.nanoTime() - start >= store.timeout().toNanos() / 2;
        List<PermitRequest> requests =
                slot.stream().map(PermitRequest::asRefundable).toList();
        CompletableFuture<List<LimitResult>> decided =
                outOfTime ? completedFuture(local.decide(requests, charging)) : decideInOneSlot(requests, charging);
        return decided.exceptionallyCompose(rejected -> refund(charging ? earlier : List.of())
                        .thenCompose(done -> CompletableFuture.<List<LimitResult>>failedFuture(rejected)))
                .thenCompose(results -> {
                    boolean refunds = charging && results.stream().anyMatch(LimitResult::refuses);
                    List<LimitResult> all = new ArrayList<>(earlier);
                    if (refunds) {
                        all.replaceAll(result -> result.fits() ? result.handedBack() : result);
                    }
                    all.addAll(results);
                    return refunds ? refund(earlier).thenApply(done -> all) : completedFuture(all);
                });
    }

    private CompletableFuture<?> refund(List<LimitResult> charged) {
        return Futures.all(charged.stream()
                .map(result -> settle(result, -result.request().cost()))
                .toList());
    }
}
