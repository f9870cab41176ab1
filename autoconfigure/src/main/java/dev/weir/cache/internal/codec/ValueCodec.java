package dev.weir.cache.internal.codec;

import java.lang.reflect.Field;
import org.jspecify.annotations.Nullable;

/** Turns the values of one declared type into bytes and back. It is thread-safe. */
public interface ValueCodec<V> {

    /** The version of the stored format. It begins every entry and is part of every shape. */
    int FORMAT = 1;

    /**
     * A value's bytes, and what they read back as, which shares nothing mutable with the value.
     *
     * @param staysLocal whether it must not go to Redis
     */
    @SuppressWarnings("ArrayRecordComponent")
    record Encoded<V>(byte[] bytes, Snapshot<V> readBack, boolean staysLocal) {

        public Encoded(byte[] bytes, Snapshot<V> readBack) {
            this(bytes, readBack, false);
        }
    }

    /** A fingerprint of the type's structure. Entries are stored under it, so other shapes never read them. */
    String shape();

    /** Throws {@link UnfitException} if the value would not come back whole, or takes more than {@code maxBytes}. */
    Encoded<V> encode(@Nullable V value, long maxBytes);

    /** Reads from {@code offset} to the end, and throws {@link UnfitException} if that is no value of this type. */
    Snapshot<V> decode(byte[] bytes, int offset);

    /** See {@link HiddenFields}. Returns null if the value hides nothing, and may throw {@link UnfitException}. */
    @Nullable
    Field hiddenTextIn(@Nullable V value);
}
