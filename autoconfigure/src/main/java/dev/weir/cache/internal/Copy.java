package dev.weir.cache.internal;

import dev.weir.cache.internal.codec.ValueCodec;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** An entry in this JVM's memory, with what is needed to tell whether it may still be served. */
final class Copy {

    final int bytes;
    final Address address;
    final long bornNanos;
    final long lifeNanos;
    private final @Nullable Object value;
    private final Stamps.@Nullable Held stamps;
    /** Null when callers may share the value, which the first copy finds out. Racing to that answer is harmless. */
    private @Nullable ValueCodec copier;

    Copy(
            @Nullable Object value,
            @Nullable ValueCodec copier,
            int bytes,
            Address address,
            Stamps.@Nullable Held stamps,
            long bornNanos,
            long lifeNanos) {
        this.value = value;
        this.copier = copier;
        this.bytes = bytes;
        this.address = address;
        this.stamps = stamps;
        this.bornNanos = bornNanos;
        this.lifeNanos = lifeNanos;
    }

    /** The value, for one caller to keep. */
    @Nullable
    Object value() {
        ValueCodec codec = copier;
        // Without stamps it is never shared, so its one caller may have it.
        if (codec == null || stamps == null) {
            return value;
        }
        Object own = codec.copy(value);
        if (own == value) {
            copier = null;
        }
        return own;
    }

    boolean isIntact() {
        return stamps != null && stamps.areIntact();
    }

    /** Whether an invalidation of any of these tags would reach this copy. */
    boolean carries(List<String> tags) {
        return tags.isEmpty() || address.tags().containsAll(tags);
    }
}
