package dev.weir.limit.internal.api;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.weir.internal.async.Continuations;
import dev.weir.internal.async.Futures;
import dev.weir.internal.async.Threads;
import dev.weir.internal.config.Durations;
import dev.weir.internal.key.KeyEncoder;
import dev.weir.limit.Decision;
import dev.weir.limit.Limit;
import dev.weir.limit.RateLimiter;
import dev.weir.limit.internal.admission.UnreleasedDecisions;
import dev.weir.limit.internal.decision.CallDecision;
import dev.weir.limit.internal.decision.KeyedLimit;
import dev.weir.limit.internal.decision.LimitResult;
import dev.weir.limit.internal.decision.PermitRequest;
import dev.weir.limit.internal.engine.Admissions;
import dev.weir.limit.internal.model.EncodedKey;
import dev.weir.limit.internal.model.LimitPolicy;
import dev.weir.limit.internal.model.NamedLimit;
import dev.weir.limit.internal.model.Overrides;
import dev.weir.limit.internal.rate.LimitSpec;
import dev.weir.limit.internal.registry.LimitControls;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The injected API over {@link Admissions} and {@link LimitControls}.
 *
 * @param own the limits that code gave, or none to use the name's rate and tiers
 */
record DefaultRateLimiter(
        Admissions admissions,
        LimitControls controls,
        KeyEncoder keys,
        Continuations continuations,
        UnreleasedDecisions unreleased,
        NamedLimit limit,
        List<LimitSpec> own,
        @Nullable Object tier)
        implements RateLimiter {

    private static final long LONGEST_WAIT_MICROS = TimeUnit.MICROSECONDS.convert(Durations.LONGEST);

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
        return blocking(() -> look(key));
    }

    @Override
    public void settle(Decision decision, long finalCost) {
        blocking(() -> replaceCost(decision, finalCost));
    }

    @Override
    public void release(Decision decision) {
        blocking(() -> end(decision));
    }

    @Override
    public boolean reset(@Nullable Object key) {
        return blocking(() -> controls.reset(limit, encode(key), tiers()));
    }

    @Override
    public boolean block(@Nullable Object key, Duration duration) {
        return blocking(() -> controls.block(limit, encode(key), tiers(), duration));
    }

    @Override
    public boolean override(Limit given, Duration ttl) {
        return blocking(() -> controls.override(limit, Overrides.EVERY_KEY, tiers(), given, ttl));
    }

    @Override
    public boolean override(@Nullable Object key, Limit given, Duration ttl) {
        return blocking(() -> controls.override(limit, EncodedKey.orNoKey(encode(key)), tiers(), given, ttl));
    }

    @Override
    public boolean removeOverride() {
        return blocking(() -> controls.removeOverride(limit, Overrides.EVERY_KEY));
    }

    @Override
    public boolean removeOverride(@Nullable Object key) {
        return blocking(() -> controls.removeOverride(limit, EncodedKey.orNoKey(encode(key))));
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
        return new DefaultRateLimiter(admissions, controls, keys, continuations, unreleased, limit, own, nameOrLimit);
    }

    @Override
    public CompletableFuture<Decision> tryAcquireAsync(@Nullable Object key, long cost) {
        return admit(requests(key, cost, Duration.ZERO), decision -> decision);
    }

    @Override
    public CompletableFuture<Decision> acquireAsync(@Nullable Object key, long cost, Duration maxWait) {
        return admit(requests(key, cost, maxWait), DefaultRateLimiter::orThrow);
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
    public CompletableFuture<Void> releaseAsync(Decision decision) {
        return handOver(end(decision));
    }

    @Override
    public CompletableFuture<Boolean> resetAsync(@Nullable Object key) {
        return handOver(controls.reset(limit, encode(key), tiers()));
    }

    @Override
    public CompletableFuture<Boolean> blockAsync(@Nullable Object key, Duration duration) {
        return handOver(controls.block(limit, encode(key), tiers(), duration));
    }

    @Override
    public CompletableFuture<Boolean> overrideAsync(Limit given, Duration ttl) {
        return handOver(controls.override(limit, Overrides.EVERY_KEY, tiers(), given, ttl));
    }

    @Override
    public CompletableFuture<Boolean> overrideAsync(@Nullable Object key, Limit given, Duration ttl) {
        return handOver(controls.override(limit, EncodedKey.orNoKey(encode(key)), tiers(), given, ttl));
    }

    @Override
    public CompletableFuture<Boolean> removeOverrideAsync() {
        return handOver(controls.removeOverride(limit, Overrides.EVERY_KEY));
    }

    @Override
    public CompletableFuture<Boolean> removeOverrideAsync(@Nullable Object key) {
        return handOver(controls.removeOverride(limit, EncodedKey.orNoKey(encode(key))));
    }

    /** A caller that gets no decision cannot release it, so then its permits are released here. */
    @SuppressWarnings("FutureReturnValueIgnored")
    private CallDecision admitBlocking(List<PermitRequest> requests) {
        if (requests.isEmpty()) {
            return new CallDecision(limit.name());
        }
        if (PermitRequest.anyNeedsStore(requests)) {
            Threads.requireBlockingAllowed(this);
        }
        try {
            CallDecision decision = admissions.admitBlocking(requests);
            return PermitRequest.anyHasPermit(requests) ? Futures.join(watch(decision)) : decision;
        } catch (RuntimeException ex) {
            admissions.release(requests);
            throw ex;
        }
    }

    /** As {@link #admitBlocking}. Cancelling the result ends a wait. */
    @SuppressWarnings("FutureReturnValueIgnored")
    private CompletableFuture<Decision> admit(List<PermitRequest> requests, Function<CallDecision, Decision> answer) {
        CompletableFuture<CallDecision> decided =
                requests.isEmpty() ? completedFuture(new CallDecision(limit.name())) : admissions.admit(requests);
        CompletableFuture<CallDecision> watched =
                PermitRequest.anyHasPermit(requests) ? decided.thenCompose(this::watch) : decided;
        CompletableFuture<Decision> answered = handOver(Futures.cancelling(watched.thenApply(answer), decided));
        if (PermitRequest.anyHasPermit(requests)) {
            answered.whenComplete((decision, failure) -> {
                if (failure != null) {
                    admissions.release(requests);
                }
            });
        }
        return answered;
    }

    /** Sees to it that a decision's permits do not outlive its call, even if it is never released. */
    private CompletableFuture<CallDecision> watch(CallDecision decision) {
        if (unreleased.areNeverReleased(limit)) {
            return admissions.release(decision.requests()).thenApply(released -> decision);
        }
        unreleased.watch(limit, decision);
        return completedFuture(decision);
    }

    private CompletableFuture<CallDecision> look(@Nullable Object key) {
        List<PermitRequest> requests = requests(key, 1, Duration.ZERO);
        return requests.isEmpty() ? completedFuture(new CallDecision(limit.name())) : admissions.peek(requests);
    }

    private CompletableFuture<Void> replaceCost(Decision decision, long finalCost) {
        PermitRequest.requireCost(limit, finalCost);
        CallDecision made = ownDecision(decision, "settled");
        List<LimitResult> charged = made.claimSettlement() ? made.results() : List.of();
        return Futures.all(charged.stream()
                .map(result -> admissions.settle(result, finalCost))
                .toList());
    }

    private CompletableFuture<Void> end(Decision decision) {
        List<PermitRequest> requests = ownDecision(decision, "released").requests();
        unreleased.noteRelease(limit);
        return Futures.all(PermitRequest.anyHasPermit(requests) ? List.of(admissions.release(requests)) : List.of());
    }

    private CallDecision ownDecision(Decision decision, String use) {
        if (!(decision instanceof CallDecision made)
                || made.results().stream().anyMatch(result -> result.request().limit() != limit)) {
            throw new IllegalArgumentException("Only a decision of " + this + " can be " + use + " with it");
        }
        return made;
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
        return EncodedKey.textOf(key, keys);
    }

    private <T extends @Nullable Object> T blocking(Supplier<CompletableFuture<T>> step) {
        Threads.requireBlockingAllowed(this);
        return Futures.join(step.get());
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
