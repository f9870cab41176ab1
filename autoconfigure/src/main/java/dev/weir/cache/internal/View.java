package dev.weir.cache.internal;

import dev.weir.cache.internal.CacheStats.Uncached;
import dev.weir.cache.internal.codec.UnfitException;
import dev.weir.cache.internal.codec.ValueCodec;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/** A cache as one type of value. Callers who share instances get a view of their own, so they cannot harm the rest. */
final class View {

    private static final Log LOG = LogFactory.getLog(View.class);

    private final NamedCache cache;
    private final ValueCodec codec;
    private final boolean copy;
    private final Set<String> warned = ConcurrentHashMap.newKeySet();

    View(NamedCache cache, ValueCodec codec, boolean copy) {
        this.cache = cache;
        this.codec = codec;
        this.copy = copy;
    }

    NamedCache cache() {
        return cache;
    }

    String shape() {
        return codec.shape();
    }

    /** Returns null, having counted why, if the value cannot be stored. */
    ValueCodec.@Nullable Encoded encode(@Nullable Object value) {
        try {
            return codec.encode(value, cache.policy().maxValueSize());
        } catch (UnfitException unfit) {
            Uncached reason = unfit.isTooLarge() ? Uncached.TOO_LARGE : Uncached.UNFIT;
            cache.stats().uncached(reason).increment();
            String fix = unfit.isTooLarge() ? "; raise weir.caches." + cache.name() + ".max-value-size" : "";
            warnOnce(reason.name(), "returns a value uncached: the " + unfit.getMessage() + fix, unfit.getCause());
            return null;
        }
    }

    /** Decodes the entry of a read. Returns null, having counted it, if the entry is corrupt. */
    @Nullable
    Copy decode(Read read) {
        byte[] entry = Objects.requireNonNull(read.entry());
        int json = 0;
        while (entry[json] != '\n') {
            json++;
        }
        try {
            long life = cache.policy().localLifeMillis(read.ageMillis(), read.remainingMillis());
            return copyOf(codec.decode(entry, json + 1), entry.length - json, read, read.sentNanos(), life);
        } catch (UnfitException unfit) {
            cache.stats().corrupt.increment();
            warnOnce("corrupt", "found a corrupt entry in Redis, which is a miss: its " + unfit.getMessage(), null);
            return null;
        }
    }

    /** Wraps a value that the codec has read. */
    Copy copyOf(@Nullable Object value, int bytes, Read read, long bornNanos, long lifeMillis) {
        long lifeNanos = TimeUnit.MILLISECONDS.toNanos(lifeMillis);
        return new Copy(value, copy ? codec : null, bytes, read.address(), read.stamps(), bornNanos, lifeNanos);
    }

    void warnOnce(String topic, String message, @Nullable Throwable cause) {
        if (warned.add(topic)) {
            LOG.warn("Cache '" + cache.name() + "' " + message + ". Further cases are only counted.", cause);
        }
    }
}
