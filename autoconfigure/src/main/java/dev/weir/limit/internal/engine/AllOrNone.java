package dev.weir.limit.internal.engine;

import static dev.weir.internal.redis.RedisUnavailableException.hasReason;
import static dev.weir.internal.redis.RedisUnavailableException.isOutage;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.weir.internal.async.Futures;
import dev.weir.internal.redis.RedisUnavailableException.Reason;
import dev.weir.limit.internal.decision.LimitResult;
import dev.weir.limit.internal.decision.PermitRequest;
import dev.weir.limit.internal.rate.LimitSpec;
import dev.weir.limit.internal.store.BudgetStore;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Charges a call to all its limits or to none: in the shared store or, during an outage, in memory.
 *
 * <p>One script takes keys of one slot, and 10,000 permits of sliding logs, which keep Redis busy for about 10 ms. A
 * call that needs more is charged in steps, and refunded if a later step refuses.
 */
record AllOrNone(BudgetStore store, OutagePolicy local, PermitLeases leases) {

    /** Takes the {@link System#nanoTime} at which the call began. */
    CompletableFuture<List<LimitResult>> decide(List<PermitRequest> requests, boolean take, long start) {
        for (PermitRequest request : requests) {
            if (withoutStore(request) != null) {
                return decidePartly(requests, take, start);
            }
        }
        return decideInStore(requests, take, start);
    }

    /** Returns the answer where the store has no say, or else null. */
    private @Nullable LimitResult withoutStore(PermitRequest request) {
        if (!request.needsStore()) {
            return LimitResult.ofSettings(request);
        }
        return request.permit() != null && leases.isFull()
                ? LimitResult.ofPermits(request, LimitResult.Source.OVERLOAD, false, 0)
                : null;
    }

    /** Asks the store for the rest of the answers, unless one that it has no say in refuses the call already. */
    private CompletableFuture<List<LimitResult>> decidePartly(List<PermitRequest> requests, boolean take, long start) {
        List<LimitResult> known = new ArrayList<>();
        List<PermitRequest> rest = new ArrayList<>();
        for (PermitRequest request : requests) {
            LimitResult result = withoutStore(request);
            if (result != null) {
                known.add(result);
            } else {
                rest.add(request);
            }
        }
        CompletableFuture<List<LimitResult>> others = rest.isEmpty()
                        || known.stream().anyMatch(LimitResult::refuses)
                ? completedFuture(rest.stream().map(LimitResult::ofSettings).toList())
                : decideInStore(rest, take, start);
        return others.thenApply(results -> inOrderOf(requests, Stream.concat(known.stream(), results.stream())));
    }

    private CompletableFuture<List<LimitResult>> decideInStore(List<PermitRequest> requests, boolean take, long start) {
        if (fitsOneStep(requests)) {
            return decideInOneStep(requests, take, start);
        }
        CompletableFuture<List<LimitResult>> all = completedFuture(List.of());
        for (List<PermitRequest> step : steps(requests)) {
            all = all.thenCompose(earlier -> decideInNextStep(earlier, step, take, start));
        }
        return all.thenApply(results -> inOrderOf(requests, results.stream()));
    }

    private static List<LimitResult> inOrderOf(List<PermitRequest> requests, Stream<LimitResult> results) {
        List<String> order = requests.stream().map(PermitRequest::key).toList();
        return results.sorted(Comparator.comparing(
                        result -> order.indexOf(result.request().key())))
                .toList();
    }

    /** Changes a rate's charge where it was made, if one was. */
    CompletableFuture<?> settle(LimitResult result, long change) {
        if (change == 0
                || !result.fits()
                || !result.request().spec().isMetered()
                || (change < 0 && result.receipt() == null)) {
            return Futures.DONE;
        }
        if (result.source() == LimitResult.Source.STORE) {
            return store.settle(result.request(), change, result.receipt())
                    .handle((reply, failure) -> isOutage(failure));
        }
        if (result.source() == LimitResult.Source.LOCAL) {
            local.settle(result, change);
        }
        return Futures.DONE;
    }

    private boolean fitsOneStep(List<PermitRequest> requests) {
        long members = requests.get(0).logMembers();
        for (int i = 1; i < requests.size(); i++) {
            members += requests.get(i).logMembers();
            if (store.slot(requests.get(i).key()) != store.slot(requests.get(0).key())) {
                return false;
            }
        }
        return members <= LimitSpec.MAX_LOG_COUNT;
    }

    private List<List<PermitRequest>> steps(List<PermitRequest> requests) {
        List<List<PermitRequest>> steps = new ArrayList<>();
        // A caller's own limits go first, so that one who is refused does not touch a budget that all share.
        requests.stream()
                .sorted(Comparator.comparing(request -> request.of().encodedKey() == null))
                .forEach(request -> {
                    for (List<PermitRequest> step : steps) {
                        step.add(request);
                        if (fitsOneStep(step)) {
                            return;
                        }
                        step.remove(step.size() - 1);
                    }
                    steps.add(new ArrayList<>(List.of(request)));
                });
        return steps;
    }

    private CompletableFuture<List<LimitResult>> decideInOneStep(
            List<PermitRequest> requests, boolean take, long start) {
        return store.decide(requests, take).exceptionallyCompose(failure -> {
            if (hasReason(failure, Reason.CROSS_SLOT)) {
                return decideInStore(requests, take, start); // Nothing ran, and the slots are known now.
            }
            return completedFuture(
                    isOutage(failure) && hasReason(failure, Reason.OVERLOAD)
                            ? local.decideInOverload(requests)
                            : local.decide(requests, take));
        });
    }

    /** After a refusal the remaining steps are only looked at, as one of them may need a longer wait. */
    private CompletableFuture<List<LimitResult>> decideInNextStep(
            List<LimitResult> earlier, List<PermitRequest> step, boolean take, long start) {
        boolean charging = take && earlier.stream().noneMatch(LimitResult::refuses);
        boolean outOfTime = earlier.stream().anyMatch(result -> result.source() != LimitResult.Source.STORE)
                && System.nanoTime() - start >= store.timeout().toNanos() / 2;
        List<PermitRequest> requests =
                step.stream().map(PermitRequest::asRefundable).toList();
        CompletableFuture<List<LimitResult>> decided = outOfTime
                ? completedFuture(local.decide(requests, charging))
                : decideInOneStep(requests, charging, start);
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
                .<CompletableFuture<?>>map(result -> result.request().permit() != null && result.fits()
                        ? leases.handBack(result)
                        : settle(result, -result.request().cost()))
                .toList());
    }
}
