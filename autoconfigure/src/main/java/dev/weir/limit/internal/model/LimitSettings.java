package dev.weir.limit.internal.model;

import dev.weir.limit.Algorithm;
import dev.weir.limit.OnRedisFailure;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One limit's properties. Null means unset.
 *
 * @param rate Permits per period, such as 100/1m, 0.5/s, 1000 per day, or unlimited.
 * @param capacity Size of a bucket, which is the largest burst. Defaults to the rate's count.
 * @param algorithm How to count. Defaults to token-bucket, or fixed-window for a period of a day or more.
 * @param key Expression that tells budgets apart, such as caller.ip. By default all callers share one.
 * @param cost Expression for the permits that a call takes. Defaults to 1.
 * @param condition Expression that says whether the limit applies to a call.
 * @param tier Expression that gives the name of a tier, or a Limit.
 * @param maxWait How long a call may wait for its permits. By default it does not wait.
 * @param finalCost Expression over #result and #error that replaces the cost after the call.
 * @param outbound Whether the limit guards someone else's API, so that a refusal is a 503 with no limit headers.
 * @param fallbackMethod Method of the same bean to call in place of throwing on a refusal.
 * @param onRedisFailure What to do while Redis cannot be reached. Defaults to local.
 * @param tiers Rate and capacity of each tier, by name.
 * @param zone Time zone whose calendar a fixed window of days, weeks or months follows. Defaults to UTC.
 * @param paths Path patterns to apply the limit to, with no annotation.
 * @param methods HTTP methods that the paths apply to. Defaults to all.
 * @param shadow Whether to count what would be refused, and refuse nothing.
 * @param enabled Whether the limit applies at all. Defaults to true.
 */
public record LimitSettings(
        @Nullable String rate,
        @Nullable Long capacity,
        @Nullable Algorithm algorithm,
        @Nullable String key,
        @Nullable String cost,
        @Nullable String condition,
        @Nullable String tier,
        @Nullable Duration maxWait,
        @Nullable String finalCost,
        @Nullable Boolean outbound,
        @Nullable String fallbackMethod,
        @Nullable OnRedisFailure onRedisFailure,
        @Nullable Map<String, Tier> tiers,
        @Nullable String zone,
        @Nullable List<String> paths,
        @Nullable List<String> methods,
        @Nullable Boolean shadow,
        @Nullable Boolean enabled) {

    public static final LimitSettings UNSET = new LimitSettings(
            null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null);

    /**
     * One tier's properties.
     *
     * @param rate Permits per period, or unlimited.
     * @param capacity Size of the bucket. Defaults to the rate's count.
     */
    public record Tier(@Nullable String rate, @Nullable Long capacity) {}

    /** Returns these settings, with {@code weaker} filling in what is unset. */
    public LimitSettings over(LimitSettings weaker) {
        return new LimitSettings(
                first(rate, weaker.rate),
                first(capacity, weaker.capacity),
                first(algorithm, weaker.algorithm),
                first(key, weaker.key),
                first(cost, weaker.cost),
                first(condition, weaker.condition),
                first(tier, weaker.tier),
                first(maxWait, weaker.maxWait),
                first(finalCost, weaker.finalCost),
                first(outbound, weaker.outbound),
                first(fallbackMethod, weaker.fallbackMethod),
                first(onRedisFailure, weaker.onRedisFailure),
                first(tiers, weaker.tiers),
                first(zone, weaker.zone),
                first(paths, weaker.paths),
                first(methods, weaker.methods),
                first(shadow, weaker.shadow),
                first(enabled, weaker.enabled));
    }

    private static <T> @Nullable T first(@Nullable T stronger, @Nullable T weaker) {
        return stronger != null ? stronger : weaker;
    }
}
