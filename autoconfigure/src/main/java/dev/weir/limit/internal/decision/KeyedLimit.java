package dev.weir.limit.internal.decision;

import dev.weir.limit.internal.model.LimitPolicy;
import dev.weir.limit.internal.model.NamedLimit;
import dev.weir.limit.internal.model.Overrides;
import dev.weir.limit.internal.rate.LimitSpec;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One limit as it applies to one key.
 *
 * @param key as the application gave it
 * @param encodedKey its Redis form, or null for the one budget of calls that have no key
 * @param tier the name of the configured tier that applies
 * @param specs the key's budgets, after any override
 * @param shadow whether it only counts what it would refuse
 */
public record KeyedLimit(
        NamedLimit limit,
        @Nullable Object key,
        @Nullable String encodedKey,
        @Nullable String tier,
        List<LimitSpec> specs,
        boolean shadow) {

    /** Applies the key's overrides, which beat every setting. Returns null if the limit is disabled and has none. */
    public static @Nullable KeyedLimit of(
            NamedLimit limit,
            @Nullable Object key,
            @Nullable String encodedKey,
            @Nullable String tier,
            List<LimitSpec> configured) {
        Overrides overrides = limit.overrides();
        List<LimitSpec> overridden = overrides == null ? null : overrides.apply(configured, encodedKey);
        if (overridden != null) {
            return new KeyedLimit(limit, key, encodedKey, tier, overridden, false);
        }
        LimitPolicy policy = limit.policy();
        return policy.enabled() ? new KeyedLimit(limit, key, encodedKey, tier, configured, policy.shadow()) : null;
    }

    public String budgetKey(LimitSpec spec) {
        return limit.redisKey(spec.keySegment(), encodedKey);
    }

    /** Returns the Redis key of this key's block. Without a caller's key as hash tag, it takes the budget's, to share its slot. */
    public String blockKey(String budgetKey) {
        return encodedKey != null ? limit.redisKey("ban", encodedKey) : limit.redisKey("shared-ban", budgetKey);
    }

    /** Returns the budget by which an override refuses all of this key's calls by now, or null if none does. */
    public @Nullable LimitSpec shutByOverride() {
        Overrides overrides = limit.overrides();
        List<LimitSpec> now = overrides == null ? null : overrides.apply(specs, encodedKey);
        return now == null
                ? null
                : now.stream().filter(LimitSpec::isShut).findFirst().orElse(null);
    }

    /** Returns this without the application's key object, which may be large, for keeping after the call. */
    public KeyedLimit withoutKeyObject() {
        return new KeyedLimit(limit, null, encodedKey, tier, specs, shadow);
    }
}
