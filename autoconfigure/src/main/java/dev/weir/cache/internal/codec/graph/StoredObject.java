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
record StoredObject(NodeCodec codec, @Nullable Object[] parts) {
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
        return 1 + sizeOf(value) / BYTES_PER_STEP;
    }

    private static int sizeOf(@Nullable Object value) {
        if (value instanceof String text) {
            return text.length();
        } else if (value instanceof byte[] array) {
            return array.length;
        } else if (value instanceof BigInteger number) {
            return number.bitLength() / Byte.SIZE;
        }
        return value instanceof BigDecimal number ? number.precision() / 2 : 0;
    }

    /** At most how many times its serialized bytes mention a part again. Each mention may hash that part. */
    int repeats() {
        return parts.length > 1 && parts[0] instanceof Leaf leaf && leaf.value() instanceof byte[] bytes
                ? codec.repeats(bytes, parts.length)
                : 0;
    }
}
