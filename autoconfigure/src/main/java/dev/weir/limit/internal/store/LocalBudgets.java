package dev.weir.limit.internal.store;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.weir.limit.Algorithm;
import dev.weir.limit.OnRedisFailure;
import dev.weir.limit.internal.decision.LimitResult;
import dev.weir.limit.internal.decision.PermitRequest;
import dev.weir.limit.internal.model.LimitSpec;
import java.time.Clock;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Decides limits in memory during an outage, by each limit's failure policy. For {@code LOCAL} it keeps a bucket per
 * key. The buckets outlast an outage, so that a Redis which comes and goes does not hand out a fresh burst each time.
 */
public final class LocalBudgets {

    private static final int MAX_KEYS = 100_000;

    private record Bucket(double level, long micros) {}

    private final Cache<String, Bucket> buckets =
            Caffeine.newBuilder().maximumSize(MAX_KEYS).executor(Runnable::run).build();
    private final @Nullable Clock testClock;

    public LocalBudgets(@Nullable Clock testClock) {
        this.testClock = testClock;
    }

    /** With {@code take}, it makes all the charges or none. */
    public List<LimitResult> decide(List<PermitRequest> requests, boolean take) {
        return decide(requests, take, request -> request.limit().policy().onRedisFailure());
    }

    synchronized List<LimitResult> decide(
            List<PermitRequest> requests, boolean take, Function<PermitRequest, OnRedisFailure> policy) {
        long now = now();
        List<LimitResult> results = new ArrayList<>(requests.size());
        for (PermitRequest request : requests) {
            results.add(
                    switch (policy.apply(request)) {
                        case LOCAL -> judge(request, level(request, now));
                        case ALLOW -> LimitResult.allowing(request);
                        case DENY -> LimitResult.denying(request);
                    });
        }
        if (take && results.stream().noneMatch(LimitResult::refuses)) {
            results.replaceAll(result -> result.source() == LimitResult.Source.LOCAL && result.fits()
                    ? describe(
                            result.request(),
                            0,
                            result.delay(),
                            add(result.request(), result.request().cost(), now))
                    : result);
        }
        return results;
    }

    public synchronized void settle(PermitRequest request, long change) {
        add(request, change, now());
    }

    public void reset(String key) {
        buckets.invalidate(key);
    }

    Stream<String> keys() {
        return buckets.asMap().keySet().stream();
    }

    public void resetAll() {
        buckets.invalidateAll();
    }

    private static LimitResult judge(PermitRequest request, double level) {
        LimitSpec spec = request.spec();
        if (request.cost() > spec.size()) {
            return describe(request, LimitResult.NEVER, 0, level);
        }
        long overflow = spec.microsFor(Math.max(level + request.cost() - spec.size(), 0));
        boolean paced = spec.algorithm() == Algorithm.LEAKY_BUCKET && request.maxWaitMicros() > 0;
        long delay = paced ? spec.microsFor(level) : overflow;
        return describe(request, Math.max(paced ? overflow : 0, delay - request.maxWaitMicros()), delay, level);
    }

    private static LimitResult describe(PermitRequest request, long retry, long delay, double level) {
        LimitSpec spec = request.spec();
        long remaining = Math.max(spec.size() - (long) Math.ceil(level), 0);
        long untilMore = spec.microsFor(Math.min(level + remaining + 1 - spec.size(), level));
        return new LimitResult(
                request, LimitResult.Source.LOCAL, retry, delay, remaining, spec.microsFor(level), untilMore, null);
    }

    private double add(PermitRequest request, long permits, long now) {
        double level = Math.max(level(request, now) + permits, 0);
        buckets.put(request.key(), new Bucket(level, now));
        return level;
    }

    private double level(PermitRequest request, long now) {
        Bucket bucket = buckets.getIfPresent(request.key());
        if (bucket == null) {
            return 0;
        }
        double elapsed = (double) Math.max(now - bucket.micros(), 0);
        return Math.max(
                bucket.level()
                        - elapsed * request.spec().count() / request.spec().periodMicros(),
                0);
    }

    private long now() {
        return testClock != null ? RedisBudgets.micros(testClock.instant()) : System.nanoTime() / 1000;
    }
}
