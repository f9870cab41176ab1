package dev.weir.cache.internal.core;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.weir.cache.internal.codec.UnfitException;
import dev.weir.cache.internal.codec.ValueCodec;
import dev.weir.cache.internal.codec.ValueCodec.Encoded;
import dev.weir.cache.internal.local.Flight.Outcome;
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
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Stores a loaded or put value in both levels, or counts why it cannot.
 *
 * @param copier null if callers share instances
 */
record EntryWriter<V>(
        NamedCache cache,
        ValueCodec<V> codec,
        @Nullable ValueCodec<V> copier,
        LocalCache local,
        CacheClock clock,
        EntryStore store,
        CacheTransactions transactions) {

    Future<?> keepLease(Read read) {
        return store.keepLease(read);
    }

    /** Ends a load that failed, so that other nodes stop waiting for it. */
    CompletableFuture<?> release(Read read) {
        return store.release(read, false);
    }

    /** Stores a loaded value now or, in a read-write transaction, after the commit. */
    CompletableFuture<Outcome<V>> fill(
            LocalKey<V> key,
            Read read,
            @Nullable V value,
            Predicate<@Nullable V> unless,
            @Nullable CacheSynchronization transaction) {
        long ttlMillis = cache.policy().drawTtlMillis(value);
        Uncached declined = unless.test(value) ? Uncached.UNLESS : ttlMillis == 0 ? Uncached.NULL : null;
        if (declined != null) {
            count(declined);
        }
        Encoded<V> encoded = declined == null ? encode(value) : null;
        if (encoded == null) {
            // The old entry is out of date, unless the new value came from a transaction that may yet roll back.
            return store.release(read, transaction == null)
                    .thenApply(done -> new Outcome<>(null, false, !(read instanceof Read.Claimed)));
        }
        if (!(read instanceof Read.Claimed claim)) {
            return completedFuture(unavailable(read, encoded));
        }
        if (transaction != null) {
            transaction.fill(
                    read.watch().address(),
                    () -> fill(key, claim, encoded, ttlMillis),
                    () -> count(Uncached.TRANSACTION));
            return completedFuture(Outcome.unstored());
        }
        return fill(key, claim, encoded, ttlMillis);
    }

    @SuppressWarnings("FutureReturnValueIgnored")
    private CompletableFuture<Outcome<V>> fill(
            LocalKey<V> key, Read.Claimed claim, Encoded<V> encoded, long ttlMillis) {
        long sent = clock.nanos();
        CachePolicy policy = cache.policy();
        return store.fill(claim, encoded.bytes(), ttlMillis, policy).thenApply(fill -> switch (fill) {
            case STORED -> {
                long life = policy.localLifeMillis(0, ttlMillis);
                var entry =
                        new LocalEntry<>(encoded.readBack(), copier, encoded.bytes().length, claim.watch(), sent, life);
                if (policy.isLocal()) {
                    local.put(key, entry);
                }
                yield new Outcome<>(entry, true, false);
            }
            case SUPERSEDED -> {
                count(Uncached.SUPERSEDED);
                yield new Outcome<>(null, true, false);
            }
            case UNAVAILABLE -> {
                // A full Redis refuses the fill but can still release the lease, so that other nodes stop waiting.
                release(claim);
                yield unavailable(claim, encoded);
            }
        });
    }

    /** Those who waited get the value, but it is not kept: a local entry must never outlive its Redis entry. */
    private Outcome<V> unavailable(Read read, Encoded<V> encoded) {
        count(Uncached.REDIS_UNAVAILABLE);
        return new Outcome<>(new LocalEntry<>(encoded.readBack(), copier, 0, read.watch(), 0, 0), true, true);
    }

    CompletableFuture<?> put(LocalKey<V> key, @Nullable V value, Executor executor) {
        CachePolicy policy = cache.policy();
        long ttlMillis = policy.enabled() ? policy.drawTtlMillis(value) : 0;
        Encoded<V> encoded = ttlMillis == 0 ? null : encode(value);
        if (encoded == null) {
            return transactions.invalidate(List.of(cache.entry(key)), InvalidationTiming.AFTER_COMMIT);
        }
        EntryAddress address = cache.address(key, codec.shape());
        return store.read(address, EntryStore.Mode.PUT, policy, cache.stats())
                .thenComposeAsync(fenced -> put(fenced, encoded.bytes(), ttlMillis), executor);
    }

    private CompletableFuture<?> put(Read fenced, byte[] value, long ttlMillis) {
        Supplier<CompletableFuture<?>> write = () -> {
            if (!(fenced instanceof Read.Claimed)) {
                count(Uncached.REDIS_UNAVAILABLE);
            }
            return store.put(fenced, value, ttlMillis, cache.policy());
        };
        CacheSynchronization transaction = transactions.join();
        if (transaction == null) {
            return write.get();
        }
        transaction.put(fenced.watch().address(), write);
        return Futures.DONE;
    }

    private @Nullable Encoded<V> encode(@Nullable V value) {
        try {
            return codec.encode(value, cache.policy().maxValueSize());
        } catch (UnfitException unfit) {
            Uncached reason = unfit.isTooLarge() ? Uncached.TOO_LARGE : Uncached.UNFIT;
            count(reason);
            String fix = unfit.isTooLarge() ? "; raise weir.caches." + cache.name() + ".max-value-size" : "";
            cache.warnOnce(
                    reason + codec.shape(),
                    "returns a value uncached: the " + unfit.getMessage() + fix,
                    unfit.getCause());
            return null;
        }
    }

    private void count(Uncached reason) {
        cache.stats().uncached(reason).increment();
    }
}
