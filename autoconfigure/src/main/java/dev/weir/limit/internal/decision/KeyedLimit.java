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
 * @param configured the budgets that the settings or code give the key
 * @param specs the key's budgets, after any override
 * @param shadow whether it only counts what it would refuse
 */
public record KeyedLimit(
        NamedLimit limit,
        @Nullable Object key,
        @Nullable String encodedKey,
        @Nullable String tier,
        List<LimitSpec> configured,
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
            return new KeyedLimit(limit, key, encodedKey, tier, configured, overridden, false);
        }
        LimitPolicy policy = limit.policy();
        return policy.enabled()
                ? new KeyedLimit(limit, key, encodedKey, tier, configured, configured, policy.shadow())
                : null;
    }

    @SuppressWarnings("ReferenceEquality") // Only an override makes another list.
    public boolean isOverridden() {
        return specs != configured;
    }

    /**
     * Returns a budget's Redis key. Calls with no key have no hash tag, so a budget that an override adds for them takes
     * the configured one's whole key as its tag. It then shares that one's slot, and so its block.
     */
    public String budgetKey(LimitSpec spec) {
        boolean added = encodedKey == null
                && isOverridden()
                && configured.stream().noneMatch(own -> own.keySegment().equals(spec.keySegment()));
        return limit.redisKey(
                spec.keySegment(), added ? limit.redisKey(configured.get(0).keySegment(), null) : encodedKey);
    }

    /** Returns the Redis key of the block that goes with a budget, and lies in its slot. */
    public String blockKey(String budgetKey) {
        if (encodedKey != null) {
            return limit.redisKey("ban", encodedKey);
        }
        int tag = budgetKey.indexOf('{');
        return limit.redisKey("shared-ban", tag < 0 ? budgetKey : budgetKey.substring(tag + 1, budgetKey.length() - 1));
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
        return new KeyedLimit(limit, null, encodedKey, tier, configured, specs, shadow);
    }
}
