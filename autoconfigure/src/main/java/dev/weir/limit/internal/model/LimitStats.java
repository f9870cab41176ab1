package dev.weir.limit.internal.model;

import dev.weir.internal.stats.TopKeys;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One limit's counters on this node. */
public final class LimitStats {

    /** What became of a call at one limit. */
    public enum Outcome {
        ALLOWED,
        REFUSED,
        /** It would have been refused. */
        SHADOW,
        /** Redis was unavailable, whatever the failure policy then said. */
        DEGRADED
    }

    /** The decisions on one tier, by outcome. */
    public static final class Decisions {
        private static final int DEGRADED_AND_REFUSED = 4;

        /** In the order of {@link #toArray}. */
        private final List<LongAdder> counts =
                Stream.generate(LongAdder::new).limit(5).toList();

        /** An allowed call of cost 1 raises only this counter. It counts as both a decision and a permit. */
        private final LongAdder allowedAtCostOne = new LongAdder();

        @SuppressWarnings("EnumOrdinal") // It never leaves this JVM.
        public void add(Outcome outcome, boolean allowed) {
            counts.get(outcome == Outcome.DEGRADED && !allowed ? DEGRADED_AND_REFUSED : outcome.ordinal())
                    .increment();
        }

        @SuppressWarnings("EnumOrdinal")
        public long count(Outcome outcome) {
            long[] all = toArray();
            return all[outcome.ordinal()] + (outcome == Outcome.DEGRADED ? all[DEGRADED_AND_REFUSED] : 0);
        }

        /** Returns the counts: allowed, refused, shadow, degraded and allowed, degraded and refused. */
        public long[] toArray() {
            long[] all = counts.stream().mapToLong(LongAdder::sum).toArray();
            all[0] += allowedAtCostOne.sum();
            return all;
        }
    }

    /** Names the calls that are on no configured tier. No tier's name has a bracket. */
    public static final String BASE_TIER = "(base)";

    private final LongAdder otherCharges = new LongAdder();

    /** Permits that a lower final cost or a later refusal gave back. */
    public final LongAdder permitsRefunded = new LongAdder();

    /** Calls that hold a permit of a concurrency bound. */
    public final LongAdder inProgress = new LongAdder();

    public final LongAdder waiting = new LongAdder();

    /** Waits that have ended, however they did. */
    public final LongAdder waits = new LongAdder();

    public final LongAdder waitNanos = new LongAdder();

    /** Permits spent, by {@link EncodedKey#orNoKey}. */
    public final TopKeys mostUsed = new TopKeys();

    public final TopKeys mostRefused = new TopKeys();

    private final Decisions base = new Decisions();

    /** Empty until a call is on a configured tier. */
    private final Map<String, Decisions> tiers = new ConcurrentHashMap<>();

    private final List<BiConsumer<String, Decisions>> tierListeners = new ArrayList<>();

    public Decisions onTier(@Nullable String tier) {
        Decisions known = tier == null ? base : tiers.get(tier);
        return known != null ? known : addTier(Objects.requireNonNull(tier));
    }

    private synchronized Decisions addTier(String name) {
        for (String tier : List.of(BASE_TIER, name)) {
            Decisions added = tier.equals(BASE_TIER) ? base : new Decisions();
            if (tiers.putIfAbsent(tier, added) == null) {
                tierListeners.forEach(listener -> listener.accept(tier, added));
            }
        }
        return Objects.requireNonNull(tiers.get(name));
    }

    /** It always has {@link #BASE_TIER}. */
    public Map<String, Decisions> tiers() {
        return tiers.isEmpty() ? Map.of(BASE_TIER, base) : Collections.unmodifiableMap(tiers);
    }

    /** Tells the listener of every tier, once: those that have had a call, and each later one as it gets its first. */
    public synchronized void onEachTier(BiConsumer<String, Decisions> listener) {
        tierListeners.add(listener);
        tiers.forEach(listener);
    }

    /** Returns the count on all tiers. */
    public long count(Outcome outcome) {
        return tiers().values().stream().mapToLong(tier -> tier.count(outcome)).sum();
    }

    public long permitsCharged() {
        return otherCharges.sum() + allowedAtCostOne();
    }

    /** Returns the calls that {@link #mostUsed} samples. */
    public long allowedAtCostOne() {
        return tiers().values().stream()
                .mapToLong(tier -> tier.allowedAtCostOne.sum())
                .sum();
    }

    /** Counts a call that was allowed, and its charge. Among the top keys, calls that cost 1 are only sampled. */
    public void allow(@Nullable String tier, @Nullable String encodedKey, long cost) {
        Decisions onTier = onTier(tier);
        if (cost != 1) {
            onTier.add(Outcome.ALLOWED, true);
            spend(encodedKey, cost);
            return;
        }
        onTier.allowedAtCostOne.increment();
        int calls = mostUsed.pick();
        if (calls > 0) {
            mostUsed.addPicked(EncodedKey.orNoKey(encodedKey), calls);
        }
    }

    /** Takes any other charge or, with a negative count, a refund. */
    public void spend(@Nullable String encodedKey, long permits) {
        if (permits != 0) {
            (permits < 0 ? permitsRefunded : otherCharges).add(Math.abs(permits));
            mostUsed.add(EncodedKey.orNoKey(encodedKey), permits);
        }
    }

    /** Counts a call as waiting from now until its wait ends. */
    @SuppressWarnings("FutureReturnValueIgnored")
    public void waitFor(CompletableFuture<?> end) {
        long start = System.nanoTime();
        waiting.increment();
        end.whenComplete((done, failure) -> {
            waiting.decrement();
            waitNanos.add(System.nanoTime() - start);
            waits.increment();
        });
    }
}
