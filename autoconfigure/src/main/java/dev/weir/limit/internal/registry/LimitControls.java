package dev.weir.limit.internal.registry;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.weir.internal.async.Futures;
import dev.weir.internal.config.Durations;
import dev.weir.internal.stats.Change;
import dev.weir.internal.stats.ChangeLog;
import dev.weir.limit.Limit;
import dev.weir.limit.internal.decision.KeyedLimit;
import dev.weir.limit.internal.engine.LimitEngine;
import dev.weir.limit.internal.model.NamedLimit;
import dev.weir.limit.internal.model.Overrides;
import dev.weir.limit.internal.override.LiveOverrides;
import dev.weir.limit.internal.rate.LimitSpec;
import dev.weir.limit.internal.rate.LimitTerms;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What code and operators change about a limit at run time: resets, blocks and overrides. Each gives whether Redis
 * confirmed it.
 */
public record LimitControls(LimitEngine engine, LiveOverrides overrides, ChangeLog changes) {

    private static final Duration LONGEST_OVERRIDE = Duration.ofDays(366);
    private static final int RESETS_AT_ONCE = 256;

    /** Takes the budgets of each tier that the key may be on. A reset clears them all. */
    public CompletableFuture<Boolean> reset(
            NamedLimit limit, @Nullable String encodedKey, List<List<LimitSpec>> tiers) {
        if (!limit.isActive()) {
            return completedFuture(true);
        }
        List<KeyedLimit> keys = onEachTier(limit, encodedKey, tiers);
        List<KeyedLimit> inClear = keys.stream()
                .map(KeyedLimit::underClearKey)
                .filter(Objects::nonNull)
                .toList();
        return logged(
                Change.Action.RESET,
                limit,
                encodedKey,
                "",
                inClear.isEmpty() ? reset(keys) : both(reset(keys), reset(inClear)));
    }

    private CompletableFuture<Boolean> reset(List<KeyedLimit> keys) {
        List<String> all = budgetKeys(keys, spec -> true);
        return budgetKeys(keys, spec -> !spec.isConcurrent()).stream()
                .map(engine::reset)
                .reduce(engine.change(store -> store.unblock(keys.get(0), all), all), LimitControls::both);
    }

    /** Deletes the Redis keys that a scan gives, and all overrides. It blocks, and throws if Redis is not reached. */
    public void resetAll(Supplier<Stream<String>> scan) {
        try (Stream<String> found = scan.get()) {
            for (Iterator<String> each = found.iterator(); each.hasNext(); ) {
                List<CompletableFuture<Boolean>> resets = new ArrayList<>();
                while (each.hasNext() && resets.size() < RESETS_AT_ONCE) {
                    resets.add(engine.reset(each.next()));
                }
                resets.forEach(LimitControls::requireReached);
            }
            Change.What what =
                    new Change.What(Change.Action.RESET, Change.Target.LIMIT, Change.What.ALL, Change.What.ALL, "");
            requireReached(changes.addByCode(what, overrides.clear(), Change.Outcome::of));
        } finally {
            engine.forgetLocalState();
        }
    }

    public CompletableFuture<Boolean> block(
            NamedLimit limit, @Nullable String encodedKey, List<List<LimitSpec>> tiers, Duration duration) {
        CompletableFuture<Boolean> blocked = pause(limit, encodedKey, tiers, duration);
        return !limit.isActive() || duration.isZero()
                ? blocked
                : logged(Change.Action.BLOCK, limit, encodedKey, "for " + Durations.format(duration), blocked);
    }

    /** Blocks a key without an entry in the log of changes, as when a vendor has asked for a pause. */
    public CompletableFuture<Boolean> pause(
            NamedLimit limit, @Nullable String encodedKey, List<List<LimitSpec>> tiers, Duration duration) {
        if (duration.isNegative() || duration.compareTo(Durations.LONGEST) > 0) {
            throw new IllegalArgumentException("A block lasts from 0 to 3650d, but this is " + duration);
        }
        long micros = TimeUnit.MICROSECONDS.convert(duration);
        if (!limit.isActive() || micros == 0) {
            return completedFuture(true);
        }
        List<KeyedLimit> keys = onEachTier(limit, encodedKey, tiers);
        List<String> all = budgetKeys(keys, spec -> true);
        return both(
                engine.change(store -> store.block(keys.get(0), all, micros), all),
                overrides.announceBlock(limit, micros, !limit.alwaysLooksForBlocks()));
    }

