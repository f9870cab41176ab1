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
import dev.weir.cache.internal.model.KeyLayout;
import dev.weir.cache.internal.remote.EntryStore;
import dev.weir.cache.internal.remote.Read;
import dev.weir.cache.internal.tx.Writes;
import dev.weir.internal.async.Futures;
import dev.weir.internal.async.Result;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;
import reactor.util.context.ContextView;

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
        KeyLayout layout,
        EntryStores stores,
        Writes writes) {

    EntryAddress address(LocalKey<V> key) {
        return location.address(key, codec.shape());
    }

    Stamps.Watch watch(EntryAddress address) {
        return stamps.watch(address);
    }

    Origin originOf(ContextView context) {
        return new Origin(writes.unitOf(context), Load.around(context), false);
    }

    CompletableFuture<Read> read(LocalKey<V> key, EntryAddress address, EntryStore.Mode mode, Origin origin) {
        EntryStore store = stores.get();
        return origin.loads().isEmpty()
                ? store.read(key, address, mode)
                : store.confirm(key, Load.lastStart(origin.loads()))
                        .thenCompose(done -> store.read(key, address, mode));
    }

    /** @param canLoad whether the caller would load the value on a miss */
    @Nullable
    Result<V> localHit(LocalKey<V> key, ContextView context, boolean canLoad) {
        LocalEntry<V> entry = local.get(key);
        // Inside a load, a copy whose invalidation is still on its way would be stored as part of a new entry.
        if (entry == null
                || !writes.mayServe(entry, context, canLoad)
                || entry.confirmedNanos() < Load.lastStart(Load.around(context))) {
            return null;
        }
        Result<V> hit = serve(entry, cache.stats().localHits);
        if (hit == null) {
            local.remove(key, entry);
        }
        return hit;
    }

    /** Serves what the call's transaction will store when it commits. */
    @SuppressWarnings("unchecked") // It has this reader's shape.
    @Nullable
    Result<V> pendingHit(LocalKey<V> key, ContextView context, boolean canLoad) {
        return serve((LocalEntry<V>) writes.pending(() -> address(key), context, canLoad), cache.stats().localHits);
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
        try {
            byte[] bytes =
                    Objects.requireNonNull(stored.bytes()).value(cache.policy().maxValueSize());
            Snapshot<V> value = codec.decode(bytes, 0);
            long life = cache.policy().localLifeMillis(stored.ageMillis(), stored.remainingMillis());
            Stamps.Watch watch = read.watch();
            return new LocalEntry<>(
                    copies && cache.policy().copy() ? value : Snapshot.shared(value.value()),
                    bytes.length,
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
        return stores.get()
                .read(key, beforeLoad.watch().address(), EntryStore.Mode.STALE)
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
