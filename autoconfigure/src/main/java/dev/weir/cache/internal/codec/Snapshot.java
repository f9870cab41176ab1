package dev.weir.cache.internal.codec;

import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A value that a codec has read, and the way to copy it.
 *
 * @param copier gives the value itself if that is deeply immutable, and throws {@link UnfitException} if it fails
 * @param copierBytes estimates the heap that the copier holds beside the value
 * @param author the method that returned this null; empty for any other value, and for a null that was put
 */
public record Snapshot<V>(@Nullable V value, Supplier<@Nullable V> copier, LongSupplier copierBytes, String author) {

    public Snapshot(@Nullable V value, Supplier<@Nullable V> copier) {
        this(value, copier, () -> 0, "");
    }

    /** All callers get the same instance. */
    public static <V> Snapshot<V> shared(@Nullable V value) {
        return new Snapshot<>(value, () -> value);
    }

    public @Nullable V copy() {
        return copier.get();
    }
}
