package dev.weir.limit.internal.decision;

import dev.weir.limit.internal.model.ClearBudgets;
import dev.weir.limit.internal.model.LimitPolicy;
import dev.weir.limit.internal.model.NamedLimit;
import dev.weir.limit.internal.model.Overrides;
import dev.weir.limit.internal.rate.Headroom;
import dev.weir.limit.internal.rate.LimitSpec;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * One limit as it applies to one key.
 *
 * @param key as the application gave it
 * @param encodedKey its Redis form, or null for the one budget of calls that have no key
 * @param clearKey that form before it was hashed, if it is {@link ClearBudgets a secret}
 * @param inClear whether this stands for the budgets under the clear key
 * @param tier the name of the configured tier that applies
 * @param configured the budgets that the settings or code give the key
 * @param specs the key's budgets, after any override and with the log of an outbound limit
 */
public record KeyedLimit(
        NamedLimit limit,
        @Nullable Object key,
        @Nullable String encodedKey,
        @Nullable String clearKey,
        boolean inClear,
        @Nullable String tier,
        List<LimitSpec> configured,
        List<LimitSpec> specs,
        boolean isOverridden,
        boolean shadow) {

    /** Applies the key's overrides, which beat every setting. Returns null if the limit is disabled and has none. */
    public static @Nullable KeyedLimit of(
            NamedLimit limit,
            @Nullable Object key,
            @Nullable String encodedKey,
            @Nullable String tier,
            List<LimitSpec> configured) {
        KeyedLimit keyed = under(limit.overrides(), limit, key, encodedKey, tier, configured);
        return keyed.isOverridden || limit.policy().enabled() ? keyed : null;
    }

    /** Returns the limit as it is while nothing overrides it. */
    public static KeyedLimit asConfigured(NamedLimit limit, @Nullable String encodedKey, List<LimitSpec> configured) {
        return under(null, limit, null, encodedKey, null, configured);
    }

    private static KeyedLimit under(
            @Nullable Overrides overrides,
            NamedLimit limit,
            @Nullable Object key,
            @Nullable String encodedKey,
            @Nullable String tier,
            List<LimitSpec> configured) {
        String stored = encodedKey == null ? null : limit.storedKey(encodedKey);
        String clear = Objects.equals(stored, encodedKey) ? null : encodedKey;
        List<LimitSpec> overridden = overrides == null ? null : overrides.apply(configured, stored, clear);
        List<LimitSpec> specs = overridden != null ? overridden : configured;
        LimitPolicy policy = limit.policy();
        return new KeyedLimit(
                limit,
                key,
                stored,
                clear,
                false,
                tier,
                configured,
                policy.outbound() ? Headroom.addTo(specs) : specs,
                overridden != null,
                overridden == null && policy.shadow());
    }

    /** Returns this under its clear key, or null if its key is no secret. */
    public @Nullable KeyedLimit underClearKey() {
        return clearKey == null
                ? null
                : new KeyedLimit(limit, key, encodedKey, clearKey, true, tier, configured, specs, isOverridden, shadow);
    }

    /**
     * Returns a budget's Redis key. Calls with no key have no hash tag. So a budget that an override or
     * {@code outbound} adds for them is tagged with the first configured budget's whole key. The two then share a slot
     * and a block.
     */
    @SuppressWarnings("ReferenceEquality") // Only an added budget or an override makes another list.
    public String budgetKey(LimitSpec spec) {
        boolean added = encodedKey == null
                && specs != configured
                && configured.stream().noneMatch(own -> own.keySegment().equals(spec.keySegment()));
        return limit.redisKey(
                spec.keySegment(), added ? limit.redisKey(configured.get(0).keySegment(), null) : hashTag());
    }

    /** Returns the Redis key of the block that goes with a budget, and lies in its slot. */
    public String blockKey(String budgetKey) {
        if (encodedKey != null) {
            return limit.redisKey("ban", hashTag());
        }
        int tag = budgetKey.indexOf('{');
        return limit.redisKey("shared-ban", tag < 0 ? budgetKey : budgetKey.substring(tag + 1, budgetKey.length() - 1));
    }

    /** Returns the Redis keys of the key's block. Calls with no key have one beside each of their budgets. */
    public List<String> blockKeys(List<String> budgetKeys) {
        return budgetKeys.stream().map(this::blockKey).distinct().toList();
    }

    /** Returns the key as it stands in Redis. */
    public @Nullable String hashTag() {
        return inClear ? clearKey : encodedKey;
    }

    /** Returns the budget by which an override refuses all of this key's calls by now, or null if none does. */
    public @Nullable LimitSpec shutByOverride() {
        Overrides overrides = limit.overrides();
        List<LimitSpec> now = overrides == null ? null : overrides.apply(configured, encodedKey, clearKey);
        return now == null
                ? null
                : now.stream().filter(LimitSpec::isShut).findFirst().orElse(null);
    }

    /** Returns this without the application's key object, which may be large, for keeping after the call. */
    public KeyedLimit withoutKeyObject() {
        return new KeyedLimit(
                limit, null, encodedKey, clearKey, inClear, tier, configured, specs, isOverridden, shadow);
    }
}
