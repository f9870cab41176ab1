package dev.weir.cache.internal.core;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.weir.cache.internal.local.Flight;
import dev.weir.cache.internal.local.LocalKey;
import dev.weir.cache.internal.remote.EntryStore.Mode;
import dev.weir.cache.internal.remote.Read;
import dev.weir.cache.internal.tx.CacheTransactions;
import dev.weir.cache.internal.tx.InvalidationTiming;
import dev.weir.internal.async.Result;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * A cache as one type of value: the core that the annotations and the injected API call. Call it on the caller's
 * thread, whose transaction it joins. It never blocks: later steps run on the executor that the call brings, which is a
 * {@link CallerThread} for a caller that waits.
 */
public final class TypedCache<V> {

    private final NamedCache cache;
    private final EntryReader<V> reader;
    private final EntryWriter<V> writer;
    private final CacheTransactions transactions;

    /** At most one for each call in progress. */
    private final Map<String, Flight<V>> flights = new ConcurrentHashMap<>();

    TypedCache(NamedCache cache, EntryReader<V> reader, EntryWriter<V> writer, CacheTransactions transactions) {
        this.cache = cache;
        this.reader = reader;
        this.writer = writer;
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

    /** Gives the value from either level, or else from one load that all callers on all nodes share. */
    public CompletableFuture<Result<V>> get(LocalKey<V> key, Loader<V> loader) {
        Result<V> hit = reader.localHit(key);
        return hit != null
                ? hit.toFuture()
                : new Lookup<>(cache, reader, writer, flights, key, loader, transactions.joinIfWriting()).run();
    }

    /** Gives the values of the ids, in their order and without those that have none. One load fetches all the misses. */
    public <K> CompletableFuture<Result<Map<K, V>>> getAll(Map<K, LocalKey<V>> keysById, Loader.Batch<K, V> loader) {
        return new BatchLookup<>(cache.stats(), reader, writer, loader, transactions.joinIfWriting()).run(keysById);
    }

    /** Gives the value from either level, or null on a miss. It loads nothing and waits for no load. */
    public CompletableFuture<@Nullable Result<V>> peek(LocalKey<V> key, Executor executor) {
        Result<V> hit = reader.localHit(key);
        return hit != null
                ? completedFuture(hit)
                : reader.read(reader.address(key), Mode.PEEK).thenApplyAsync(read -> peeked(key, read), executor);
    }

    private @Nullable Result<V> peeked(LocalKey<V> key, Read read) {
        boolean usable = read instanceof Read.Hit
                && !transactions.hasChanged(read.watch().address());
        Result<V> hit = usable ? reader.redisHit(key, reader.decode(read)) : null;
        if (hit == null) {
            cache.stats().misses.increment();
        }
        return hit;
    }

    /** Replaces the entry on every node or, if the value cannot be stored, removes it. A transaction defers this. */
    public CompletableFuture<?> put(LocalKey<V> key, @Nullable V value, Executor executor) {
        return writer.put(key, value, executor);
    }

    /** Removes the entry on every node, whatever its type. A transaction defers this. */
    public CompletableFuture<?> invalidate(LocalKey<V> key) {
        return transactions.invalidate(List.of(cache.entry(key)), InvalidationTiming.AFTER_COMMIT);
    }

    /** Removes one scope or, with none given, all entries. A transaction defers this. */
    public CompletableFuture<?> clear(@Nullable String scope) {
        return transactions.invalidate(List.of(cache.allEntries(scope)), InvalidationTiming.AFTER_COMMIT);
    }
}