    /** Takes a key as {@link Overrides#byKey} has it. */
    public CompletableFuture<Boolean> override(
            NamedLimit limit, String key, List<List<LimitSpec>> tiers, Limit given, @Nullable Duration ttl) {
        if (ttl == null || ttl.compareTo(Duration.ofMillis(1)) < 0 || ttl.compareTo(LONGEST_OVERRIDE) > 0) {
            throw new IllegalArgumentException(
                    "An override always expires. Its ttl must be from 1ms to a year, but is " + ttl);
        }
        LimitTerms terms = LimitTerms.from(given);
        if (!limit.isWeirEnabled()) {
            return completedFuture(true);
        }
        if (terms.concurrent() != null && tiers.stream().flatMap(List::stream).noneMatch(LimitSpec::isConcurrent)) {
            throw new IllegalArgumentException("Limit '" + limit.name() + "' has no concurrency bound to override."
                    + " Configure it with concurrent: unlimited to be able to set one at run time");
        }
        tiers.forEach(terms::inPlaceOf); // Throws if a tier's algorithm cannot count the rate.
        CompletableFuture<Boolean> stored = changeOverride(
                limit, key, storedKey -> overrides.put(limit, storedKey, terms, TimeUnit.MICROSECONDS.convert(ttl)));
        return logged(Change.Action.OVERRIDE, limit, key, terms.asGiven() + " for " + Durations.format(ttl), stored);
    }

    public CompletableFuture<Boolean> removeOverride(NamedLimit limit, String key) {
        if (!limit.isWeirEnabled()) {
            return completedFuture(true);
        }
        CompletableFuture<Boolean> removed =
                changeOverride(limit, key, storedKey -> overrides.remove(limit, storedKey));
        return logged(Change.Action.REMOVE_OVERRIDE, limit, key, "", removed);
    }

    private CompletableFuture<Boolean> logged(
            Change.Action action,
            NamedLimit limit,
            @Nullable String key,
            String detail,
            CompletableFuture<Boolean> change) {
        return changes.addByCode(limit.change(action, key, detail), change, Change.Outcome::of);
    }

    /**
     * Makes a change under the stored form of a key. It first removes any override that 0.2.0 stored under it in clear.
     */
    private CompletableFuture<Boolean> changeOverride(
            NamedLimit limit, String key, Function<String, CompletableFuture<Boolean>> change) {
        Overrides known = limit.overrides();
        String stored = limit.storedKey(key);
        return (known == null ? Stream.<String>empty() : known.byKey().keySet().stream())
                .filter(other -> !other.equals(stored) && limit.storedKey(other).equals(stored))
                .findFirst()
                .map(clear -> overrides.remove(limit, clear))
                .orElse(completedFuture(true))
                .thenCompose(reached -> reached ? change.apply(stored) : completedFuture(false));
    }

    /** Returns the key under every tier and override, as its tier is unknown and each may have its own Redis keys. */
    private static List<KeyedLimit> onEachTier(
            NamedLimit limit, @Nullable String encodedKey, List<List<LimitSpec>> tiers) {
        List<KeyedLimit> keys = new ArrayList<>();
        for (List<LimitSpec> tier : tiers) {
            keys.add(KeyedLimit.asConfigured(limit, encodedKey, tier));
            KeyedLimit now = KeyedLimit.of(limit, null, encodedKey, null, tier);
            if (now != null && now.isOverridden()) {
                keys.add(now);
            }
        }
        return keys;
    }

    private static List<String> budgetKeys(List<KeyedLimit> keys, Predicate<LimitSpec> which) {
        return keys.stream()
                .flatMap(key -> key.specs().stream().filter(which).map(key::budgetKey))
                .distinct()
                .toList();
    }

    private static void requireReached(CompletableFuture<Boolean> reset) {
        if (!Futures.join(reset)) {
            throw new IllegalStateException("Redis became unavailable, so not all limits were reset");
        }
    }

    private static CompletableFuture<Boolean> both(CompletableFuture<Boolean> one, CompletableFuture<Boolean> other) {
        return one.thenCombine(other, Boolean::logicalAnd);
    }
}
