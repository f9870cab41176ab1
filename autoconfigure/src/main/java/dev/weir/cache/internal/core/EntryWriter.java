package dev.weir.cache.internal.core;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.weir.cache.internal.codec.Entities;
import dev.weir.cache.internal.core.ValueEncoder.Prepared;
import dev.weir.cache.internal.local.Flight.Outcome;
import dev.weir.cache.internal.local.Flight.Outcome.Kind;
import dev.weir.cache.internal.local.LocalEntry;
import dev.weir.cache.internal.local.LocalKey;
import dev.weir.cache.internal.local.Stamps;
import dev.weir.cache.internal.model.CacheStats.Uncached;
import dev.weir.cache.internal.model.EntryAddress;
import dev.weir.cache.internal.model.Writers;
import dev.weir.cache.internal.remote.EntryStore;
import dev.weir.cache.internal.remote.Read;
import dev.weir.cache.internal.tx.PendingPut;
import dev.weir.cache.internal.tx.UnitOfWork;
import dev.weir.cache.internal.tx.Write;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Stores a loaded or put value in both levels. */
record EntryWriter<V>(NamedCache cache, Location location, ValueEncoder<V> encoder, Stamps stamps, Database database) {

    /** Ends a load that stores nothing, so that other nodes stop waiting for it. */
    CompletableFuture<?> release(LocalKey<V> key, Read read) {
        return cache.store().release(key, read, false);
    }

    /**
     * Whether a load that starts now may read data from before the entry's last invalidation. The fence covers the
     * rest.
     */
    boolean wouldBeOutdated(Read read, Origin origin) {
        return read instanceof Read.Claimed claim
                ? !origin.isPut() && cache.store().mayHaveChanged(claim, origin.beganNanos(cache.policy()))
                : origin.unit().isOlderThanCall();
    }

    /**
     * How a fill ends.
     *
     * @param awaited false if the caller may go on before that
     */
    record Filling<V>(CompletableFuture<Outcome<V>> outcome, boolean awaited) {}

    /** Stores a loaded value now or, in a read-write transaction, after the commit. */
    Filling<V> fill(
            LocalKey<V> key,
            Read read,
            @Nullable V value,
            Predicate<@Nullable V> unless,
            Origin origin,
            boolean outdated,
            TablesRead ofLoad) {
        UnitOfWork unit = origin.unit();
        cache.noteLoad(ofLoad);
        Uncached declined = unless.test(value)
                ? Uncached.UNLESS
                : whyNotStorable(value, read.watch().address(), ofLoad, unit);
        if (declined != null) {
            encoder.count(declined);
        }
        Prepared<V> prepared = declined != null ? null : encoder.prepare(key, value, origin.isPut());
        if (prepared == null) {
            // The load has replaced the old entry, so that goes, unless the load was outdated or may be rolled back.
            return new Filling<>(
                    cache.store()
                            .release(key, read, !outdated && !unit.writes())
                            .thenApply(done -> Outcome.<V>unshared(!(read instanceof Read.Claimed))),
                    true);
        }
        TablesRead tables = ofLoad.withLaterReads(database, cache.policyOf(key).tables());
        Stamps.Watch watch = stamps.withTables(read.watch(), tables.tables());
        LocalEntry<V> unkept = prepared.unkept(watch);
        if (unit.flushesEntities() && unkept.holdsEntities()) {
            invalidateIfEdited(read.watch().address(), value, prepared.encoded().bytes(), unit);
        }
        if (!(read instanceof Read.Claimed claim)) {
            encoder.count(Uncached.REDIS_UNAVAILABLE);
            return new Filling<>(completedFuture(unavailable(unkept, tables)), true);
        }
        if (outdated) {
            encoder.count(Uncached.SUPERSEDED);
            Outcome<V> outcome = forFollowers(new Outcome<>(Kind.SUPERSEDED, unkept, false), unit);
            return new Filling<>(release(key, read).thenApply(done -> outcome), true);
        }
        if (unit.writes()) {
            unit.fillAtCommit(
                    unkept,
                    () -> fill(key, claim, watch, tables, prepared, true),
                    () -> encoder.count(Uncached.TRANSACTION));
            return new Filling<>(completedFuture(Outcome.unshared(false)), true);
        }
        CompletableFuture<Outcome<V>> filling = fill(key, claim, watch, tables, prepared, !origin.isPut());
        return new Filling<>(
                filling.thenApply(outcome -> forFollowers(outcome, unit)),
                origin.isPut()
                        || !tables.tables().isEmpty()
                        || prepared.encoded().staysLocal()
                        || !cache.store().leaveBehind(claim, prepared.encoded().bytes().length, filling));
    }

    /**
     * A superseded value is still good for callers who came before its load, but not if that read an old snapshot. With
     * tables, only the fill finds out that the snapshot is out of date.
     */
    private static <V> Outcome<V> forFollowers(Outcome<V> outcome, UnitOfWork unit) {
        return outcome.kind() == Kind.SUPERSEDED && unit.isOlderThanCall()
                ? new Outcome<>(Kind.CANCELLED, null, outcome.outage())
                : outcome;
    }

