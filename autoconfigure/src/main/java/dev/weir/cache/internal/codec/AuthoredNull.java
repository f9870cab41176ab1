package dev.weir.cache.internal.codec;

import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** A null that a method has returned. It is stored as {@code null <hash of that method>}, for any declared type. */
public final class AuthoredNull {

    private static final byte[] START = "null ".getBytes(StandardCharsets.US_ASCII);

    private AuthoredNull() {}

    public static <V> ValueCodec.Encoded<V> encode(String author) {
        return new ValueCodec.Encoded<>(("null " + author).getBytes(StandardCharsets.US_ASCII), of(author));
    }

    /** Returns null if the bytes are anything else. */
    public static <V> @Nullable Snapshot<V> decode(byte[] bytes) {
        return bytes.length > START.length && Arrays.equals(bytes, 0, START.length, START, 0, START.length)
                ? of(new String(bytes, START.length, bytes.length - START.length, StandardCharsets.US_ASCII))
                : null;
    }

    private static <V> Snapshot<V> of(String author) {
        return new Snapshot<>(null, () -> null, () -> 0, author);
    }
}
