package dev.weir.limit.internal;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.weir.internal.redis.RedisGateway;
import dev.weir.internal.redis.RedisUnavailableException;
import java.time.Clock;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.jspecify.annotations.Nullable;

/** Decides calls, without waiting: from remembered refusals, in Redis, or by the failure policy. */
public final class LimitEngine {

    private final RedisGateway gateway;
    private final RedisBudgets redis;
    private final LocalBudgets local;
    private final RefusalMemory refusals = new RefusalMemory();
    private final boolean remembers;

    public LimitEngine(RedisGateway gateway, @Nullable Clock testClock) {
        this.gateway = gateway;
        this.redis = new RedisBudgets(gateway, testClock);
        this.local = new LocalBudgets(testClock);
        this.remembers = testClock == null;
    }

    /** Makes all of one or more charges, or none. */
    CompletableFuture<Verdict> take(List<Charge> charges) {
        long stamp = refusals.stamp(charges);
        long now = System.nanoTime();
        RememberedRefusal known = refusals.recall(charges, stamp, now);
        if (known == null) {
            return ask(charges, stamp, now);
        }
        if (known.claimRenewal(now)) {
            return renew(known, charges, stamp, now);
        }
        if (known.holds(now)) {
            return completedFuture(known.repeat(charges, now));
        }
        if (!known.admitWaiter()) {
            return ask(charges, stamp, now);
        }
        // After an outage, asking would cost this call a second timeout.
        return known.renewal.thenCompose(
                outage -> outage ? completedFuture(new Verdict(local.rule(charges, true))) : take(charges));
    }

    @SuppressWarnings("FutureReturnValueIgnored")
    private CompletableFuture<Verdict> renew(RememberedRefusal known, List<Charge> charges, long stamp, long now) {
        CompletableFuture<Verdict> asked = completedFuture(charges).thenCompose(same -> ask(same, stamp, now));
        asked.whenComplete((verdict, failure) -> known.renewal.complete(failure == null && verdict.degraded()));
        return asked;
    }

    private CompletableFuture<Verdict> ask(List<Charge> charges, long stamp, long now) {
        return rule(charges, true, now).thenApply(rulings -> {
            Verdict verdict = new Verdict(rulings);
            if (remembers && !verdict.allowed() && !verdict.degraded()) {
                refusals.remember(charges, verdict, stamp, now, System.nanoTime());
            }
            return verdict;
        });
    }

    CompletableFuture<Verdict> peek(List<Charge> charges) {
        return rule(charges, false, System.nanoTime()).thenApply(rulings -> {
            Verdict verdict = new Verdict(rulings);
            verdict.claimSettlement(); // Nothing was charged, so nothing can be settled.
            return verdict;
        });
    }

    /** Replaces the cost of a charge that was made. If Redis is unavailable, that cost stands. */
    CompletableFuture<?> settle(Ruling made, long finalCost) {
        long change = finalCost - made.charge().cost();
        if (change == 0 || !made.fits() || made.source() == Ruling.Source.ALLOW) {
            return completedFuture(null);
        }
        if (made.source() == Ruling.Source.LOCAL) {
            local.settle(made.charge(), change);
            return completedFuture(null);
        }
        return redis.settle(made, change).handle((reply, failure) -> {
            refusals.forget(made.charge().key());
            return reached(failure);
        });
    }

    /** Returns whether Redis was reached. */
    CompletableFuture<Boolean> reset(String key) {
        local.reset(key);
        return redis.reset(key).handle((reply, failure) -> {
            refusals.forget(key);
            return reached(failure);
        });
    }

    void forgetLocalState() {
        local.resetAll();
        refusals.forgetAll();
    }

    private CompletableFuture<List<Ruling>> rule(List<Charge> charges, boolean take, long start) {
        if (charges.size() == 1 || !gateway.isCluster()) {
            return ruleInOneSlot(charges, take);
        }
        // A caller's own limits go first, so that one who is refused does not touch a budget that all share.
        Map<Integer, List<Charge>> slots = new LinkedHashMap<>();
        charges.stream()
                .sorted(Comparator.comparing(charge -> !charge.key().endsWith("}")))
                .forEach(charge -> slots.computeIfAbsent(gateway.slot(charge.key()), slot -> new ArrayList<>())
                        .add(charge));
        if (slots.size() == 1) {
            return ruleInOneSlot(charges, take);
        }
        CompletableFuture<List<Ruling>> all = completedFuture(List.of());
        for (List<Charge> slot : slots.values()) {
            all = all.thenCompose(earlier -> ruleInNextSlot(earlier, slot, take, start));
        }
        List<String> order = charges.stream().map(Charge::key).toList();
        return all.thenApply(rulings -> rulings.stream()
                .sorted(Comparator.comparing(
                        ruling -> order.indexOf(ruling.charge().key())))
                .toList());
    }

    /** After a refusal the remaining slots are only looked at, as one of them may need a longer wait. */
    private CompletableFuture<List<Ruling>> ruleInNextSlot(
            List<Ruling> earlier, List<Charge> slot, boolean take, long start) {
        boolean charging = take && earlier.stream().noneMatch(Ruling::refuses);
        boolean outOfTime = earlier.stream().anyMatch(ruling -> ruling.source() != Ruling.Source.REDIS)
                && System.nanoTime() - start >= gateway.timeout().toNanos() / 2;
        List<Charge> charges = slot.stream().map(Charge::asRefundable).toList();
        CompletableFuture<List<Ruling>> ruled =
                outOfTime ? completedFuture(local.rule(charges, charging)) : ruleInOneSlot(charges, charging);
        return ruled.exceptionallyCompose(rejected -> handBack(charging ? earlier : List.of())
                        .thenCompose(done -> CompletableFuture.<List<Ruling>>failedFuture(rejected)))
                .thenCompose(rulings -> {
                    boolean handBack = charging && rulings.stream().anyMatch(Ruling::refuses);
                    List<Ruling> all = new ArrayList<>(earlier);
                    if (handBack) {
                        all.replaceAll(ruling -> ruling.fits() ? ruling.handedBack() : ruling);
                    }
                    all.addAll(rulings);
                    return handBack ? handBack(earlier).thenApply(done -> all) : completedFuture(all);
                });
    }

    /** It leaves remembered refusals alone: the call that caused it is about to be one of them. */
    private CompletableFuture<Void> handBack(List<Ruling> made) {
        List<CompletableFuture<?>> refunds = new ArrayList<>();
        for (Ruling ruling : made) {
            if (ruling.fits() && ruling.source() == Ruling.Source.LOCAL) {
                local.settle(ruling.charge(), -ruling.charge().cost());
            } else if (ruling.receipt() != null && ruling.charge().cost() > 0) {
                refunds.add(redis.settle(ruling, -ruling.charge().cost()).handle((reply, failure) -> reached(failure)));
            }
        }
        return CompletableFuture.allOf(refunds.toArray(CompletableFuture<?>[]::new));
    }

    private CompletableFuture<List<Ruling>> ruleInOneSlot(List<Charge> charges, boolean take) {
        return redis.rule(charges, take)
                .handle((rulings, failure) -> reached(failure) ? rulings : local.rule(charges, take));
    }

    /** Returns false for an outage, and throws any other failure. */
    private static boolean reached(@Nullable Throwable failure) {
        if (failure == null) {
            return true;
        }
        if (Futures.cause(failure) instanceof RedisUnavailableException) {
            return false;
        }
        throw failure instanceof CompletionException wrapped ? wrapped : new CompletionException(failure);
    }
}
