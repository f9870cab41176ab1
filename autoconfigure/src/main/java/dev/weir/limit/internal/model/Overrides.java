package dev.weir.limit.internal.model;

import dev.weir.limit.internal.rate.LimitSpec;
import dev.weir.limit.internal.rate.LimitTerms;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What has been changed about one limit at run time, as this node last heard. Times are {@link LimitClock#local}.
 *
 * @param byKey by encoded key, by {@link EncodedKey#NO_KEY}, or by {@link #EVERY_KEY}
 * @param blocksUntil until when a key may be blocked by hand, so that calls must look for a block
 */
public record Overrides(Map<String, Expiring> byKey, long blocksUntil, LimitClock clock) {

    /** Stands for the whole limit. No encoded key has a star. */
    public static final String EVERY_KEY = "*";

    /** One override. */
    public record Expiring(LimitTerms terms, long expires) {}

    /**
     * Returns a key's budgets under the limit's override and then its own, or null if it has neither.
     *
     * @param clearKey see {@link ClearBudgets}
     */
    public @Nullable List<LimitSpec> apply(
            List<LimitSpec> configured, @Nullable String encodedKey, @Nullable String clearKey) {
        List<LimitSpec> forAll = apply(byKey.get(EVERY_KEY), configured);
        Expiring ofKey =
                byKey.getOrDefault(EncodedKey.orNoKey(encodedKey), clearKey == null ? null : byKey.get(clearKey));
        List<LimitSpec> own = apply(ofKey, forAll != null ? forAll : configured);
        return own != null ? own : forAll;
    }

    private @Nullable List<LimitSpec> apply(@Nullable Expiring override, List<LimitSpec> specs) {
        if (override == null || timeLeft(override) <= 0) {
            return null;
        }
        try {
            return override.terms.inPlaceOf(specs);
        } catch (IllegalArgumentException ex) {
            // It was checked against the configured tiers, but code can give a tier with another algorithm.
            return override.terms.withOwnAlgorithm().inPlaceOf(specs);
        }
    }

    public boolean coversEveryKey() {
        Expiring override = byKey.get(EVERY_KEY);
        return override != null && timeLeft(override) > 0;
    }

    public long timeLeft(Expiring override) {
        return override.expires - clock.local();
    }

    /** Returns whether all nodes look for blocks for longer than this from now. */
    public boolean expectsBlocksFor(long micros) {
        return clock.local() + micros < blocksUntil;
    }
}
