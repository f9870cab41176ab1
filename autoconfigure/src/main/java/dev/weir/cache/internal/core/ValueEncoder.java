package dev.weir.cache.internal.core;

import dev.weir.cache.internal.codec.AuthoredNull;
import dev.weir.cache.internal.codec.Entities;
import dev.weir.cache.internal.codec.HeapSize;
import dev.weir.cache.internal.codec.Responses;
import dev.weir.cache.internal.codec.Snapshot;
import dev.weir.cache.internal.codec.UnfitException;
import dev.weir.cache.internal.codec.ValueCodec;
import dev.weir.cache.internal.codec.ValueCodec.Encoded;
import dev.weir.cache.internal.local.LocalEntry;
import dev.weir.cache.internal.local.LocalKey;
import dev.weir.cache.internal.local.Stamps;
import dev.weir.cache.internal.local.Terms;
import dev.weir.cache.internal.model.CacheClock;
import dev.weir.cache.internal.model.CachePolicy;
import dev.weir.cache.internal.model.CacheStats.Uncached;
import dev.weir.internal.config.Names;
import java.lang.reflect.Field;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Prepares a value for storing, or counts and logs why it cannot be stored.
 *
 * @param copies false if this encoder's callers share instances
 */
record ValueEncoder<V>(NamedCache cache, ValueCodec<V> codec, boolean copies, CacheClock clock) {

    /** A value that is ready to be stored. */
    record Prepared<V>(Encoded<V> encoded, boolean put, long ttlMillis, long sinceNanos) {
        /** An entry that is not kept, for callers who may be served the value all the same. */
        LocalEntry<V> unkept(Stamps.Watch watch) {
            return new LocalEntry<>(encoded.readBack(), put, 0, watch, 0, 0);
        }
    }

    /**
     * Returns null if the value is not to be stored.
     *
     * @param put false if it was loaded
     */
    @Nullable
    Prepared<V> prepare(LocalKey<V> key, @Nullable V value, boolean put) {
        if (Responses.isUncacheable(value)) {
            count(Uncached.UNLESS);
            return null;
        }
        long since = clock.nanos();
        CachePolicy policy = cache.policyOf(key);
        boolean keepsAny = key.terms().keepsAnyValue() && !policy.storeIsSet();
        boolean changesInPlace = keepsAny && HeapSize.holds(value, ValueEncoder::isMeantToChange) && mayShare(value);
        // What is changed in place cannot be loaded again either.
        long ttlMillis = ttlMillis(key, value, put || changesInPlace);
        if (ttlMillis == 0) {
            count(value == null ? Uncached.NULL : Uncached.EXPIRED);
            return null;
        }
        String author = key.terms().author();
        Encoded<V> encoded = value == null && !author.isEmpty()
                ? AuthoredNull.encode(author)
                : changesInPlace ? shared(value) : encode(policy, value, keepsAny);
        return encoded == null ? null : new Prepared<>(encoded, put, ttlMillis, since);
    }

    /**
     * Returns the TTL for storing it now. With {@code ttlFrom}, the time that it has waited for a commit is taken off.
     */
    long millisLeft(Prepared<V> value) {
        long passed = cache.policy().ttlFrom() == null
                ? 0
                : TimeUnit.NANOSECONDS.toMillis(clock.nanos() - value.sinceNanos());
        return Math.max(1, value.ttlMillis() - passed);
    }

    /** Returns a value's bytes as they are now, or none if it has none. */
    byte[] bytesOf(@Nullable V value) {
        try {
            return codec.encode(value, cache.policy().maxValueSize()).bytes();
        } catch (UnfitException unfit) {
            return new byte[0];
        }
    }

    void count(Uncached reason) {
        cache.stats().uncached(reason).increment();
    }

    private long ttlMillis(LocalKey<V> key, @Nullable V value, boolean put) {
        Terms.Expiry expiry = key.terms().expiry();
        try {
            return cache.policyOf(key).drawTtlMillis(value, expiry == null ? null : expiry.of(value, put), clock);
        } catch (RuntimeException failure) {
            cache.warnOnce(
                    "ttlFrom",
                    "returns a value uncached, because its "
                            + (cache.policy().ttlFrom() != null ? "ttlFrom" : "TtlFunction") + " failed",
                    failure);
            return 0;
        }
    }

    private @Nullable Encoded<V> encode(CachePolicy policy, @Nullable V value, boolean keepsAny) {
        boolean local = policy.storesLocally();
        boolean copied = copies && policy.copy();
        if (local && !copied && mayShare(value)) {
            return shared(value);
        }
        try {
            Encoded<V> encoded = codec.encode(value, policy.maxValueSize());
            V readBack = encoded.readBack().value();
            return new Encoded<>(
                    encoded.bytes(),
                    copied ? encoded.readBack() : Snapshot.shared(readBack),
                    !local && !policy.storeIsSet() && hidesText(readBack));
        } catch (UnfitException unfit) {
            boolean shareable = !unfit.isTooLarge() && mayShare(value);
            if (shareable && (local || keepsAny)) {
                return shared(value);
            }
            Uncached reason = unfit.isTooLarge() ? Uncached.TOO_LARGE : Uncached.UNFIT;
            count(reason);
            if (reason == Uncached.UNFIT) {
                cache.stats().whyUnfit = "the " + unfit.getMessage();
            }
            String fix = unfit.isTooLarge()
                    ? "; raise " + property("max-value-size")
                    : shareable ? ". To keep such values in each node's memory, set " + property("store: local") : "";
            cache.warnOnce(
                    reason + codec.shape(),
                    "returns a value uncached: the " + unfit.getMessage() + fix,
                    unfit.getCause());
            return null;
        }
    }

    /** A counter or a lock in a cache is changed in place, which a copy would hide from the next caller. */
    private static boolean isMeantToChange(Object part) {
        return part.getClass().getName().startsWith("java.util.concurrent.");
    }

    /** An entity still belongs to its transaction, which may change it and roll back. */
    private boolean mayShare(@Nullable V value) {
        return Entities.in(value).isEmpty();
    }

    private boolean hidesText(@Nullable V value) {
        Field hidden = codec.hiddenTextIn(value);
        if (hidden == null) {
            return false;
        }
        String why = hidden.getDeclaringClass().getSimpleName() + "." + hidden.getName() + " is hidden from JSON."
                + " No other node gets it, even after a put. If that is no secret, set " + property("store: redis");
        cache.stats().keptLocal.increment();
        cache.stats().whyKeptLocal = why;
        cache.warnOnce("hidden", "keeps a value out of Redis, as " + why, null);
        return true;
    }

    private String property(String setting) {
        return "weir.caches." + Names.printable(cache.name()) + "." + setting;
    }

    private Encoded<V> shared(@Nullable V value) {
        return new Encoded<>(new byte[0], Snapshot.shared(value), true);
    }
}
