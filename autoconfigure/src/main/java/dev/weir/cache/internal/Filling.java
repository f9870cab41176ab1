package dev.weir.cache.internal;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.weir.cache.internal.CacheStats.Uncached;
import dev.weir.cache.internal.Flight.Outcome;
import dev.weir.cache.internal.codec.ValueCodec.Encoded;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** What becomes of one entry once its load has ended. */
final class Filling {

    private final Query query;
    private final Read claimed;
    private final View view;
    private final NamedCache cache;
    private final Store store;

    Filling(Query query, Read claimed) {
        this.query = query;
        this.claimed = claimed;
        this.view = query.view;
        this.cache = view.cache();
        this.store = cache.engine.store;
    }

    /** Stores the value if it may be and can be: now, or after the commit of a read-write transaction. */
    CompletableFuture<Outcome> store(
            @Nullable Object value, Predicate<@Nullable Object> unless, @Nullable Transaction transaction) {
        long ttlMillis = cache.policy().drawTtlMillis(value);
        Uncached declined = unless.test(value) ? Uncached.UNLESS : ttlMillis == 0 ? Uncached.NULL : null;
        if (declined != null) {
            count(declined);
        }
        Encoded encoded = declined == null ? view.encode(value) : null;
        boolean outage = claimed.claim() == null;
        if (encoded == null) {
            // Within a transaction, the value that outdates the old entry may yet be rolled back.
            return store.release(view, claimed, transaction == null)
                    .thenApply(done -> new Outcome(null, false, outage));
        }
        if (outage) {
            count(Uncached.REDIS_UNAVAILABLE);
            return completedFuture(unconfirmed(encoded));
        }
        if (transaction != null) {
            transaction.fill(claimed.address(), () -> fill(encoded, ttlMillis), () -> count(Uncached.TRANSACTION));
            return completedFuture(Outcome.UNSTORED);
        }
        return fill(encoded, ttlMillis);
    }

    @SuppressWarnings("FutureReturnValueIgnored")
    private CompletableFuture<Outcome> fill(Encoded encoded, long ttlMillis) {
        long sent = cache.engine.time.nanos();
        return store.fill(view, claimed, encoded.json(), ttlMillis).thenApply(filled -> switch (filled) {
            case STORED -> {
                long life = cache.policy().localLifeMillis(0, ttlMillis);
                Copy copy = view.copyOf(encoded.readBack(), encoded.json().length, claimed, sent, life);
                query.remember(copy);
                yield new Outcome(copy, true, false);
            }
            case SUPERSEDED -> {
                count(Uncached.SUPERSEDED);
                yield Outcome.RETRY;
            }
            case OUTAGE -> {
                count(Uncached.REDIS_UNAVAILABLE);
                // A full Redis refuses the fill but still takes this, which spares other nodes their wait.
                store.release(view, claimed, false);
                yield unconfirmed(encoded);
            }
        });
    }

    /** Good for the callers who waited for it, but kept for no one: a local copy never outlives its Redis entry. */
    private Outcome unconfirmed(Encoded encoded) {
        return new Outcome(view.copyOf(encoded.readBack(), 0, claimed, 0, 0), true, true);
    }

    /**
     * After a failed load, reads the older entry that may be served instead, or gives null. Redis is asked again, because
     * the entry may have been invalidated during the load.
     */
    CompletableFuture<@Nullable Read> fallback(Throwable error) {
        CompletableFuture<?> released = store.release(view, claimed, false);
        if (!isServable(claimed) || !(error instanceof Exception) || error instanceof CancellationException) {
            return released.thenApply(done -> null);
        }
        return store.read(view, claimed.address(), Store.Mode.PEEK)
                .thenCombine(released, (read, done) -> isServable(read) ? read : null);
    }

    /** Takes note that callers get older entries and never see this error. */
    void servedStale(Throwable error) {
        cache.stats().staleServes.increment();
        view.warnOnce("stale", "serves an older entry because its load failed", error);
    }

    private boolean isServable(Read read) {
        return read.entry() != null
                && read.remainingMillis() + cache.policy().staleIfError().toMillis() > 0;
    }

    private void count(Uncached reason) {
        cache.stats().uncached(reason).increment();
    }
}
