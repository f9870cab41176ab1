package dev.weir.internal.key;

import org.jspecify.annotations.Nullable;

/**
 * A key that a cache keeps apart from the same key under another label, or under none. An invalidation of the key still
 * reaches them all.
 */
public record LabelledKey(String label, @Nullable Object key) {

    public static @Nullable Object of(@Nullable String label, @Nullable Object key) {
        return label == null ? key : new LabelledKey(label, key);
    }
}
