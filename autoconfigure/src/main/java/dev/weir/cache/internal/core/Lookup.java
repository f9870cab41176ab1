package dev.weir.cache.internal.core;

import dev.weir.cache.internal.local.Flight;
import dev.weir.cache.internal.local.Flight.Outcome;
import dev.weir.cache.internal.local.Flight.Outcome.Kind;
import dev.weir.cache.internal.local.LocalEntry;
import dev.weir.cache.internal.local.LocalKey;
import dev.weir.cache.internal.model.CachePolicy;
import dev.weir.cache.internal.model.CacheStats;
import dev.weir.cache.internal.model.EntryAddress;
import dev.weir.cache.internal.remote.EntryStore.Mode;
import dev.weir.cache.internal.remote.EntryStore.Renewal;
import dev.weir.cache.internal.remote.Read;
import dev.weir.cache.internal.tx.UnitOfWork;
import dev.weir.internal.async.CallerThread;
import dev.weir.internal.async.Futures;
import dev.weir.internal.async.Result;
import dev.weir.internal.async.Threads;
import io.micrometer.observation.Observation;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * One call for one key, after the local level has missed: join a flight, read Redis, wait for a lease, load, fill. Its
 * steps run one after another, each on the call's executor.
 *
 * <p>In an outage it runs the method and stores nothing, not even a local copy. Callers on this node still share that
 * load.
 */
final class Lookup<V> {

    private final CacheParts<V> parts;
    private final CachePolicy policy;
    private final CacheStats stats;
    private final EntryReader<V> reader;
    private final EntryWriter<V> writer;
    private final Map<String, Flight<V>> flights;
    private final LocalKey<V> key;
    private final Loader<V> loader;
    private final Executor executor;
    private final EntryAddress address;
    private final Load.Id loadId;
    private final @Nullable Observation parent;

    /** Present only if a due entry is to be served, and left to the background. */
    private final @Nullable Runnable refreshLater;

    private final long arrivedNanos = System.nanoTime();
    private final Origin origin;
    private final boolean mayWait;

    private @Nullable Flight<V> leading;
    private long deadlineNanos;
    private boolean outage;
    private boolean retried;
    private boolean outdated;
    private TablesRead tables = TablesRead.NONE;
    private boolean fillEndsFlight;
    private final LeaseWait leaseWait = new LeaseWait();

    /** Null while this call has only peeked. */
    private @Nullable Mode lastMode;

    private int skip;

    Lookup(CacheParts<V> parts, Map<String, Flight<V>> flights, LocalKey<V> key, Loader<V> loader, Origin origin) {
        this.parts = parts;
        this.policy = parts.cache().policyOf(key);
        this.stats = parts.cache().stats();
        this.reader = parts.reader();
        this.writer = parts.writer();
        this.flights = flights;
        this.key = key;
        this.loader = loader;
        this.origin = origin;
        this.executor = loader.executor().get();
        this.address = origin.isPut() ? reader.address(key) : reader.addressToLoad(key);
        this.loadId = new Load.Id(address.key(), address.shape(), parts.cache());
        this.parent = parts.runner().parent(loader.context());
        this.refreshLater = parts.refresher().serves(parts.cache(), loader.role()) ? loader.again() : null;
        // Any other load, even on another node, may need the event loop that this caller blocks, or its connection.
        this.mayWait = !(executor instanceof CallerThread && Threads.isEventLoop())
                && !origin.unit().holdsConnection();
        startWaiting();
    }

    private void startWaiting() {
        deadlineNanos = System.nanoTime() + (mayWait ? policy.loadWait().toNanos() : 0);
    }

    CompletableFuture<Result<V>> run() {
        for (Load enclosing : origin.loads()) {
            if (enclosing.loads(loadId)) {
                return callLoader();
            }
        }

        UnitOfWork unit = origin.unit();
        if (unit.isInsideWriteOf(address)) {
            return bypass();
        }
        if (unit.writes()) {
            // A load on another thread would leave the transaction, so an asynchronous call is not cached in one.
            LocalEntry<V> known = parts.cache().local().get(key);
            return unit.hasChanged(address)
                            || (unit.writesOnThisThread() && !(executor instanceof CallerThread))
                            || needsOwnEntities(known)
                    ? bypass()
                    : read(Mode.FENCE);
        }
        if (loader.role() != Loader.Role.CALLER) {
            // A refresher that joined a flight would be served the entry that it is to replace.
            return read(loader.role() == Loader.Role.REFRESHER ? Mode.LEASE : Mode.FENCE);
        }
        return origin.mustShowSql(policy) ? read(Mode.FENCE) : share();
    }

