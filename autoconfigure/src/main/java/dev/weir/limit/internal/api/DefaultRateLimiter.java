package dev.weir.limit.internal.api;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.weir.internal.async.Continuations;
import dev.weir.internal.async.Futures;
import dev.weir.internal.async.Threads;
import dev.weir.internal.key.KeyEncoder;
import dev.weir.limit.Decision;
import dev.weir.limit.Limit;
import dev.weir.limit.RateLimiter;
import dev.weir.limit.internal.decision.CallDecision;
import dev.weir.limit.internal.decision.LimitResult;
import dev.weir.limit.internal.decision.PermitRequest;
import dev.weir.limit.internal.engine.Admissions;
import dev.weir.limit.internal.engine.LimitEngine;
import dev.weir.limit.internal.model.EncodedKey;
import dev.weir.limit.internal.model.LimitSpec;
import dev.weir.limit.internal.model.NamedLimit;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The injected API over {@link Admissions}.
 *
 * @param own the limits that code gave, or none to use the name's rate and tiers
 */
record DefaultRateLimiter(
        Admissions admissions,
        Supplier<LimitEngine> engine,
        KeyEncoder keys,
        Continuations continuations,
        NamedLimit limit,
        List<LimitSpec> own,
        @Nullable Object tier)
        implements RateLimiter {

    private static final long LONGEST_WAIT_MICROS = TimeUnit.DAYS.toMicros(3650);

    @Override
    public Decision tryAcquire(@Nullable Object key, long cost) {
        return admitBlocking(requests(key, cost, Duration.ZERO));
    }

    @Override
    public Decision acquire(@Nullable Object key, long cost, Duration maxWait) {
        return orThrow(admitBlocking(requests(key, cost, maxWait)));
    }

    @Override
    public Decision peek(@Nullable Object key) {
        Threads.requireBlockingAllowed(this);
        return Futures.join(look(key));
    }

    @Override
    public void settle(Decision decision, long finalCost) {
        Threads.requireBlockingAllowed(this);
        Futures.join(replaceCost(decision, finalCost));
    }

    @Override
    public boolean reset(@Nullable Object key) {
        Threads.requireBlockingAllowed(this);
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
        return new DefaultRateLimiter(admissions, engine, keys, continuations, limit, own, nameOrLimit);
    }

    @Override
    public CompletableFuture<Decision> tryAcquireAsync(@Nullable Object key, long cost) {
        return handOver(admit(requests(key, cost, Duration.ZERO)).thenApply(decision -> decision));
    }

    @Override
    public CompletableFuture<Decision> acquireAsync(@Nullable Object key, long cost, Duration maxWait) {
        CompletableFuture<CallDecision> decision = admit(requests(key, cost, maxWait));
        return handOver(Futures.cancelling(decision.thenApply(DefaultRateLimiter::orThrow), decision));
    }

    @Override
    public CompletableFuture<Decision> peekAsync(@Nullable Object key) {
        return handOver(look(key).thenApply(decision -> decision));
    }

    @Override
    public CompletableFuture<Void> settleAsync(Decision decision, long finalCost) {
        return handOver(replaceCost(decision, finalCost));
    }

    @Override
    public CompletableFuture<Boolean> resetAsync(@Nullable Object key) {
        return handOver(forget(key));
    }

    private CallDecision admitBlocking(List<PermitRequest> requests) {
        if (requests.isEmpty()) {
            return new CallDecision(limit.name());
        }
        Threads.requireBlockingAllowed(this);
        return admissions.admitBlocking(requests);
    }

    private CompletableFuture<CallDecision> admit(List<PermitRequest> requests) {
        return requests.isEmpty() ? completedFuture(new CallDecision(limit.name())) : admissions.admit(requests);
    }

    private CompletableFuture<CallDecision> look(@Nullable Object key) {
        List<PermitRequest> requests = requests(key, 1, Duration.ZERO);
        return requests.isEmpty()
                ? completedFuture(new CallDecision(limit.name()))
                : engine.get().peek(requests);
    }

    private CompletableFuture<Void> replaceCost(Decision decision, long finalCost) {
        PermitRequest.requireCost(limit, finalCost);
        if (!(decision instanceof CallDecision made)
                || made.results().stream().anyMatch(result -> result.request().limit() != limit)) {
            throw new IllegalArgumentException("Only a decision of " + this + " can be settled with it");
        }
        List<LimitResult> charged = made.claimSettlement() ? made.results() : List.of();
        return Futures.all(charged.stream()
                .map(result -> engine.get().settle(result, finalCost))
                .toList());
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
                .map(engine.get()::reset)
                .reduce(completedFuture(true), (a, b) -> a.thenCombine(b, Boolean::logicalAnd));
    }

    private List<PermitRequest> requests(@Nullable Object key, long cost, Duration maxWait) {
        PermitRequest.requireCost(limit, cost);
        if (maxWait.isNegative()) {
            throw new IllegalArgumentException("maxWait cannot be negative, but is " + maxWait);
        }
        String encoded = EncodedKey.textOf(key, keys);
        if (!limit.isActive()) {
            return List.of();
        }
        long waitMicros =
                limit.policy().shadow() ? 0 : Math.min(TimeUnit.MICROSECONDS.convert(maxWait), LONGEST_WAIT_MICROS);
        List<PermitRequest> requests = new ArrayList<>(Math.max(own.size(), 1));
        for (LimitSpec spec : own.isEmpty() ? List.of(limit.tier(tier)) : own) {
            if (!spec.isUnlimited()) {
                requests.add(
                        new PermitRequest(limit, spec, limit.redisKey(segment(spec), encoded), cost, waitMicros, true));
            }
        }
        return requests;
    }

    /** Adds the period to a bucket's Redis key where two buckets would otherwise share one. */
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

    private static Decision orThrow(CallDecision decision) {
        if (!decision.allowed()) {
            throw decision.toException();
        }
        return decision;
    }

    @Override
    public String toString() {
        return "RateLimiter '" + limit.name() + "'";
    }
}
