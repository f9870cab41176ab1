package dev.weir.cache.internal.core;

import dev.weir.cache.internal.local.LocalEntry;
import dev.weir.cache.internal.local.LocalKey;
import dev.weir.cache.internal.model.CacheStats;
import dev.weir.cache.internal.model.EntryAddress;
import dev.weir.cache.internal.remote.EntryStore.Mode;
import dev.weir.cache.internal.remote.EntryStore.Renewal;
import dev.weir.cache.internal.remote.Read;
import dev.weir.internal.async.CallerThread;
import dev.weir.internal.async.Futures;
import dev.weir.internal.async.Result;
import io.micrometer.observation.Observation;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.springframework.util.CollectionUtils;

/**
 * One call for many keys. It takes a fence for every missing id but no lease: two batches that overlap would otherwise
 * wait for each other. Only a background refresh takes leases, so that one node reloads. It skips an id whose lease is
 * taken, and never waits.
 */
final class BatchLookup<K, V> {

    /** This many ids go to Redis together. Sent all at once, a long list would fill the queue. */
    private static final int IDS_AT_ONCE = 256;

    private final class Item {
        final LocalKey<V> key;

        /** Null if Redis was not asked, and the value is not to be stored. */
        @Nullable
        Read read;

        @Nullable
        Result<V> answer;

        Renewal renewal = Renewal.NONE;
        boolean outdated;

        Item(LocalKey<V> key) {
            this.key = key;
            this.answer = reader.localHit(key, loader.context(), true);
        }
    }

    private final CacheParts<V> parts;
    private final CacheStats stats;
    private final EntryReader<V> reader;
    private final EntryWriter<V> writer;
    private final Loader.Batch<K, V> loader;
    private final Executor executor;
    private final @Nullable Observation parent;
    private final boolean refreshesLater;
    private final Origin origin;
    private final Map<K, Item> items = new LinkedHashMap<>();
    private TablesRead tables = TablesRead.NONE;

    /** Partitions that are left alone for the rest of the call, so that an outage costs it one timeout. */
    private final Set<Integer> unavailable = ConcurrentHashMap.newKeySet();

    BatchLookup(CacheParts<V> parts, Loader.Batch<K, V> loader) {
        this.parts = parts;
        this.stats = parts.cache().stats();
        this.reader = parts.reader();
        this.writer = parts.writer();
        this.parent = parts.runner().parent(loader.context());
        this.refreshesLater = parts.refresher().serves(parts.cache(), loader.role());
        this.loader = loader;
        this.executor = loader.executor();
        this.origin = reader.originOf(loader.context());
    }

    CompletableFuture<Result<Map<K, V>>> run(Map<K, LocalKey<V>> keysById) {
        keysById.forEach((id, key) -> items.put(id, new Item(key)));
        List<Item> unknown = List.copyOf(missing().values());
        // A load on another thread would leave the transaction, so an asynchronous call is not cached in one.
        if (unknown.isEmpty() || (origin.unit().writesOnThisThread() && !(executor instanceof CallerThread))) {
            return load();
        }
        Mode mode = loader.role() == Loader.Role.REFRESHER
                ? Mode.LEASE
                : refreshesLater ? Mode.FENCE : Mode.FENCE_OR_REFRESH;
        CompletableFuture<Result<Map<K, V>>> loaded = inTurn(
                        unknown, 0, item -> read(item, reader.addressToLoad(item.key), mode))
                .thenComposeAsync(done -> load(), executor);
        return mode == Mode.LEASE ? loaded.whenComplete((result, failure) -> unknown.forEach(this::endLease)) : loaded;
    }

    @SuppressWarnings("FutureReturnValueIgnored")
    private void endLease(Item item) {
        item.renewal.stop();
        if (item.read != null) {
            writer.release(item.key, item.read);
        }
    }

    private CompletableFuture<?> read(Item item, EntryAddress address, Mode mode) {
        if (isBypassed(address)) {
            return Futures.DONE;
        }
        if (unavailable.contains(partitionOf(address))) {
            item.read = new Read.Unavailable(reader.watch(address));
            return Futures.DONE;
        }
        return reader.read(item.key, address, mode, origin, 0).thenComposeAsync(read -> accept(item, read), executor);
    }

    private CompletableFuture<?> accept(Item item, Read read) {
        EntryAddress address = read.watch().address();
        if (read instanceof Read.Unavailable) {
            unavailable.add(partitionOf(address));
        }
        if (isBypassed(read.address())) {
            return Futures.DONE;
        }
        item.read = read;
        item.renewal = parts.cache().store().keepLease(read);
        if (read instanceof Read.Busy) {
            item.answer = Result.of(null);
        }
        if (read instanceof Read.Hit) {
            LocalEntry<V> entry = reader.decode(item.key, read);
            if (entry != null
                    && (origin.unit().needsOwnEntities(entry)
                            || !origin.mayTake(entry, parts.cache().policy()))) {
                item.read = null;
                return Futures.DONE;
            }
            item.answer = reader.storeHit(item.key, entry);
            reader.noteServed(entry, item.answer);
            parts.runner().served(read.address(), origin.loads());
            return item.answer != null ? Futures.DONE : read(item, address, Mode.REPLACE);
        }
        return Futures.DONE;
    }

