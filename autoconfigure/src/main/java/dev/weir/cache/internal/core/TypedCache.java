package dev.weir.cache.internal.core;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.weir.cache.internal.local.Flight;
import dev.weir.cache.internal.local.LocalKey;
import dev.weir.cache.internal.remote.EntryStore.Mode;
import dev.weir.cache.internal.remote.Read;
import dev.weir.cache.internal.tx.CacheTransactions;
import dev.weir.cache.internal.tx.InvalidationTiming;
import dev.weir.internal.async.CallerThread;
import dev.weir.internal.async.Result;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import reactor.util.context.Context;

/**
 * A cache as one type of value: the core that the annotations, the injected API and Spring's {@code Cache} call. Call it on the caller's
 * thread, whose transaction it joins. It never blocks: later steps run on the executor that the call brings, which is a
 * {@link CallerThread} for a caller that waits.
 */
public final class TypedCache<V> {

    private final NamedCache cache;
    private final EntryReader<V> reader;
    private final CacheParts<V> parts;
    private final CacheTransactions transactions;

    /** At most one for each call in progress. */
    private final Map<String, Flight<V>> flights = new ConcurrentHashMap<>();

    TypedCache(CacheParts<V> parts, CacheTransactions transactions) {
        this.parts = parts;
        this.cache = parts.cache();
        this.reader = parts.reader();
        this.transactions = transactions;
    }

    /** Takes an encoded scope and tags. Throws {@link IllegalArgumentException} if the key is unusable. */
    public LocalKey<V> key(@Nullable String scope, @Nullable Object key, List<String> tags) {
        return cache.key(this, scope, key, tags);
    }

    /** The first step of {@link #get}, for callers that would otherwise build a loader for each local hit. */
    public @Nullable Result<V> getLocal(LocalKey<V> key) {
        return reader.localHit(key);
    }

    /** Gives the value that this thread's transaction has put or loaded and will store when it commits, or null. */
    public @Nullable Result<V> getPending(LocalKey<V> key) {
        return reader.pendingHit(key);
    }

    /** Whether this node's memory has an entry. */
    public boolean isHeld(LocalKey<V> key) {
        return reader.local().get(key) != null;
    }

    /** Gives the value from either level, or else from one load that all callers on all nodes share. */
    public CompletableFuture<Result<V>> get(LocalKey<V> key, Loader<V> loader) {
        Result<V> hit = reader.localHit(key);
        return hit != null
                ? hit.toFuture()
                : new Lookup<>(parts, flights, key, loader, transactions.joinIfWriting()).run();
    }

    /** As {@link #get}, for a loader that the application passes by hand, with no {@code unless} and no Reactor context. */
    public CompletableFuture<Result<V>> get(
            LocalKey<V> key, Supplier<CompletableFuture<Result<V>>> code, Executor executor) {
        return get(key, code, executor, Loader.Role.CALLER);
    }

    private CompletableFuture<Result<V>> get(
            LocalKey<V> key, Supplier<CompletableFuture<Result<V>>> code, Executor executor, Loader.Role role) {
        Runnable again = () -> CallerThread.run(thread -> get(key, code, thread, Loader.Role.REFRESHER));
        return get(key, new Loader<>(() -> executor, load -> code.get(), Context.empty(), value -> false, role, again));
    }

    /** As {@link #get}, but stores at once, even in a transaction. */
    public CompletableFuture<Result<V>> getAtOnce(LocalKey<V> key, Loader<V> loader) {
        return new Lookup<>(parts, flights, key, loader, null).run();
    }

    /** Gives the values of the ids, in their order and without those that have none. One load fetches all the misses. */
    public <K> CompletableFuture<Result<Map<K, V>>> getAll(Map<K, LocalKey<V>> keysById, Loader.Batch<K, V> loader) {
        return new BatchLookup<>(parts, loader, transactions.joinIfWriting()).run(keysById);
    }

    /** Gives the value from either level. It loads nothing and waits for no load. With {@code fences}, a miss takes a fence. */
    public CompletableFuture<Peek<V>> peek(LocalKey<V> key, boolean fences, Executor executor) {
        Result<V> hit = reader.localHit(key);
        return hit != null
                ? completedFuture(new Peek<>(hit, null))
                : peek(key, fences ? Mode.FENCE : Mode.PEEK, executor);
    }

    private CompletableFuture<Peek<V>> peek(LocalKey<V> key, Mode mode, Executor executor) {
        return reader.read(key, reader.address(key), mode)
                .thenComposeAsync(
                        read -> {
                            boolean bypassed =
                                    transactions.hasChanged(read.watch().address());
                            boolean found = read instanceof Read.Hit && !bypassed;
                            Result<V> hit = found ? reader.storeHit(key, reader.decode(read)) : null;
                            if (hit != null) {
                                return completedFuture(new Peek<>(hit, null));
                            }
                            if (found && mode == Mode.FENCE) {
                                return peek(key, Mode.REPLACE, executor);
                            }
                            cache.stats().misses.increment();
                            return completedFuture(new Peek<>(null, bypassed || mode == Mode.PEEK ? null : read));
                        },
                        executor);
    }

    /**
     * Replaces the entry on every node or, if the value cannot be stored, removes it. A transaction defers this.
     *
     * @param after the caller's earlier miss of this key, if any. The value is not stored if the key was invalidated since
     */
    public CompletableFuture<?> put(LocalKey<V> key, @Nullable V value, @Nullable Peek<V> after, Executor executor) {
        return parts.writer().put(key, value, after == null ? null : after.miss, executor);
    }

    /** Removes the entries on every node, whatever their type. */
    public CompletableFuture<?> invalidate(List<LocalKey<V>> keys, InvalidationTiming timing) {
        return transactions.invalidate(
                keys.stream()
                        .flatMap(key -> reader.location().entries(key).stream())
                        .toList(),
                timing);
    }

    /** Removes one scope or, with none given, all entries. */
    public CompletableFuture<?> clear(@Nullable String scope, InvalidationTiming timing) {
        return transactions.invalidate(reader.location().allEntries(scope), timing);
    }
}
