package dev.weir.cache.internal.core;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.weir.cache.internal.local.Flight;
import dev.weir.cache.internal.local.LocalEntry;
import dev.weir.cache.internal.local.LocalKey;
import dev.weir.cache.internal.local.Terms;
import dev.weir.cache.internal.model.CachePolicy;
import dev.weir.cache.internal.model.InvalidationTarget;
import dev.weir.cache.internal.model.Scope;
import dev.weir.cache.internal.model.Writers;
import dev.weir.cache.internal.remote.EntryStore.Mode;
import dev.weir.cache.internal.remote.Read;
import dev.weir.cache.internal.tx.Write;
import dev.weir.cache.internal.tx.Writes;
import dev.weir.internal.async.CallerThread;
import dev.weir.internal.async.Result;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import reactor.util.context.Context;
import reactor.util.context.ContextView;

/**
 * A cache as one type of value: the core that the annotations, the injected API and Spring's {@code Cache} call. Call
 * it on the caller's thread, whose transaction it joins. It never blocks: later steps run on the executor that the call
 * brings, which is a {@link CallerThread} for a caller that waits.
 */
public final class TypedCache<V> {

    private final NamedCache cache;
    private final EntryReader<V> reader;
    private final CacheParts<V> parts;
    private final Writes writes;

    /** The lookups in progress that other callers may join. */
    private final Map<String, Flight<V>> flights = new ConcurrentHashMap<>();

    /** Whether the next local hit of {@link #get} is to be verified. */
    private final AtomicBoolean picked = new AtomicBoolean();

    TypedCache(CacheParts<V> parts) {
        this.parts = parts;
        this.cache = parts.cache();
        this.reader = parts.reader();
        this.writes = reader.writes();
    }

    /** Takes encoded tags. Throws {@link IllegalArgumentException} if the key is unusable. */
    public LocalKey<V> key(Scope scope, @Nullable Object key, List<String> tags, Terms terms) {
        return cache.key(this, scope, key, tags, terms);
    }

    /** The first step of {@link #get}, for callers that would otherwise build a loader for each local hit. */
    public @Nullable Result<V> getLocal(LocalKey<V> key) {
        return leavesToVerify(key) ? null : reader.localHit(key, Context.empty(), true);
    }

    /**
     * As {@link #getLocal}, but also gives the value that the call's transaction will store when it commits.
     *
     * @param canLoad whether the caller would load the value on a miss
     */
    public @Nullable Result<V> getLocalOrPending(LocalKey<V> key, ContextView context, boolean canLoad) {
        if (canLoad && leavesToVerify(key)) {
            return null;
        }
        Result<V> hit = reader.localHit(key, context, canLoad);
        return hit != null ? hit : reader.pendingHit(key, context, canLoad);
    }

    /** A hit that is to be verified needs a loader, so it is left to {@link #get}. */
    private boolean leavesToVerify(LocalKey<V> key) {
        CachePolicy policy = cache.policyOf(key);
        if (policy.verify() == 0) {
            return false;
        }
        boolean picks = isHeld(key) && parts.verifier().picks(policy);
        if (picks) {
            picked.set(true);
        }
        return picks || Verifier.isRunning();
    }

    /** Whether this node's memory has an entry. */
    public boolean isHeld(LocalKey<V> key) {
        return cache.local().get(key) != null;
    }

    /** Gives the value from either level, or else from one load that all callers on all nodes share. */
    public CompletableFuture<Result<V>> get(LocalKey<V> key, Loader<V> loader) {
        if (loader.role() == Loader.Role.REFRESHER && Verifier.isRunning()) {
            return new Verification<>(parts).run(key, loader);
        }
        Result<V> hit = reader.localHit(key, loader.context(), true);
        if (hit == null) {
            return new Lookup<>(parts, flights, key, loader, reader.originOf(loader.context())).run();
        }
        if ((picked.get() && picked.getAndSet(false)) || parts.verifier().picks(cache.policyOf(key))) {
            parts.verifier().submit(cache, key, loader.again());
        }
        return hit.toFuture();
    }