    private @Nullable Uncached whyNotStorable(
            @Nullable V value, EntryAddress address, TablesRead tables, UnitOfWork unit) {
        if (!tables.isComplete()) {
            cache.warnOnce(
                    "tables",
                    "returns a value uncached, as tables is auto and the load read no table on its own thread"
                            + " through a DataSource bean. That is also so if its caller had loaded the entities already."
                            + " Name its tables beside auto, or set tables to none and invalidate by key",
                    null);
            return Uncached.NO_TABLES;
        }
        boolean uncommitted = !tables.tables().isEmpty() && unit.hasChanged(address.withTables(tables.tables()));
        return uncommitted || unit.mayHoldUnsavedEntity(value) ? Uncached.TRANSACTION : null;
    }

    @SuppressWarnings("FutureReturnValueIgnored")
    private CompletableFuture<Outcome<V>> fill(
            LocalKey<V> key,
            Read.Claimed claim,
            Stamps.Watch watch,
            TablesRead tables,
            Prepared<V> value,
            boolean reloadable) {
        long ttlMillis = encoder.millisLeft(value);
        LocalEntry<V> entry = LocalEntry.written(
                value.encoded(), !reloadable, watch, encoder.clock().nanos(), ttlMillis, cache.policyOf(key));
        EntryStore store = cache.store(value.encoded().staysLocal());
        CompletableFuture<EntryStore.Fill> filled =
                store.fill(key, claim, entry, value.encoded().bytes(), ttlMillis, reloadable, tables.sinceNanos());
        if (!store.equals(cache.store())) {
            // Redis gets no value, so other nodes must neither wait for one nor keep the old.
            filled = filled.thenCombine(cache.store().release(key, claim, true), (fill, released) -> fill);
        }
        return filled.thenApply(this::counted).thenApply(fill -> switch (fill) {
            case STORED -> new Outcome<>(Kind.CURRENT, entry, false);
            case SUPERSEDED -> new Outcome<>(Kind.SUPERSEDED, entry, false);
            case UNAVAILABLE -> {
                // A full Redis refuses the fill but can still release the lease, so that other nodes stop waiting.
                release(key, claim);
                yield unavailable(entry, tables);
            }
        });
    }

    /** Those who waited get the value, but it is not kept: a local entry must never outlive its Redis entry. */
    private Outcome<V> unavailable(LocalEntry<V> entry, TablesRead tables) {
        return new Outcome<>(
                stamps.haveChanged(tables.tables(), tables.sinceNanos()) ? Kind.SUPERSEDED : Kind.CURRENT, entry, true);
    }

    /**
     * Takes a value that a transaction has loaded without using the cache. If the transaction edits its entities, the
     * entry is invalidated.
     */
    void loadedPastCache(EntryAddress address, @Nullable V value, UnitOfWork unit) {
        if (unit.flushesEntities()
                && !unit.hasChanged(address)
                && !Entities.in(value).isEmpty()) {
            invalidateIfEdited(address, value, encoder.bytesOf(value), unit);
        }
    }

    private void invalidateIfEdited(EntryAddress address, @Nullable V value, byte[] before, UnitOfWork unit) {
        unit.invalidateIfEdited(address, () -> !Arrays.equals(before, encoder.bytesOf(value)));
    }

    /**
     * Adds a put to a write.
     *
     * @param writer one of {@link Writers}
     * @param sinceNanos when the value was known to be current; null for the moment at which it is sent
     */
    void put(LocalKey<V> key, @Nullable V value, Write write, String writer, @Nullable Long sinceNanos) {
        Prepared<V> prepared = cache.policyOf(key).enabled() ? encoder.prepare(key, value, true) : null;
        if (prepared == null) {
            write.invalidate(location.entries(key));
            return;
        }
        // What a put's value was made of cannot be seen, so it depends only on the tables that are named.
        List<String> named = cache.policyOf(key).tables().named();
        EntryAddress address = location.address(key, encoder.codec().shape())
                .withTables(named.isEmpty() ? named : TablesRead.bounded(database.sourcesOf(named), named));
        LocalEntry<V> unkept = prepared.unkept(stamps.watch(address));
        EntryStore.Put put = cache.store(prepared.encoded().staysLocal())
                .put(
                        key,
                        address,
                        prepared.encoded(),
                        () -> encoder.millisLeft(prepared),
                        writer.equals(Writers.FILL),
                        sinceNanos);
        // The put replaces its own key, and outdates the entry's other places and spellings.
        write.invalidate(location.entries(key).stream()
                .filter(other -> !other.key().equals(address.key()))
                .toList());
        write.put(new PendingPut(unkept, writer, as -> put.send(as).thenApply(this::counted)));
        if (write.unit().flushesEntities() && unkept.holdsEntities()) {
            // The flush may still change it, as it does a @Version.
            invalidateIfEdited(address, value, prepared.encoded().bytes(), write.unit());
        }
    }

    private EntryStore.Fill counted(EntryStore.Fill fill) {
        switch (fill) {
            case STORED -> cache.stats().stores.increment();
            case SUPERSEDED -> encoder.count(Uncached.SUPERSEDED);
            case UNAVAILABLE -> encoder.count(Uncached.REDIS_UNAVAILABLE);
        }
        return fill;
    }
}
