package dev.weir.cache.internal.codec.graph;

import dev.weir.cache.internal.codec.node.NodeCodec;
import dev.weir.cache.internal.codec.type.TypeCodec;
import java.math.BigDecimal;
import java.math.BigInteger;
import org.jspecify.annotations.Nullable;

/**
 * One stored object.
 *
 * @param parts each is null, a string, a boolean, a leaf or a {@link Ref}
 */
@SuppressWarnings("ArrayRecordComponent") // Nothing changes or compares it.
record Node(NodeCodec codec, @Nullable Object[] parts) {
    private static final int BYTES_PER_STEP = 64;

    record Leaf(TypeCodec codec, Object value) {}

    /** A part that is another object, by its number. */
    record Ref(int number) {}

    /** Returns the number of the object that a part refers to, or -1. */
    int target(int part) {
        return parts[part] instanceof Ref ref ? ref.number() : -1;
    }

    /** Returns the steps that it takes to hash or compare a part that is no object. */
    int weight(int part) {
        Object value = parts[part] instanceof Leaf leaf ? leaf.value() : parts[part];
        int bytes = value instanceof String text
                ? text.length()
                : value instanceof byte[] array
                        ? array.length
                        : value instanceof BigInteger number
                                ? number.bitLength() / Byte.SIZE
                                : value instanceof BigDecimal number ? number.precision() / 2 : 0;
        return 1 + bytes / BYTES_PER_STEP;
    }

    int repeats() {
        return parts.length > 1 && parts[0] instanceof Leaf leaf && leaf.value() instanceof byte[] bytes
                ? codec.repeats(bytes, parts.length)
                : 0;
    }
}
