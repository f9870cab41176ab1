package dev.weir.limit.internal.store;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.weir.limit.OnRedisFailure;
import dev.weir.limit.internal.decision.LimitResult;
import dev.weir.limit.internal.decision.PermitRequest;
import java.time.Clock;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.LongSupplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Decides limits in memory during an outage, by each limit's failure policy. For {@code LOCAL} it keeps a bucket per
 * key. The buckets outlast an outage, so that a Redis which comes and goes does not hand out a fresh burst each time.
 */
public final class LocalBudgets {
    private static final int MAX_KEYS = 100_000;
    private static final long RETRY_AFTER_OVERLOAD_MICROS = 1_000_000;

    private final Cache<String, LocalBucket.Charges> charges =
            Caffeine.newBuilder().maximumSize(MAX_KEYS).executor(Runnable::run).build();
    private final LongSupplier clock;
    private final LastKnown known;

    public LocalBudgets(@Nullable Clock testClock) {
        this.clock =
                testClock != null ? () -> RedisBudgets.micros(testClock.instant()) : () -> System.nanoTime() / 1000;
        this.known = new LastKnown(clock);
    }

    /** Takes note of an answer of Redis's. */
    public void learn(LimitResult answer) {
        if (policy(answer.request()) == OnRedisFailure.LOCAL) {
            known.learn(answer);
        }
    }

    /** With {@code take}, it makes all the charges or none. */
    public List<LimitResult> decide(List<PermitRequest> requests, boolean take) {
        return decide(requests, take, LocalBudgets::policy, false);
    }

    /** As {@link #decide}, but {@code LOCAL} refuses: a flood of calls must not be a way round a limit. */
    public List<LimitResult> decideInOverload(List<PermitRequest> requests) {
        return decide(requests, false, LocalBudgets::policy, true);
    }

    synchronized List<LimitResult> decide(
            List<PermitRequest> requests,
            boolean take,
            Function<PermitRequest, OnRedisFailure> policy,
            boolean overload) {
        long now = clock.getAsLong();
        List<LimitResult> results = new ArrayList<>(requests.size());
        for (PermitRequest request : requests) {
            results.add(
                    switch (policy.apply(request)) {
                        case LOCAL ->
                            overload
                                    ? bucket(request, now).refuse(RETRY_AFTER_OVERLOAD_MICROS)
                                    : bucket(request, now).judge();
                        case ALLOW -> LimitResult.allowing(request);
                        case DENY -> LimitResult.denying(request);
                    });
        }
        if (take && results.stream().noneMatch(LimitResult::refuses)) {

            results.replaceAll(result -> result.source() == LimitResult.Source.LOCAL && result.fits()
                    ? charge(result.request(), result.delay(), now)
                    : result);
        }
        return results;
    }

    /** Adds to a charge that was made here or, with a negative change, refunds part of it. */
    public synchronized void settle(LimitResult charged, long change) {
        LocalBucket bucket = bucket(charged.request(), clock.getAsLong());
        if (change > 0) {
            bucket.add(change);
        } else {
            bucket.refund(-change, Objects.requireNonNull(charged.receipt()).duplicate());
        }
        charges.put(charged.request().key(), bucket.charges());
    }

    public void reset(String key) {
        charges.invalidate(key);
        known.forget(key);
    }

    Stream<String> keys() {
        return charges.asMap().keySet().stream();
    }

    public void resetAll() {
        charges.invalidateAll();
        known.forgetAll();
    }

    private LimitResult charge(PermitRequest request, long delay, long now) {
        LocalBucket bucket = bucket(request, now);
        LimitResult charged = bucket.charge(delay);
        charges.put(request.key(), bucket.charges());
        return charged;
    }

    private LocalBucket bucket(PermitRequest request, long now) {
        return new LocalBucket(request, known.of(request.key(), now), charges.getIfPresent(request.key()), now);
    }

    private static OnRedisFailure policy(PermitRequest request) {
        return request.limit().policy().onRedisFailure();
    }
}
