package dev.weir.cache.internal.core;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.weir.cache.internal.codec.AuthoredNull;
import dev.weir.cache.internal.codec.Responses;
import dev.weir.cache.internal.codec.Snapshot;
import dev.weir.cache.internal.codec.UnfitException;
import dev.weir.cache.internal.codec.ValueCodec;
import dev.weir.cache.internal.local.LocalEntry;
import dev.weir.cache.internal.local.LocalKey;
import dev.weir.cache.internal.local.Stamps;
import dev.weir.cache.internal.local.Terms;
import dev.weir.cache.internal.model.CachePolicy;
import dev.weir.cache.internal.model.EntryAddress;
import dev.weir.cache.internal.model.Tables;
import dev.weir.cache.internal.remote.EntryRecord;
import dev.weir.cache.internal.remote.EntryStore;
import dev.weir.cache.internal.remote.Read;
import dev.weir.cache.internal.tx.Writes;
import dev.weir.internal.async.Futures;
import dev.weir.internal.async.Result;
import dev.weir.internal.stats.TopKeys;
import java.util.List;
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
        NamedCache cache, Location location, ValueCodec<V> codec, boolean copies, Writes writes, LoadRunner runner) {

    /** No key holds more values than this, unless someone else has written it. */
    private static final int MOST_PASSED_OVER = 8;

    EntryAddress address(LocalKey<V> key) {
        return location.address(key, codec.shape());
    }

    /** The address for a caller that can load. It requires the cache's tables, so an entry without them is a miss. */
    EntryAddress addressToLoad(LocalKey<V> key) {
        return address(key).withTables(cache.policyOf(key).tables().required());
    }

    Stamps.Watch watch(EntryAddress address) {
        return cache.backend().stamps().watch(address);
    }

    Origin originOf(ContextView context) {
        return new Origin(writes.unitOf(context), Load.around(context), false);
    }

    CompletableFuture<Read> read(LocalKey<V> key, EntryAddress address, EntryStore.Mode mode, Origin origin, int skip) {
        EntryStore store = cache.store();
        if (origin.loads().isEmpty()) {
            return store.read(key, address, mode, skip);
        }
        LocalEntry<V> held = cache.local().get(key);
        if (held == null || !held.isOnlyCopy() || !key.terms().accept(held)) {
            return store.confirm(key, Load.lastStart(origin.loads()))
                    .thenCompose(done -> store.read(key, address, mode, skip));
        }
        // Redis never had this value, so inside a load it is served from memory, once no invalidation is on its way.
        return cache.store(true)
                .confirm(key, Load.lastStart(origin.loads()))
                .thenCompose(done -> cache.store(true).read(key, address, EntryStore.Mode.PEEK, 0))
                .thenCompose(read -> read instanceof Read.Hit && !store.equals(cache.store(true))
                        ? completedFuture(read)
                        : store.read(key, address, mode, skip));
    }

    /** @param canLoad whether the caller would load the value on a miss */
    @Nullable
    Result<V> localHit(LocalKey<V> key, ContextView context, boolean canLoad) {
        LocalEntry<V> entry = cache.local().get(key);
        if (entry == null || !key.terms().accept(entry) || !writes.mayServe(entry, context, canLoad)) {
            return null;
        }
        List<Load> loads = Load.around(context);
        // Inside a load, a copy whose invalidation is still on its way would be stored as part of a new entry.
        if (entry.confirmedNanos() < Load.lastStart(loads) || (canLoad && !hasTables(key, entry, loads))) {
            return null;
        }
        Result<V> hit = copy(entry);
        if (hit == null) {
            cache.local().remove(key, entry);
        } else {
            cache.stats().localHits.increment();
            countRead(entry.address());
            runner.served(entry.address(), loads);
            if (canLoad) {
                noteServed(entry, hit);
            }
        }
        return hit;
    }

    /** Takes the hit of a caller that could have loaded it, and so may expect its entities to be managed. */
    void noteServed(@Nullable LocalEntry<V> entry, @Nullable Result<V> hit) {
        if (entry != null && hit != null) {
            writes.served(entry, hit.value());
        }
    }

    private boolean hasTables(LocalKey<V> key, LocalEntry<?> entry, List<Load> loads) {
        Tables tables = cache.policyOf(key).tables();
        return tables.isOn() ? entry.dependsOn(tables.required()) : !Load.watchSql(loads);
    }

    /** Serves what the call's transaction will store when it commits. */
    @SuppressWarnings("unchecked") // It has this reader's shape.
    @Nullable
    Result<V> pendingHit(LocalKey<V> key, ContextView context, boolean canLoad) {
        LocalEntry<V> entry = (LocalEntry<V>) writes.pending(() -> address(key), context, canLoad);
        CachePolicy policy = cache.policyOf(key);
        if (entry != null
                && canLoad
                && !(entry.dependsOn(policy.tables().required())
                        && originOf(context).mayTake(entry, policy))) {
            return null;
        }
        return serve(key, entry, cache.stats().localHits);
    }

    /** Serves what {@link #decode} gave, and keeps it for later calls. */
    @Nullable
    Result<V> storeHit(LocalKey<V> key, @Nullable LocalEntry<V> entry) {
        if (cache.policy().storesLocally() || (entry != null && entry.isOnlyCopy())) {
            return serve(key, entry, cache.stats().localHits);
        }
        Result<V> hit = serve(key, entry, cache.stats().redisHits);
        if (hit != null && entry != null && cache.policy().hasLocalLevel()) {
            cache.local().put(key, entry);
        }
        return hit;
    }

    @Nullable
    Result<V> serve(LocalKey<V> key, @Nullable LocalEntry<V> entry, LongAdder hits) {
        Result<V> hit = copy(key, entry);
        if (hit != null) {
            hits.increment();
            countRead(Objects.requireNonNull(entry).address());
        }
        return hit;
    }

    /** Counts a hit or a miss among the hot keys. */
    void countRead(EntryAddress address) {
        TopKeys hot = cache.stats().hotKeys;
        int reads = hot.pick();
        if (reads > 0) {
            hot.addPicked(address.key(), reads);
        }
    }

    /** Whether the value is meant for other callers, so that the key's next one is to be read. */
    boolean passesOver(LocalKey<V> key, @Nullable LocalEntry<V> entry, int skipped) {
        return entry != null && !key.terms().accept(entry) && skipped < MOST_PASSED_OVER;
    }

    @SuppressWarnings("unchecked") // A held entry was stored under this reader's key.
    @Nullable
    LocalEntry<V> decode(LocalKey<V> key, Read read) {
        Read.Stored stored = Objects.requireNonNull(read.stored());
        if (stored.held() != null) {
            return (LocalEntry<V>) stored.held();
        }
        CachePolicy policy = cache.policyOf(key);
        EntryRecord record = Objects.requireNonNull(stored.inRedis());
        Stamps.Watch watch = read.watch();
        try {
            byte[] bytes = record.value(policy.maxValueSize());
            Snapshot<V> value = Objects.requireNonNullElseGet(AuthoredNull.decode(bytes), () -> codec.decode(bytes, 0));
            if (Responses.isUncacheable(value.value())) {
                return null;
            }
            return new LocalEntry<>(
                    (copies && policy.copy()) || value.value() == null ? value : Snapshot.shared(value.value()),
                    record.wasPut(),
                    bytes.length,
                    watch,
                    watch.sinceNanos(),
                    policy.localLifeMillis(stored.ageMillis(), stored.remainingMillis(), false));
        } catch (UnfitException unfit) {
            unreadable(unfit.isUntrusted() ? "an entry that it may not read" : "a corrupt entry in Redis", unfit);
            return unfit.isForeign() && key.terms().types() != null
                    ? new LocalEntry<>(Snapshot.shared((V) Terms.FOREIGN), false, 0, watch, 0, 0)
                    : null;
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
        return cache.store()
                .read(key, beforeLoad.watch().address(), EntryStore.Mode.STALE, 0)
                .thenApplyAsync(read -> mayServeStale(read) ? decode(key, read) : null, executor);
    }

    /** Serves the older entry to a caller who waited for a load that failed. */
    @Nullable
    Result<V> serveStale(LocalKey<V> key, LocalEntry<V> entry) {
        Result<V> stale = serve(key, entry, cache.stats().staleServes);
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
    Result<V> copy(LocalKey<V> key, @Nullable LocalEntry<V> entry) {
        return entry != null && key.terms().accept(entry) ? copy(entry) : null;
    }

    private @Nullable Result<V> copy(LocalEntry<V> entry) {
        try {
            return entry.copy();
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