    /**
     * As {@link #get}, for a loader that the application passes by hand, with no {@code unless} and no Reactor context.
     */
    public CompletableFuture<Result<V>> get(
            LocalKey<V> key, Supplier<CompletableFuture<Result<V>>> code, Executor executor) {
        return get(key, code, executor, Loader.Role.CALLER);
    }

    private CompletableFuture<Result<V>> get(
            LocalKey<V> key, Supplier<CompletableFuture<Result<V>>> code, Executor executor, Loader.Role role) {
        Runnable again = () -> CallerThread.run(thread -> get(key, code, thread, Loader.Role.REFRESHER));
        return get(key, new Loader<>(() -> executor, load -> code.get(), Context.empty(), value -> false, role, again));
    }

    /** As {@link #get}, for a loader that offers a value to put. It is stored at once, even in a transaction. */
    public CompletableFuture<Result<V>> getOrPut(LocalKey<V> key, Loader<V> loader) {
        return new Lookup<>(parts, flights, key, loader, new Origin(writes.none(), List.of(), true)).run();
    }

    /**
     * Gives the values of the ids, in their order and without those that have none. One load fetches all the misses.
     */
    public <K> CompletableFuture<Result<Map<K, V>>> getAll(Map<K, LocalKey<V>> keysById, Loader.Batch<K, V> loader) {
        return loader.role() == Loader.Role.REFRESHER && Verifier.isRunning()
                ? new Verification<>(parts).run(keysById, loader)
                : new BatchLookup<>(parts, loader).run(keysById);
    }

    /** Gives the value from either level. It loads nothing and waits for no load. */
    public CompletableFuture<Peek<V>> peek(LocalKey<V> key, Executor executor) {
        Result<V> local = reader.localHit(key, Context.empty(), false);
        if (local != null) {
            return completedFuture(new Peek<>(local, null));
        }
        return peek(key, executor, reader.originOf(Context.empty()), 0);
    }

    private CompletableFuture<Peek<V>> peek(LocalKey<V> key, Executor executor, Origin origin, int skip) {
        return reader.read(key, reader.address(key), Mode.PEEK, origin, skip)
                .thenComposeAsync(
                        read -> {
                            boolean bypassed = origin.unit().hasChanged(read.address());
                            LocalEntry<V> entry =
                                    read instanceof Read.Hit && !bypassed ? reader.decode(key, read) : null;
                            if (reader.passesOver(key, entry, skip)) {
                                return peek(key, executor, origin, skip + 1);
                            }
                            Result<V> hit = reader.storeHit(key, entry);
                            if (hit == null) {
                                cache.stats().misses.increment();
                                reader.countRead(read.address());
                            } else {
                                parts.runner().served(read.address(), origin.loads());
                            }
                            return completedFuture(new Peek<>(
                                    hit, hit != null || bypassed ? null : origin.beganNanos(cache.policy())));
                        },
                        executor);
    }

    /**
     * Replaces the entry on every node or, if the value cannot be stored, removes it. A transaction defers this.
     *
     * @param missedNanos that of the caller's earlier miss of this key, if any. The put then yields to any change since
     */
    public CompletableFuture<?> putByHand(LocalKey<V> key, @Nullable V value, @Nullable Long missedNanos) {
        Write write = writes.begin(Context.empty());
        if (missedNanos != null) {
            parts.writer().put(key, value, write, Writers.FILL, missedNanos);
        } else {
            parts.writer().put(key, value, write, Writers.PUT, write.isInTransaction() ? System.nanoTime() : null);
        }
        return write.end(null);
    }

    /**
     * Adds the result of a method that began at this {@link System#nanoTime()} to its write. Any change since overtakes
     * it.
     */
    public void putResult(LocalKey<V> key, @Nullable V value, Write write, long beganNanos) {
        parts.writer()
                .put(
                        key,
                        value,
                        write,
                        Writers.ANY,
                        Math.min(beganNanos, write.unit().beganNanos()));
    }

    /** The key's entries, whatever their type. */
    public List<InvalidationTarget> entries(LocalKey<V> key) {
        return reader.location().entries(key);
    }

    public List<InvalidationTarget> allEntries(Scope scope) {
        return reader.location().allEntries(scope);
    }

    public Writes writes() {
        return writes;
    }
}