    private CompletableFuture<Result<V>> share() {
        if (policy.hasLocalLevel() || outage) {
            return leadOrFollow();
        }
        // With no local level each caller must see Redis for itself, so only misses share a flight.
        return then(reader.read(key, address, Mode.PEEK, origin, skip), peek -> {
            outage = peek instanceof Read.Unavailable;
            return peek instanceof Read.Hit hit
                            && (refreshLater != null
                                    || !policy.isDue(hit.stored().ageMillis()))
                    ? serve(hit)
                    : leadOrFollow();
        });
    }

    private CompletableFuture<Result<V>> leadOrFollow() {
        Flight<V> mine = new Flight<>(flights, address.key() + address.shape(), policy.loadWait());
        Flight<V> flight = mine.leadOrJoin(retried);
        if (!flight.equals(mine)) {
            return then(flight.await(deadlineNanos), outcome -> follow(outcome, flight.isNewerThan(arrivedNanos)));
        }
        leading = mine;
        return read(refreshLater != null ? Mode.LEASE_IF_MISSING : Mode.LEASE).whenComplete((result, failure) -> {
            if (!fillEndsFlight) {
                mine.finish(Outcome.unshared(false));
            }
        });
    }

    /**
     * Takes the outcome of another caller's lookup. If that is {@code newer}, it was read or loaded after this call
     * began, and may be served even if it has been invalidated since.
     */
    private CompletableFuture<Result<V>> follow(Outcome<V> outcome, boolean newer) {
        if (System.nanoTime() - deadlineNanos >= 0 && outcome.entry() == null && mayWait) {
            parts.cache()
                    .warnOnce(
                            "load-wait",
                            "kept a caller waiting for all of load-wait. The load is slow,"
                                    + " or asks for its own entry from another thread",
                            null);
        }
        outage |= outcome.outage();
        LocalEntry<V> entry = outcome.entry();
        // With no local level, each caller must see Redis for itself, unless Redis is unavailable.
        boolean fromMemory = policy.hasLocalLevel() || outcome.outage();
        boolean stillValid = entry != null
                && outcome.kind() != Kind.SUPERSEDED
                && fromMemory
                && entry.isValidFor(key.tags())
                && entry.confirmedNanos() >= Load.lastStart(origin.loads());
        if (entry != null && (stillValid || (newer && entry.hasTags(key.tags())))) {
            if (needsOwnEntities(entry)) {
                return bypass();
            }
            if (outcome.kind() == Kind.SUPERSEDED) {
                origin.outdateLoads();
            }
            parts.runner().served(entry.address(), origin.loads());
            Result<V> shared = outcome.kind() == Kind.STALE
                    ? reader.serveStale(key, entry)
                    : reader.serve(key, entry, fromMemory ? stats.localHits : stats.redisHits);
            noteServed(entry, shared);
            return shared != null ? shared.toFuture() : read(Mode.FENCE);
        }
        if (outcome.kind() != Kind.UNSHARED && !retried) {
            retried = true;
            startWaiting();
            return share();
        }
        return read(Mode.FENCE);
    }

    private CompletableFuture<Result<V>> read(Mode mode) {
        lastMode = mode;
        beginRead();
        return outage
                ? load(new Read.Unavailable(reader.watch(address)))
                : then(reader.read(key, address, mode, origin, skip), this::act);
    }

    private CompletableFuture<Result<V>> act(Read read) {
        if (origin.unit().hasChanged(read.address())) {
            return bypass();
        }
        if (read instanceof Read.Busy busy) {
            return leaseWait.goesOn(busy.holder(), deadlineNanos)
                    ? then(leaseWait.pause(), done -> read(Mode.RETRY))
                    : read(Mode.FENCE);
        }
        return read instanceof Read.Hit hit ? serve(hit) : load(read);
    }

    private CompletableFuture<Result<V>> serve(Read.Hit read) {
        LocalEntry<V> entry = reader.decode(key, read);
        if (reader.passesOver(key, entry, skip)) {
            skip++;
            return lastMode == null ? share() : read(lastMode);
        }
        if (needsOwnEntities(entry)) {
            return bypass();
        }
        if (entry != null && !origin.mayTake(entry, policy)) {
            return callLoader();
        }
        Result<V> hit = reader.storeHit(key, entry);
        if (hit == null) {
            return then(reader.read(key, address, Mode.REPLACE, origin, 0), this::act);
        }
        releaseFollowers(new Outcome<>(Kind.CURRENT, entry, false));
        noteServed(entry, hit);
        parts.runner().served(read.address(), origin.loads());
        parts.verifier().offer(parts.cache(), key, loader.role(), loader.again());
        if (refreshLater != null && policy.isDue(read.stored().ageMillis())) {
            parts.refresher().submit(parts.cache(), key, refreshLater);
        }
        return hit.toFuture();
    }

