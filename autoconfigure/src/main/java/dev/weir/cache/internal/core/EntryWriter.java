package dev.weir.cache.internal.core;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.weir.cache.internal.core.ValueEncoder.Prepared;
import dev.weir.cache.internal.local.Flight.Outcome;
import dev.weir.cache.internal.local.Flight.Outcome.Kind;
import dev.weir.cache.internal.local.LocalCache;
import dev.weir.cache.internal.local.LocalEntry;
import dev.weir.cache.internal.local.LocalKey;
import dev.weir.cache.internal.model.CacheClock;
import dev.weir.cache.internal.model.CachePolicy;
import dev.weir.cache.internal.model.CacheStats.Uncached;
import dev.weir.cache.internal.model.EntryAddress;
import dev.weir.cache.internal.remote.EntryStore;
import dev.weir.cache.internal.remote.Read;
import dev.weir.cache.internal.tx.CacheSynchronization;
import dev.weir.cache.internal.tx.CacheTransactions;
import dev.weir.cache.internal.tx.InvalidationTiming;
import dev.weir.internal.async.Futures;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Stores a loaded or put value in both levels. */
record EntryWriter<V>(
        NamedCache cache,
        Location location,
        ValueEncoder<V> encoder,
        LocalCache local,
        CacheClock clock,
        EntryStores stores,
        CacheTransactions transactions) {

    EntryStore.Renewal keepLease(LocalKey<V> key, Read read) {
        return stores.of(key).keepLease(read);
    }

    /** Ends a load that failed, so that other nodes stop waiting for it. */
    CompletableFuture<?> release(LocalKey<V> key, Read read) {
        return stores.of(key).release(read, false);
    }

    /** Stores a loaded value now or, in a read-write transaction, after the commit. */
    CompletableFuture<Outcome<V>> fill(
            LocalKey<V> key,
            Read read,
            @Nullable V value,
            Predicate<@Nullable V> unless,
            @Nullable CacheSynchronization transaction) {
        boolean declined = unless.test(value);
        if (declined) {
            encoder.count(Uncached.UNLESS);
        }
        Prepared<V> prepared = declined ? null : encoder.prepare(value);
        if (prepared == null) {
            // The old entry is out of date, unless the new value came from a transaction that may yet roll back.
            return stores.of(key)
                    .release(read, transaction == null)
                    .thenApply(done -> Outcome.<V>unshared(!(read instanceof Read.Claimed)));
        }
        if (!(read instanceof Read.Claimed claim)) {
            return completedFuture(unavailable(read, prepared));
        }
        if (transaction != null) {
            transaction.fill(
                    prepared.unkept(read.watch()),
                    () -> fill(key, claim, prepared),
                    () -> encoder.count(Uncached.TRANSACTION));
            return completedFuture(Outcome.unshared(false));
        }
        return fill(key, claim, prepared);
    }

    @SuppressWarnings("FutureReturnValueIgnored")
    private CompletableFuture<Outcome<V>> fill(LocalKey<V> key, Read.Claimed claim, Prepared<V> value) {
        long sent = clock.nanos();
        long ttlMillis = encoder.millisLeft(value);
        CachePolicy policy = cache.policy();
        return stores.of(key)
                .fill(claim, value.encoded().bytes(), ttlMillis, policy)
                .thenApply(fill -> switch (fill) {
                    case STORED -> {
                        cache.stats().stores.increment();
                        var entry = LocalEntry.written(value.encoded(), claim.watch(), sent, ttlMillis, policy);
                        if (policy.hasLocalLevel()) {
                            local.put(key, entry);
                        }
                        yield new Outcome<>(Kind.CURRENT, entry, false);
                    }
                    case SUPERSEDED -> {
                        encoder.count(Uncached.SUPERSEDED);
                        yield new Outcome<>(Kind.SUPERSEDED, value.unkept(claim.watch()), false);
                    }
                    case UNAVAILABLE -> {
                        // A full Redis refuses the fill but can still release the lease, so that other nodes stop
                        // waiting.
                        release(key, claim);
                        yield unavailable(claim, value);
                    }
                });
    }

    /** Those who waited get the value, but it is not kept: a local entry must never outlive its Redis entry. */
    private Outcome<V> unavailable(Read read, Prepared<V> value) {
        encoder.count(Uncached.REDIS_UNAVAILABLE);
        return new Outcome<>(Kind.CURRENT, value.unkept(read.watch()), true);
    }

    /** @param missed the read in which the same caller missed the key, or null */
    CompletableFuture<?> put(LocalKey<V> key, @Nullable V value, @Nullable Read missed, Executor executor) {
        Prepared<V> prepared = cache.policy().enabled() ? encoder.prepare(value) : null;
        if (prepared == null) {
            return transactions.invalidate(location.entries(key), InvalidationTiming.AFTER_COMMIT);
        }
        CompletableFuture<?> others =
                transactions.invalidate(location.otherEntries(key), InvalidationTiming.AFTER_COMMIT);
        CompletableFuture<?> own;
        if (missed == null) {
            own = fence(key)
                    .thenComposeAsync(
                            fenced -> atCommit(key, fenced, prepared, () -> replace(key, fenced, prepared)), executor);
        } else {
            // With store: local, a miss here says nothing of what other nodes hold.
            own = atCommit(
                    key,
                    missed,
                    prepared,
                    () -> missed instanceof Read.Claimed claim
                                    && !cache.policy().storesLocally()
                            ? fillOrOutdate(key, claim, prepared)
                            : replace(key, missed, prepared));
        }
        return CompletableFuture.allOf(own, others);
    }

    private CompletableFuture<Read> fence(LocalKey<V> key) {
        return stores.of(key)
                .read(
                        location.address(key, encoder.codec().shape()),
                        EntryStore.Mode.PUT,
                        cache.policy(),
                        cache.stats());
    }

    private CompletableFuture<?> atCommit(
            LocalKey<V> key, Read fenced, Prepared<V> value, Supplier<CompletableFuture<?>> write) {
        CacheSynchronization transaction = transactions.join();
        if (transaction == null) {
            return write.get();
        }
        transaction.put(
                value.unkept(fenced.watch()), write, () -> fence(key).thenCompose(anew -> replace(key, anew, value)));
        return Futures.DONE;
    }

    private CompletableFuture<?> replace(LocalKey<V> key, Read fenced, Prepared<V> value) {
        if (!(fenced instanceof Read.Claimed)) {
            encoder.count(Uncached.REDIS_UNAVAILABLE);
        } else {
            cache.stats().stores.increment();
        }
        return stores.of(key).put(fenced, value.encoded(), encoder.millisLeft(value), cache.policy());
    }

    /**
     * A put after a miss is mostly a fill, but may be a write. If another value was stored first, either may be the older,
     * so neither stays. Removing an equal one too would keep a busy key from ever being cached.
     */
    private CompletableFuture<?> fillOrOutdate(LocalKey<V> key, Read.Claimed claim, Prepared<V> value) {
        EntryAddress address = claim.watch().address();
        Read unconfirmed = new Read.Unavailable(claim.watch());
        EntryStore store = stores.of(key);
        return fill(key, claim, value)
                .<Read>thenCompose(outcome -> outcome.outage()
                        ? completedFuture(unconfirmed)
                        : outcome.kind() == Kind.CURRENT
                                ? completedFuture(claim)
                                : store.read(address, EntryStore.Mode.PEEK, cache.policy(), cache.stats()))
                .thenCompose(now -> {
                    CompletableFuture<?> outdated = Futures.DONE;
                    if (now instanceof Read.Unavailable) {
                        outdated = store.put(unconfirmed, value.encoded(), 0, cache.policy());
                    } else if (now instanceof Read.Hit hit
                            && !hit.stored().holds(value.encoded().bytes())) {
                        outdated = stores.invalidate(address);
                    }
                    return outdated.thenApply(done -> true);
                });
    }
}
