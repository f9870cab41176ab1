package dev.weir.limit.internal.model;

import dev.weir.internal.config.Names;
import dev.weir.internal.config.Problems;
import dev.weir.internal.config.Settings;
import dev.weir.limit.Algorithm;
import dev.weir.limit.OnRedisFailure;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One limit's properties. Null means unset.
 *
 * @param rate Permits per period, such as 100/1m, 0.5/s, 1000 per day, or unlimited.
 * @param capacity Size of a bucket, which is the largest burst. Defaults to the rate's count.
 * @param algorithm How to count. Defaults to token-bucket, or fixed-window for a period of a day or more.
 * @param concurrent The most calls that may be in progress for a key on all nodes, or unlimited.
 * @param key Expression that tells budgets apart, such as caller.ip. By default all callers share one.
 * @param cost Expression for the permits that a call takes. Defaults to 1.
 * @param condition Expression that says whether the limit applies to a call.
 * @param tier Expression that gives the name of a tier, or a Limit.
 * @param maxWait How long a call may wait for its permits. By default only a message listener waits.
 * @param finalCost Expression over #result and #error, or with paths, routes or urls over #status, that replaces the
 *     cost after the call.
 * @param itemCost Expression over #item whose sum over a stream's elements replaces the cost.
 * @param outbound Whether the limit guards someone else's API, so that it is never exceeded, and a refusal is a 503
 *     with no limit headers.
 * @param fallbackMethod Method of the same bean to call in place of throwing on a refusal.
 * @param onRedisFailure What to do while Redis cannot be reached. Defaults to local.
 * @param tiers Rate, capacity and concurrent calls of each tier, by name.
 * @param ban When repeated refusals block a key.
 * @param prefetch For a busy key of a token bucket, how far ahead a node takes permits from Redis, up to 1s. Off by
 *     default. Other nodes see a block or a reset that much later.
 * @param zone Time zone whose calendar a fixed window of days, weeks, months or years follows. Defaults to UTC.
 * @param paths Path patterns to apply the limit to, with no annotation.
 * @param routes Ids of the Spring Cloud Gateway routes to apply the limit to.
 * @param urls Patterns of the outgoing requests to apply the limit to, such as https://api.vendor.example/**. It
 *     implies outbound.
 * @param excludePaths Path patterns that are left out of the paths, routes or urls.
 * @param methods HTTP methods that the paths, routes or urls apply to. Defaults to all.
 * @param stage Which side of Spring Security the paths are checked on. Defaults to before-security, unless the limit
 *     uses who signed in.
 * @param shadow Whether to count what would be refused, and refuse nothing.
 * @param enabled Whether the limit applies at all. Defaults to true.
 */
public record LimitSettings(
        @Nullable String rate,
        @Nullable Long capacity,
        @Nullable Algorithm algorithm,
        @Nullable String concurrent,
        @Nullable String key,
        @Nullable String cost,
        @Nullable String condition,
        @Nullable String tier,
        @Nullable Duration maxWait,
        @Nullable String finalCost,
        @Nullable String itemCost,
        @Nullable Boolean outbound,
        @Nullable String fallbackMethod,
        @Nullable OnRedisFailure onRedisFailure,
        @Nullable Map<String, Tier> tiers,
        @Nullable BanSettings ban,
        @Nullable Duration prefetch,
        @Nullable String zone,
        @Nullable List<String> paths,
        @Nullable List<String> routes,
        @Nullable List<String> urls,
        @Nullable List<String> excludePaths,
        @Nullable List<String> methods,
        @Nullable SecurityStage stage,
        @Nullable Boolean shadow,
        @Nullable Boolean enabled) {

    public static final LimitSettings UNSET = Settings.of(LimitSettings.class, Map.of());

    /** The settings that are built into an annotated method's plan at start-up. */
    private static final List<String> IN_PLANS =
            List.of("key", "cost", "condition", "tier", "maxWait", "finalCost", "itemCost", "fallbackMethod");

    /**
     * One tier's properties.
     *
     * @param rate Permits per period, or unlimited.
     * @param capacity Size of the bucket. Defaults to the rate's count.
     * @param concurrent The most calls in progress for a key, or unlimited. Defaults to the limit's own.
     */
    public record Tier(
            @Nullable String rate,
            @Nullable Long capacity,
            @Nullable String concurrent) {}

    /**
     * A ban's properties.
     *
     * @param after Refusals per period, such as 3/1h, that a key may have. One more blocks it.
     * @param duration How long the key is then blocked.
     */
    public record BanSettings(
            @Nullable String after, @Nullable Duration duration) {}

    /** Where a path rule runs. */
    public enum SecurityStage {
        BEFORE_SECURITY,
        AFTER_SECURITY
    }

    /** Returns the given settings, except those that a method has in its plan. A change to one of those is noted. */
    public LimitSettings refreshed(LimitSettings given, String where, Problems problems) {
        Map<String, Object> old = Settings.asMap(this);
        Map<String, Object> values = Settings.asMap(given);
        for (String name : IN_PLANS) {
            if (!Objects.equals(old.get(name), values.get(name))) {
                problems.add(where + "." + Names.kebab(name), "a change needs a restart, as annotations use it");
            }
            values.compute(name, (same, changed) -> old.get(name));
        }
        return Settings.of(LimitSettings.class, values);
    }

    public LimitSettings selectingNothing() {
        Map<String, Object> values = Settings.asMap(this);
        values.keySet().removeAll(Set.of("paths", "routes", "urls", "excludePaths", "methods", "stage"));
        return Settings.of(LimitSettings.class, values);
    }

    /** Returns whether the limit applies to HTTP requests by itself, with no annotation. */
    public boolean selectsRequests() {
        return paths != null || routes != null || urls != null;
    }

    /** Returns whether anything is set that describes paths, other than the paths themselves. */
    public boolean refinesPaths() {
        return excludePaths != null || methods != null || stage != null;
    }
}