    private CompletableFuture<Result<Map<K, V>>> load() {
        if (refreshesLater) {
            items.values().stream()
                    .filter(item -> item.read instanceof Read.Hit hit
                            && parts.cache().policy().isDue(hit.stored().ageMillis()))
                    .findFirst()
                    .ifPresent(due -> parts.refresher().submit(parts.cache(), due.key, loader.again()));
        }
        Map<K, Item> missing = missing();
        if (missing.size() < items.size()) {
            parts.verifier().offer(parts.cache(), items.values().iterator().next().key, loader.role(), loader.again());
        }
        if (missing.isEmpty()) {
            return assemble(Map.of()).toFuture();
        }
        boolean unsaved = origin.unit().hasUnsavedState();
        for (Item item : missing.values()) {
            reader.countRead(item.read != null ? item.read.address() : reader.address(item.key));
            item.outdated = unsaved || (item.read != null && writer.wouldBeOutdated(item.read, origin));
            if (item.outdated) {
                origin.outdateLoads();
            }
        }
        return parts.runner()
                .start(
                        null,
                        missing.size(),
                        origin,
                        parts.cache().policy(),
                        (outdated, read) -> {
                            missing.values().forEach(item -> item.outdated |= outdated);
                            tables = read;
                        },
                        parent,
                        load -> loader.load().apply(new ArrayList<>(missing.keySet()), load))
                .thenComposeAsync(result -> fill(missing, result), executor);
    }

    private CompletableFuture<Result<Map<K, V>>> fill(Map<K, Item> missing, Result<Map<K, V>> result) {
        if (result.error() != null) {
            return recover(List.copyOf(missing.values()), result.error());
        }
        Map<K, V> loaded = result.value();
        Map<K, V> unasked = new LinkedHashMap<>();
        Objects.requireNonNullElse(loaded, Map.<K, V>of()).forEach((id, value) -> {
            Item item = missing.get(id);
            if (item == null) {
                unasked.put(id, value);
            } else {
                item.answer = Result.of(value);
                if (item.read == null && executor instanceof CallerThread) {
                    writer.loadedPastCache(reader.address(item.key), value, origin.unit());
                }
            }
        });
        stats.uncached(CacheStats.Uncached.TRANSACTION)
                .add(missing.values().stream().filter(item -> item.read == null).count());
        // Asked for "A", a method may answer under "a". Then an id that it left out may still have a value.
        boolean absenceIsKnown = loaded != null && unasked.isEmpty();
        List<Item> storable = missing.values().stream()
                .filter(item -> item.read != null && (item.answer != null || absenceIsKnown))
                .toList();
        return inTurn(storable, 0, this::store).thenApplyAsync(done -> assemble(unasked), executor);
    }

    private CompletableFuture<?> store(Item item) {
        Read read = Objects.requireNonNull(item.read);
        int partition = partitionOf(read.watch().address());
        if (unavailable.contains(partition) || !(read instanceof Read.Claimed)) {
            stats.uncached(CacheStats.Uncached.REDIS_UNAVAILABLE).increment();
            return Futures.DONE;
        }
        V value = item.answer == null ? null : item.answer.value();
        Predicate<@Nullable V> unless = item.answer != null ? loader.unless() : none -> declinesAbsence();
        return writer.fill(item.key, read, value, unless, origin, item.outdated, tables)
                .outcome()
                .thenAccept(outcome -> {
                    if (outcome.outage()) {
                        unavailable.add(partition);
                    }
                });
    }

    /** The method never returned this null, so an {@code unless} that fails on it is no mistake of the user's. */
    private boolean declinesAbsence() {
        try {
            return loader.unless().test(null);
        } catch (RuntimeException needsAValue) {
            return true;
        }
    }

    /**
     * Serves older entries only if every missing id has one: a map with gaps would say that those ids have no value.
     */
    private CompletableFuture<Result<Map<K, V>>> recover(List<Item> missing, Throwable error) {
        AtomicBoolean hasGap =
                new AtomicBoolean(missing.stream().anyMatch(item -> item.read == null || item.read.stored() == null));
        Function<Item, CompletableFuture<?>> readStale = item -> hasGap.get() || item.read == null
                ? Futures.DONE
                : reader.stale(item.key, item.read, error, executor).thenAccept(stale -> {
                    item.answer = reader.copy(item.key, stale);
                    if (stale != null) {
                        parts.runner().served(stale.address(), origin.loads());
                    }
                    hasGap.compareAndSet(false, item.answer == null);
                });
        return inTurn(missing, 0, readStale)
                .thenApplyAsync(done -> hasGap.get() ? Result.failed(error) : stale(missing.size(), error), executor);
    }

    private Result<Map<K, V>> stale(int keys, Throwable error) {
        reader.servedStale(keys, error);
        return assemble(Map.of());
    }

    private Result<Map<K, V>> assemble(Map<K, V> unasked) {
        Map<K, V> values = CollectionUtils.newLinkedHashMap(items.size());
        items.forEach((id, item) -> {
            V value = item.answer == null ? null : item.answer.value();
            if (value != null) {
                values.put(id, value);
            }
        });
        unasked.forEach(values::putIfAbsent);
        return Result.of(values);
    }

    private Map<K, Item> missing() {
        Map<K, Item> missing = new LinkedHashMap<>(items);
        missing.values().removeIf(item -> item.answer != null);
        return missing;
    }

    private int partitionOf(EntryAddress address) {
        return parts.cache().store().partitionOf(address);
    }

    private boolean isBypassed(EntryAddress address) {
        return origin.unit().hasChanged(address) || origin.unit().isInsideWriteOf(address);
    }

    private CompletableFuture<?> inTurn(List<Item> all, int from, Function<Item, CompletableFuture<?>> step) {
        int to = Math.min(all.size(), from + IDS_AT_ONCE);
        CompletableFuture<?> these =
                Futures.all(all.subList(from, to).stream().map(step).toList());
        return to == all.size() ? these : these.thenComposeAsync(done -> inTurn(all, to, step), executor);
    }
}
