package dev.weir.cache.internal.model;

import dev.weir.internal.async.Result;
import dev.weir.internal.stats.TopKeys;
import java.util.EnumMap;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One cache's counters on this node. They only grow. */
public final class CacheStats {

    /** Why a loaded value was not stored. */
    public enum Uncached {
        /** It would not come back whole. */
        UNFIT,
        /** It is past {@code max-value-size}. */
        TOO_LARGE,
        /** {@code unless} was true, or it is an HTTP response that is not for others. */
        UNLESS,
        /** It is null, and {@code null-ttl} is 0. */
        NULL,
        /** {@code ttlFrom} gave zero or less, or failed. */
        EXPIRED,
        /**
         * An invalidation came after the load or its transaction began, another load came first, or an entity had an
         * unsaved edit.
         */
        SUPERSEDED,
        /** Its transaction rolled back, has invalidated it, or holds too many values already. */
        TRANSACTION,
        /** {@code tables} is {@code auto}, and the load read no table that Weir could see. */
        NO_TABLES,
        /** Redis was unavailable. */
        REDIS_UNAVAILABLE
    }

    /** Keys answered from memory, including those that shared another caller's lookup. */
    public final LongAdder localHits = new LongAdder();

    public final LongAdder redisHits = new LongAdder();

    /** Keys that neither level could answer, and keys that were refreshed. */
    public final LongAdder misses = new LongAdder();

    /** Runs of the method or loader that have ended, failed ones included. */
    public final LongAdder loads = new LongAdder();

    public final LongAdder failedLoads = new LongAdder();

    /** The keys that {@link #loads} were for. A batch has several. */
    public final LongAdder loadedKeys = new LongAdder();

    /** The time that {@link #loads} took. */
    public final LongAdder loadNanos = new LongAdder();

    /** Fills and puts that were stored. */
    public final LongAdder stores = new LongAdder();

    /** Keys answered with an older entry because the load threw. */
    public final LongAdder staleServes = new LongAdder();

    /** Entries, in Redis or in memory, that could not be read. None is served. */
    public final LongAdder unreadable = new LongAdder();

    /** Hits that {@code verify} has found to be right. */
    public final LongAdder verifiedFresh = new LongAdder();

    /** Entries that it has found to be wrong, with no invalidation to explain it. */
    public final LongAdder verifiedStale = new LongAdder();

    /** Writes that invalidated one or more of its keys. */
    public final LongAdder keyInvalidations = new LongAdder();

    /** Writes that cleared it, or one of its scopes. */
    public final LongAdder clears = new LongAdder();

    /** Values that stayed in this JVM, as they have text that is hidden from JSON. */
    public final LongAdder keptLocal = new LongAdder();

    /** Why the last of those did, as a sentence. */
    public volatile @Nullable String whyKeptLocal;

    /** Why the last value that was {@link Uncached#UNFIT} could not be stored. */
    public volatile @Nullable String whyUnfit;

    /** Hits and misses, by the entry's Redis key. */
    public final TopKeys hotKeys = new TopKeys();

    private final Map<Uncached, LongAdder> uncached = new EnumMap<>(Uncached.class);

    public CacheStats() {
        for (Uncached reason : Uncached.values()) {
            uncached.put(reason, new LongAdder());
        }
    }

    /** Counts the misses that a load answers, and times it. */
    public <V> CompletableFuture<Result<V>> countLoad(int keys, Supplier<CompletableFuture<Result<V>>> load) {
        misses.add(keys);
        long start = System.nanoTime();
        return load.get().thenApply(result -> {
            loadNanos.add(System.nanoTime() - start);
            loads.increment();
            loadedKeys.add(Math.max(keys, 1));
            if (result.error() != null) {
                failedLoads.increment();
            }
            return result;
        });
    }

    public long reads() {
        return localHits.sum() + redisHits.sum() + misses.sum();
    }

    public LongAdder uncached(Uncached reason) {
        return Objects.requireNonNull(uncached.get(reason));
    }
}