    @SuppressWarnings("FutureReturnValueIgnored")
    private CompletableFuture<Result<V>> load(Read read) {
        outage = read instanceof Read.Unavailable;
        Read.Stored current = read.stored();
        if (current != null && current.remainingMillis() > 0) {
            // This is a refresh, so the followers get the current value and do not wait.
            releaseFollowers(new Outcome<>(Kind.CURRENT, reader.decode(key, read), false));
        }
        outdated = writer.wouldBeOutdated(read, origin) || origin.unit().hasUnsavedState();
        if (outdated) {
            origin.outdateLoads();
        }
        if (outdated && origin.unit().isOlderThanCall()) {
            // Other callers can read newer data than this one, so they must not wait for it.
            writer.release(key, read);
            releaseFollowers(new Outcome<>(Kind.CANCELLED, null, outage));
        }
        if (leading != null) {
            leading.beginLoad(read.watch());
        }
        Renewal renewal = parts.cache().store().keepLease(read);
        return then(callLoader(), result -> result.error() == null ? fill(read, result) : recover(read, result.error()))
                .whenComplete((result, failure) -> {
                    renewal.stop();
                    if (failure != null) {
                        writer.release(key, read);
                    }
                });
    }

    private CompletableFuture<Result<V>> fill(Read read, Result<V> loaded) {
        EntryWriter.Filling<V> filling =
                writer.fill(key, read, loaded.value(), loader.unless(), origin, outdated, tables);
        fillEndsFlight = true;
        CompletableFuture<Result<V>> filled = filling.outcome()
                .whenComplete(
                        (outcome, failure) -> releaseFollowers(failure == null ? outcome : Outcome.unshared(false)))
                .thenApply(outcome -> loaded);

        if (!tables.isComplete() && parts.cache().readsNoDatabase()) {
            return then(filled, this::preferPut);
        }
        return filling.awaited() ? filled : loaded.toFuture();
    }

    /**
     * Under {@code tables = auto}, a load skips an entry that was put. But a method that runs no SQL may only be a stub
     * for values that come from puts, so such an entry wins over its result.
     */
    private CompletableFuture<Result<V>> preferPut(Result<V> loaded) {
        return then(reader.read(key, reader.address(key), Mode.PEEK, origin, skip), read -> {
            LocalEntry<V> entry = read instanceof Read.Hit ? reader.decode(key, read) : null;
            Result<V> put = entry != null && entry.wasPut() && !origin.unit().hasChanged(read.address())
                    ? reader.copy(key, entry)
                    : null;
            return Objects.requireNonNullElse(put, loaded).toFuture();
        });
    }

    private CompletableFuture<Result<V>> recover(Read read, Throwable error) {
        beginRead();
        return then(
                writer.release(key, read).thenCombine(reader.stale(key, read, error, executor), (done, old) -> old),
                old -> {
                    Result<V> stale = reader.copy(key, old);
                    if (stale == null) {
                        releaseFollowers(new Outcome<>(
                                Futures.isCancellation(error) ? Kind.CANCELLED : Kind.UNSHARED, null, outage));
                        return Result.<V>failed(error).toFuture();
                    }
                    releaseFollowers(new Outcome<>(Kind.STALE, old, false));
                    parts.runner().served(read.address(), origin.loads());
                    reader.servedStale(1, error);
                    return stale.toFuture();
                });
    }

    private CompletableFuture<Result<V>> bypass() {
        stats.uncached(CacheStats.Uncached.TRANSACTION).increment();
        return callLoader().thenApply(result -> {
            if (executor instanceof CallerThread) {
                writer.loadedPastCache(address, result.value(), origin.unit());
            }
            return result;
        });
    }

    /** A copy of an entity is not managed, so a transaction's edits to it would be lost. */
    private boolean needsOwnEntities(@Nullable LocalEntry<V> entry) {
        return entry != null && origin.unit().needsOwnEntities(entry);
    }

    private void noteServed(@Nullable LocalEntry<V> entry, @Nullable Result<V> hit) {
        if (!origin.isPut()) {
            reader.noteServed(entry, hit);
        }
    }

    private CompletableFuture<Result<V>> callLoader() {
        LoadRunner.Ending ending = (wasOutdated, read) -> {
            outdated |= wasOutdated;
            tables = read;
        };
        reader.countRead(address);
        return parts.runner().start(loadId, 1, origin, policy, ending, parent, loader.load());
    }

    private void beginRead() {
        if (leading != null) {
            leading.beginRead();
        }
    }

    private void releaseFollowers(Outcome<V> outcome) {
        if (leading != null) {
            leading.finish(outcome);
        }
    }

    private <T extends @Nullable Object> CompletableFuture<Result<V>> then(
            CompletableFuture<T> before, Function<T, CompletableFuture<Result<V>>> step) {
        // A store in memory answers at once, so the call need not leave its thread.
        return policy.storesLocally() && before.isDone()
                ? before.thenCompose(step)
                : before.thenComposeAsync(step, executor);
    }
}
