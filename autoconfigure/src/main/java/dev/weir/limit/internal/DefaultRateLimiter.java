package dev.weir.limit.internal;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.weir.internal.async.Continuations;
import dev.weir.internal.key.KeyEncoder;
import dev.weir.limit.Decision;
import dev.weir.limit.Limit;
import dev.weir.limit.RateLimiter;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The injected API over {@link Admissions}.
 *
 * @param own the limits that code gave, or none to use the name's rate and tiers
 */
record DefaultRateLimiter(
        Admissions admissions,
        KeyEncoder keys,
        Continuations continuations,
        NamedLimit limit,
        List<LimitSpec> own,
        @Nullable Object tier)
        implements RateLimiter {

    private static final long LONGEST_WAIT_MICROS = TimeUnit.DAYS.toMicros(3650);

    @Override
    public Decision tryAcquire(@Nullable Object key, long cost) {
        return admitBlocking(charges(key, cost, Duration.ZERO));
    }

    @Override
    public Decision acquire(@Nullable Object key, long cost, Duration maxWait) {
        return orThrow(admitBlocking(charges(key, cost, maxWait)));
    }

    @Override
    public Decision peek(@Nullable Object key) {
        Futures.requireBlockingThread(this);
        return Futures.join(look(key));
    }

    @Override
    public void settle(Decision decision, long finalCost) {
        Futures.requireBlockingThread(this);
        Futures.join(replaceCost(decision, finalCost));
    }

    @Override
    public boolean reset(@Nullable Object key) {
        Futures.requireBlockingThread(this);
        return Futures.join(forget(key));
    }

    @Override
    public RateLimiter withTier(String name) {
        return at(name);
    }

    @Override
    public RateLimiter withTier(Limit plan) {
        return at(plan);
    }

    private RateLimiter at(Object nameOrLimit) {
        if (!own.isEmpty()) {
            throw new IllegalStateException(this + " was made by RateLimiters.of, so it has no tiers");
        }
        return new DefaultRateLimiter(admissions, keys, continuations, limit, own, nameOrLimit);
    }

    @Override
    public CompletableFuture<Decision> tryAcquireAsync(@Nullable Object key, long cost) {
        return handOver(admit(charges(key, cost, Duration.ZERO)).thenApply(verdict -> verdict));
    }

    @Override
    public CompletableFuture<Decision> acquireAsync(@Nullable Object key, long cost, Duration maxWait) {
        CompletableFuture<Verdict> verdict = admit(charges(key, cost, maxWait));
        return handOver(Futures.cancelling(verdict.thenApply(DefaultRateLimiter::orThrow), verdict));
    }

    @Override
    public CompletableFuture<Decision> peekAsync(@Nullable Object key) {
        return handOver(look(key).thenApply(verdict -> verdict));
    }

    @Override
    public CompletableFuture<Void> settleAsync(Decision decision, long finalCost) {
        return handOver(replaceCost(decision, finalCost));
    }

    @Override
    public CompletableFuture<Boolean> resetAsync(@Nullable Object key) {
        return handOver(forget(key));
    }

    private Verdict admitBlocking(List<Charge> charges) {
        if (charges.isEmpty()) {
            return new Verdict(limit.name());
        }
        Futures.requireBlockingThread(this);
        return admissions.admitBlocking(charges);
    }

    private CompletableFuture<Verdict> admit(List<Charge> charges) {
        return charges.isEmpty() ? completedFuture(new Verdict(limit.name())) : admissions.admit(charges);
    }

    private CompletableFuture<Verdict> look(@Nullable Object key) {
        List<Charge> charges = charges(key, 1, Duration.ZERO);
        return charges.isEmpty()
                ? completedFuture(new Verdict(limit.name()))
                : admissions.engine().peek(charges);
    }

    private CompletableFuture<Void> replaceCost(Decision decision, long finalCost) {
        Charge.requireCost(limit, finalCost);
        if (!(decision instanceof Verdict verdict)
                || verdict.rulings().stream().anyMatch(ruling -> ruling.charge().limit() != limit)) {
            throw new IllegalArgumentException("Only a decision of " + this + " can be settled with it");
        }
        List<Ruling> made = verdict.claimSettlement() ? verdict.rulings() : List.of();
        return CompletableFuture.allOf(made.stream()
                .map(ruling -> admissions.engine().settle(ruling, finalCost))
                .toArray(CompletableFuture<?>[]::new));
    }

    /** Tiers may count under other keys, and a reset clears them all. */
    private CompletableFuture<Boolean> forget(@Nullable Object key) {
        String encoded = EncodedKey.textOf(key, keys);
        if (!limit.isActive()) {
            return completedFuture(true);
        }
        Stream<LimitSpec> specs = own.isEmpty()
                ? Stream.concat(Stream.of(limit.tier(null), limit.tier(tier)), limit.policy().tiers().values().stream())
                : own.stream();
        return specs.map(spec -> limit.redisKey(segment(spec), encoded))
                .distinct()
                .map(admissions.engine()::reset)
                .reduce(completedFuture(true), (a, b) -> a.thenCombine(b, Boolean::logicalAnd));
    }

    private List<Charge> charges(@Nullable Object key, long cost, Duration maxWait) {
        Charge.requireCost(limit, cost);
        if (maxWait.isNegative()) {
            throw new IllegalArgumentException("maxWait cannot be negative, but is " + maxWait);
        }
        String encoded = EncodedKey.textOf(key, keys);
        if (!limit.isActive()) {
            return List.of();
        }
        long waitMicros =
                limit.policy().shadow() ? 0 : Math.min(TimeUnit.MICROSECONDS.convert(maxWait), LONGEST_WAIT_MICROS);
        List<Charge> charges = new ArrayList<>(Math.max(own.size(), 1));
        for (LimitSpec spec : own.isEmpty() ? List.of(limit.tier(tier)) : own) {
            if (!spec.isUnlimited()) {
                charges.add(new Charge(limit, spec, limit.redisKey(segment(spec), encoded), cost, waitMicros, true));
            }
        }
        return charges;
    }

    /** Several buckets of one name and algorithm differ by their periods. */
    String segment(LimitSpec spec) {
        boolean several = own.size() > 1
                && own.stream()
                                .filter(other -> !other.isUnlimited() && other.algorithm() == spec.algorithm())
                                .count()
                        > 1;
        return several && spec.isBucket()
                ? spec.keySegment() + ":" + spec.rate().period()
                : spec.keySegment();
    }

    private <T extends @Nullable Object> CompletableFuture<T> handOver(CompletableFuture<T> future) {
        return Futures.handOver(future, continuations::capture);
    }

    private static Decision orThrow(Verdict verdict) {
        if (!verdict.allowed()) {
            throw verdict.toException();
        }
        return verdict;
    }

    @Override
    public String toString() {
        return "RateLimiter '" + limit.name() + "'";
    }
}
