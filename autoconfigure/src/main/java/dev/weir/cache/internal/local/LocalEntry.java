package dev.weir.cache.internal.local;

import dev.weir.cache.internal.codec.ValueCodec;
import dev.weir.cache.internal.model.EntryAddress;
import dev.weir.internal.async.Result;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** A value in this JVM's memory, with what is needed to tell whether it may still be served. */
public final class LocalEntry<V> {

    final int bytes;
    final long bornNanos;
    final long lifeNanos;

    private final Result<V> hit;
    private final Stamps.Watch watch;

    /** Set to null once a first copy shows the value to be immutable. Two threads may both find that out. */
    private @Nullable ValueCodec<V> copier;

    /** With no copier, all callers get the same instance. */
    public LocalEntry(
            @Nullable V value,
            @Nullable ValueCodec<V> copier,
            int bytes,
            Stamps.Watch watch,
            long bornNanos,
            long lifeMillis) {
        this.hit = Result.of(value);
        // An entry without stamps is never shared, so its one caller needs no copy.
        this.copier = watch.hasStamps() ? copier : null;
        this.bytes = bytes;
        this.watch = watch;
        this.bornNanos = bornNanos;
        this.lifeNanos = TimeUnit.MILLISECONDS.toNanos(lifeMillis);
    }

    /** Returns the value for one caller to keep. Throws what {@link ValueCodec#copy} does. */
    public Result<V> copy() {
        ValueCodec<V> codec = copier;
        if (codec == null) {
            return hit;
        }
        V own = codec.copy(hit.value());
        if (own == hit.value()) {
            copier = null;
        }
        return Result.of(own);
    }

    public EntryAddress address() {
        return watch.address();
    }

    /** Whether it has not been invalidated, and an invalidation of any of the reader's tags would reach it. */
    public boolean isValidFor(List<String> tags) {
        return watch.isIntact() && (tags.isEmpty() || address().tags().containsAll(tags));
    }
}
