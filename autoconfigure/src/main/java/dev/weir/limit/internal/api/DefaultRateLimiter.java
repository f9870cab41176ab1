package dev.weir.limit.internal.api;

import dev.weir.internal.async.Futures;
import dev.weir.internal.async.Threads;
import dev.weir.internal.config.Durations;
import dev.weir.limit.Decision;
import dev.weir.limit.Limit;
import dev.weir.limit.RateLimiter;
import dev.weir.limit.internal.admission.CallServices;
import dev.weir.limit.internal.decision.CallDecision;
import dev.weir.limit.internal.decision.KeyedLimit;
import dev.weir.limit.internal.decision.PermitRequest;
import dev.weir.limit.internal.model.EncodedKey;
import dev.weir.limit.internal.model.LimitPolicy;
import dev.weir.limit.internal.model.NamedLimit;
import dev.weir.limit.internal.model.Overrides;
import dev.weir.limit.internal.rate.LimitSpec;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The injected API. Each step is a future, which a blocking method joins and its twin hands over to the caller's
 * executor.
 *
 * @param own the limits that code gave, or none to use the name's rate and tiers
 * @param tier a tier's name, a {@link Limit}, or null for the base rate
 */
record DefaultRateLimiter(
        CallServices services,

        NamedLimit limit,
        List<LimitSpec> own,
        @Nullable Object tier) implements RateLimiter {

    private static final long LONGEST_WAIT_MICROS = TimeUnit.MICROSECONDS.convert(Durations.LONGEST);

    @Override
    public Decision tryAcquire(@Nullable Object key, long cost) {
        return calls().admitBlocking(requests(key, cost, Duration.ZERO));
    }

    @Override
    public Decision acquire(@Nullable Object key, long cost, Duration maxWait) {
        return calls().admitBlocking(requests(key, cost, maxWait)).orThrow();
    }

    @Override
    public Decision peek(@Nullable Object key) {
        return blocking(() -> calls().peek(requests(key, 1, Duration.ZERO)));
    }

    @Override
    public void settle(Decision decision, long finalCost) {
        blocking(() -> calls().settle(decision, finalCost));
    }

    @Override
    public void release(Decision decision) {
        blocking(() -> calls().release(decision));
    }

    @Override
    public boolean reset(@Nullable Object key) {
        return blocking(() -> services.controls().reset(limit, encode(key), tiers()));
    }

    @Override
    public boolean block(@Nullable Object key, Duration duration) {
        return blocking(() -> blockAsync(key, duration));
    }

    @Override
    public boolean override(Limit given, Duration ttl) {
        return blocking(() -> overrideAsync(given, ttl));
    }

    @Override
    public boolean override(@Nullable Object key, Limit given, Duration ttl) {
        return blocking(() -> overrideAsync(key, given, ttl));
    }

    @Override
    public boolean removeOverride() {
        return blocking(this::removeOverrideAsync);
    }

    @Override
    public boolean removeOverride(@Nullable Object key) {
        return blocking(() -> removeOverrideAsync(key));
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
        return new DefaultRateLimiter(services, limit, own, nameOrLimit);
    }

    @Override
    public CompletableFuture<Decision> tryAcquireAsync(@Nullable Object key, long cost) {
        return calls().admit(requests(key, cost, Duration.ZERO), decision -> decision);
    }

    @Override
    public CompletableFuture<Decision> acquireAsync(@Nullable Object key, long cost, Duration maxWait) {
        return calls().admit(requests(key, cost, maxWait), CallDecision::orThrow);
    }

    @Override
    public CompletableFuture<Decision> peekAsync(@Nullable Object key) {
        return services.handOver(calls().peek(requests(key, 1, Duration.ZERO)).thenApply(decision -> decision));
    }

    @Override
    public CompletableFuture<Void> settleAsync(Decision decision, long finalCost) {
        return services.handOver(calls().settle(decision, finalCost));
    }

    @Override
    public CompletableFuture<Void> releaseAsync(Decision decision) {
        return services.handOver(calls().release(decision));
    }

    @Override
    public CompletableFuture<Boolean> resetAsync(@Nullable Object key) {
        return services.handOver(services.controls().reset(limit, encode(key), tiers()));
    }

    @Override
    public CompletableFuture<Boolean> blockAsync(@Nullable Object key, Duration duration) {
        return services.handOver(services.controls().block(limit, encode(key), tiers(), duration));
    }

    @Override
    public CompletableFuture<Boolean> overrideAsync(Limit given, Duration ttl) {
        return services.handOver(services.controls().override(limit, Overrides.EVERY_KEY, tiers(), given, ttl));
    }

    @Override
    public CompletableFuture<Boolean> overrideAsync(@Nullable Object key, Limit given, Duration ttl) {
        return services.handOver(
                services.controls().override(limit, EncodedKey.orNoKey(encode(key)), tiers(), given, ttl));
    }

    @Override
    public CompletableFuture<Boolean> removeOverrideAsync() {
        return services.handOver(services.controls().removeOverride(limit, Overrides.EVERY_KEY));
    }

    @Override
    public CompletableFuture<Boolean> removeOverrideAsync(@Nullable Object key) {
        return services.handOver(services.controls().removeOverride(limit, EncodedKey.orNoKey(encode(key))));
    }

    private DirectCalls calls() {
        return new DirectCalls(services, limit);
    }

    private List<PermitRequest> requests(@Nullable Object key, long cost, Duration maxWait) {
        PermitRequest.requireCost(limit, cost);
        if (maxWait.isNegative()) {
            throw new IllegalArgumentException("maxWait cannot be negative, but is " + maxWait);
        }
        String encoded = encode(key);
        if (!limit.isActive()) {
            return List.of();
        }
        LimitPolicy.Tier applying = own.isEmpty() ? limit.tier(tier) : null;
        KeyedLimit keyed = applying == null
                ? KeyedLimit.of(limit, key, encoded, null, own)
                : KeyedLimit.of(
                        limit, key, encoded, applying.name(), applying.terms().specs());
        List<PermitRequest> requests = new ArrayList<>(Math.max(own.size(), 1));
        if (keyed != null) {
            PermitRequest.addAll(
                    requests, keyed, cost, Math.min(TimeUnit.MICROSECONDS.convert(maxWait), LONGEST_WAIT_MICROS), true);
        }
        return requests;
    }

    /** Returns the budgets of each tier that a key may be on. */
    private List<List<LimitSpec>> tiers() {
        if (!own.isEmpty()) {
            return List.of(own);
        }
        if (!limit.isWeirEnabled()) {
            return List.of(); // Annotations have not been read.
        }
        return Stream.concat(Stream.of(limit.tier(null), limit.tier(tier)), limit.policy().tiers().values().stream())
                .map(each -> each.terms().specs())
                .toList();
    }

    private @Nullable String encode(@Nullable Object key) {
        return EncodedKey.textOf(key, services.keys());
    }

    private <T extends @Nullable Object> T blocking(Supplier<CompletableFuture<T>> step) {
        Threads.requireBlockingAllowed(this);
        return Futures.join(step.get());
    }

    @Override
    public String toString() {
        return limit.toString();
    }
}
