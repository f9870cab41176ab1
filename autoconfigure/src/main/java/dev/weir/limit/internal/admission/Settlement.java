package dev.weir.limit.internal.admission;

import dev.weir.internal.aop.Call;
import dev.weir.internal.async.Futures;
import dev.weir.limit.internal.decision.CallDecision;
import dev.weir.limit.internal.decision.LimitResult;
import dev.weir.limit.internal.decision.PermitRequest;
import dev.weir.limit.internal.registry.LimitRule;
import dev.weir.limit.internal.registry.LimitRules;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/**
 * What an admitted call owes when it ends: its final costs, and the pause that a vendor has asked for. The call has run
 * by then, so failures are logged and never thrown.
 */
public final class Settlement {

    private static final Log LOG = LogFactory.getLog(Settlement.class);

    private final CallServices services;
    private final LimitRules rules;
    private final Function<LimitRule, Call> calls;
    private final CallDecision decision;

    private final Map<LimitRule, Long> itemSums = new ConcurrentHashMap<>();

    /** The rules whose {@code itemCost} has failed for an element. */
    private final Set<LimitRule> incomplete = ConcurrentHashMap.newKeySet();

    /** Completes when the elements so far have been counted. */
    private volatile CompletableFuture<?> counted = Futures.DONE;

    /** {@code calls} gives what each rule's expressions see. */
    public Settlement(CallServices services, LimitRules rules, Function<LimitRule, Call> calls, CallDecision decision) {
        this.services = services;
        this.rules = rules;
        this.calls = calls;
        this.decision = decision;
    }

    /** Begins to sum the stream's elements. Without this, the first cost stands. */
    public void startCounting() {
        rules.all().stream().filter(LimitRule::countsItems).forEach(rule -> itemSums.put(rule, 0L));
    }

    /** Adds an element's cost. Elements come one at a time. */
    public CompletableFuture<?> count(Object item) {
        CompletableFuture<?> added = evaluate(() -> {
            itemSums.replaceAll((rule, sum) -> {
                OptionalLong cost = rule.costOf(calls.apply(rule).finished(item, null), false);
                if (cost.isEmpty()) {
                    incomplete.add(rule);
                }
                return sum + Math.min(cost.orElse(0), Long.MAX_VALUE - sum);
            });
            return Futures.DONE;
        });
        counted = counted.isDone() ? added : CompletableFuture.allOf(counted, added);
        return added;
    }

    /** Replaces the cost of these charges, and obeys the vendor if the call failed with its response. */
    public CompletableFuture<?> settle(List<LimitResult> charges, @Nullable Object result, @Nullable Throwable error) {
        CompletableFuture<?> settled = rules.any(LimitRule::settles)
                ? counted.thenCompose(all -> evaluate(() -> replaceCosts(charges, result, error)))
                : Futures.DONE;
        return error == null ? settled : CompletableFuture.allOf(settled, pause(VendorResponses.pauseAskedBy(error)));
    }

    /** Blocks the call's key under each outbound limit, on all nodes. */
    public CompletableFuture<?> pause(Duration pause) {
        if (pause.isZero()) {
            return Futures.DONE;
        }
        return logged(Futures.all(decision.requests().stream()
                .map(PermitRequest::of)
                .filter(keyed -> keyed.limit().policy().outbound() && !keyed.inClear())
                .distinct()
                .map(keyed -> services.controls()
                        .pause(
                                keyed.limit(),
                                keyed.clearKey() != null ? keyed.clearKey() : keyed.encodedKey(),
                                List.of(keyed.configured()),
                                pause))
                .toList()));
    }

    private CompletableFuture<?> replaceCosts(
            List<LimitResult> charges, @Nullable Object result, @Nullable Throwable error) {
        List<CompletableFuture<?>> settlements = new ArrayList<>();
        for (LimitResult charge : charges) {
            PermitRequest request = charge.request();
            for (LimitRule rule : rules.all()) {
                if (rule.settles()
                        && rule.limit() == request.limit()
                        && request.spec().isMetered()) {
                    settlements.add(
                            services.admissions().settle(charge, finalCost(rule, request.cost(), result, error)));
                }
            }
        }
        return Futures.all(settlements);
    }

    /**
     * Returns what a call has really cost. If a caller could hang up for free, it could dodge the limit. So a hang-up
     * is no {@code #error}, and a cost of 0 then leaves the first charge.
     */
    private long finalCost(LimitRule rule, long charged, @Nullable Object result, @Nullable Throwable error) {
        boolean left = Futures.isCancellation(error);
        long cost = rule.countsItems()
                ? itemSums.getOrDefault(rule, charged)
                : rule.costOf(calls.apply(rule).finished(result, left ? null : error), error != null)
                        .orElse(charged);
        return cost == 0 && (left || incomplete.contains(rule)) ? charged : cost;
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The inner future is the one that is returned.
    private CompletableFuture<?> evaluate(Supplier<CompletableFuture<?>> step) {
        return logged(services.evaluate(rules, calls.apply(rules.first()).context(), step)
                .thenCompose(running -> running));
    }

    private CompletableFuture<?> logged(CompletableFuture<?> step) {
        return step.exceptionally(failure -> {
            LOG.error("A call under limit '" + rules.first().limit().name() + "' could not be settled", failure);
            return null;
        });
    }
}
