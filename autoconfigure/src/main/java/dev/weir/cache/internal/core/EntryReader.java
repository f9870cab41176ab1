package dev.weir.cache.internal.core;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.weir.cache.internal.codec.Snapshot;
import dev.weir.cache.internal.codec.UnfitException;
import dev.weir.cache.internal.codec.ValueCodec;
import dev.weir.cache.internal.local.LocalCache;
import dev.weir.cache.internal.local.LocalEntry;
import dev.weir.cache.internal.local.LocalKey;
import dev.weir.cache.internal.local.Stamps;
import dev.weir.cache.internal.model.EntryAddress;
import dev.weir.cache.internal.remote.EntryStore;
import dev.weir.cache.internal.remote.Read;
import dev.weir.cache.internal.tx.CacheTransactions;
import dev.weir.internal.async.Futures;
import dev.weir.internal.async.Result;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;

/**
 * Turns what either level holds into a caller's value. Every hit is decoded, copied and counted here. Where that fails,
 * the entry is counted as unreadable and the method returns null, so that the call goes on as a miss.
 *
 * @param copies false if this reader's callers share instances
 */
record EntryReader<V>(
        NamedCache cache,
        Location location,
        ValueCodec<V> codec,
        boolean copies,
        LocalCache local,
        Stamps stamps,
        EntryStores stores,
        CacheTransactions transactions) {

    EntryAddress address(LocalKey<V> key) {
        return location.address(key, codec.shape());
    }

    Stamps.Watch watch(EntryAddress address) {
        return stamps.watch(address);
    }

    CompletableFuture<Read> read(LocalKey<V> key, EntryAddress address, EntryStore.Mode mode) {
        return stores.of(key).read(address, mode, cache.policy(), cache.stats());
    }

    @Nullable
    Result<V> localHit(LocalKey<V> key) {
        LocalEntry<V> entry = local.get(key);
        if (entry == null || transactions.hasChanged(entry.address())) {
            return null;
        }
        Result<V> hit = serve(entry, cache.stats().localHits);
        if (hit == null) {
            local.remove(key, entry);
        }
        return hit;
    }

    /** Serves what this thread's transaction will store when it commits. */
    @SuppressWarnings("unchecked") // It has this reader's shape.
    @Nullable
    Result<V> pendingHit(LocalKey<V> key) {
        return serve((LocalEntry<V>) transactions.pending(() -> address(key)), cache.stats().localHits);
    }

    /** Serves what {@link #decode} gave, and keeps it for later calls. */
    @Nullable
    Result<V> storeHit(LocalKey<V> key, @Nullable LocalEntry<V> entry) {
        if (cache.policy().storesLocally()) {
            return serve(entry, cache.stats().localHits);
        }
        Result<V> hit = serve(entry, cache.stats().redisHits);
        if (hit != null && entry != null && cache.policy().hasLocalLevel()) {
            local.put(key, entry);
        }
        return hit;
    }

    @Nullable
    Result<V> serve(@Nullable LocalEntry<V> entry, LongAdder hits) {
        Result<V> hit = copy(entry);
        if (hit != null) {
            hits.increment();
        }
        return hit;
    }

    @SuppressWarnings("unchecked") // A held entry was stored under this reader's key.
    @Nullable
    LocalEntry<V> decode(Read read) {
        Read.Stored stored = Objects.requireNonNull(read.stored());
        if (stored.held() != null) {
            return (LocalEntry<V>) stored.held();
        }
        int offset = stored.valueOffset();
        try {
            if (stored.bytes().length - offset > cache.policy().maxValueSize()) {
                throw UnfitException.tooLarge(cache.policy().maxValueSize());
            }
            Snapshot<V> value = codec.decode(stored.bytes(), offset);
            long life = cache.policy().localLifeMillis(stored.ageMillis(), stored.remainingMillis());
            Stamps.Watch watch = read.watch();
            return new LocalEntry<>(
                    copies && cache.policy().copy() ? value : Snapshot.shared(value.value()),
                    stored.bytes().length - offset,
                    watch,
                    watch.sinceNanos(),
                    life);
        } catch (UnfitException unfit) {
            unreadable(unfit.isUntrusted() ? "an entry that it may not read" : "a corrupt entry in Redis", unfit);
            return null;
        }
    }

    /**
     * After a failed load, gives the older entry that may be served instead, or null. Redis is asked again, because the
     * entry may have been invalidated during the load.
     */
    CompletableFuture<@Nullable LocalEntry<V>> stale(
            LocalKey<V> key, Read beforeLoad, Throwable error, Executor executor) {
        if (!mayServeStale(beforeLoad) || !(error instanceof Exception) || Futures.isCancellation(error)) {
            return completedFuture(null);
        }
        return read(key, beforeLoad.watch().address(), EntryStore.Mode.STALE)
                .thenApplyAsync(read -> mayServeStale(read) ? decode(read) : null, executor);
    }

    /** Serves the older entry to a caller who waited for a load that failed. */
    @Nullable
    Result<V> serveStale(LocalEntry<V> entry) {
        Result<V> stale = serve(entry, cache.stats().staleServes);
        if (stale != null) {
            cache.stats().misses.increment();
        }
        return stale;
    }

    /** The caller never sees this error, so it is logged. */
    void servedStale(int keys, Throwable error) {
        cache.stats().staleServes.add(keys);
        cache.warnOnce("stale " + codec.shape(), "serves an older entry because its load failed", error);
    }

    private boolean mayServeStale(Read read) {
        Read.Stored stored = read.stored();
        return stored != null
                && stored.remainingMillis() + cache.policy().staleIfError().toMillis() > 0;
    }

    @Nullable
    Result<V> copy(@Nullable LocalEntry<V> entry) {
        try {
            return entry == null ? null : entry.copy();
        } catch (UnfitException unfit) {
            unreadable("an unreadable entry in memory", unfit);
            return null;
        }
    }

    private void unreadable(String what, UnfitException why) {
        cache.stats().unreadable.increment();
        cache.warnOnce(what + codec.shape(), "found " + what + ", which is a miss: its " + why.getMessage(), null);
    }
}
