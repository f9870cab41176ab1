package dev.weir.cache.internal.core;

import dev.weir.cache.internal.codec.Snapshot;
import dev.weir.cache.internal.codec.UnfitException;
import dev.weir.cache.internal.codec.ValueCodec;
import dev.weir.cache.internal.codec.ValueCodec.Encoded;
import dev.weir.cache.internal.local.LocalEntry;
import dev.weir.cache.internal.local.Stamps;
import dev.weir.cache.internal.model.CacheClock;
import dev.weir.cache.internal.model.CachePolicy;
import dev.weir.cache.internal.model.CacheStats.Uncached;
import dev.weir.internal.config.Names;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Prepares a value for storing, or counts and logs why it cannot be stored.
 *
 * @param copies false if this encoder's callers share instances
 */
record ValueEncoder<V>(NamedCache cache, ValueCodec<V> codec, boolean copies, CacheClock clock) {

    /** A value that is ready to be stored. */
    record Prepared<V>(Encoded<V> encoded, long ttlMillis, long sinceNanos) {
        /** An entry that is not kept, for callers who may be served the value all the same. */
        LocalEntry<V> unkept(Stamps.Watch watch) {
            return new LocalEntry<>(encoded.readBack(), 0, watch, 0, 0);
        }
    }

    /** Returns null if the value is not to be stored. */
    @Nullable
    Prepared<V> prepare(@Nullable V value) {
        long since = clock.nanos();
        long ttlMillis = ttlMillis(value);
        if (ttlMillis == 0) {
            count(value == null ? Uncached.NULL : Uncached.EXPIRED);
            return null;
        }
        Encoded<V> encoded = encode(value);
        return encoded == null ? null : new Prepared<>(encoded, ttlMillis, since);
    }

    /** A life that the value itself gave runs on while its transaction is open. */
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

    private long ttlMillis(@Nullable V value) {
        try {
            return cache.policy().drawTtlMillis(value, clock);
        } catch (RuntimeException failure) {
            cache.warnOnce("ttlFrom", "returns a value uncached, because its ttlFrom failed", failure);
            return 0;
        }
    }

    private @Nullable Encoded<V> encode(@Nullable V value) {
        CachePolicy policy = cache.policy();
        boolean local = policy.storesLocally();
        boolean copied = copies && policy.copy();
        if (local && !copied) {
            return shared(value);
        }
        try {
            Encoded<V> encoded = codec.encode(value, policy.maxValueSize());
            return copied
                    ? encoded
                    : new Encoded<>(
                            encoded.bytes(), Snapshot.shared(encoded.readBack().value()));
        } catch (UnfitException unfit) {
            if (local && !unfit.isTooLarge()) {
                return shared(value);
            }
            Uncached reason = unfit.isTooLarge() ? Uncached.TOO_LARGE : Uncached.UNFIT;
            count(reason);
            String property = "weir.caches." + Names.printable(cache.name());
            String fix = unfit.isTooLarge()
                    ? "; raise " + property + ".max-value-size"
                    : ". To keep such values in each node's memory, set " + property + ".store: local";
            cache.warnOnce(
                    reason + codec.shape(),
                    "returns a value uncached: the " + unfit.getMessage() + fix,
                    unfit.getCause());
            return null;
        }
    }

    private Encoded<V> shared(@Nullable V value) {
        return new Encoded<>(new byte[0], Snapshot.shared(value));
    }
}
