package dev.weir.cache.internal.codec.graph;

import dev.weir.cache.internal.codec.node.NodeCodec;
import org.jspecify.annotations.Nullable;

/**
 * One stored object.
 *
 * @param parts each is null, a string, a boolean, a leaf or a {@link Ref}
 */
@SuppressWarnings("ArrayRecordComponent") // Nothing changes or compares it.
record Node(NodeCodec codec, @Nullable Object[] parts) {
    /** A part that is another object, by its number. */
    record Ref(int number) {}

    /** Returns the number of the object that a part refers to, or -1. */
    int target(int part) {
        return parts[part] instanceof Ref ref ? ref.number() : -1;
    }
}
