package dev.weir.cache.internal.codec.type;

import dev.weir.cache.CacheCodec;
import dev.weir.cache.internal.codec.UnfitException;
import dev.weir.internal.key.Equality;
import java.util.Arrays;
import java.util.Objects;
import tools.jackson.core.JsonParser;

/** A type with a user's {@link CacheCodec}, as a Base64 string. */
final class PluggedCodec<T> extends TypeCodec {

    private final CacheCodec<T> codec;

    PluggedCodec(CacheCodec<T> codec) {
        super(false);
        this.codec = codec;
    }

    @Override
    void writeValue(Object value, Output out) {
        out.json().writeBinary(encode(value));
    }

    @Override
    Object readValue(JsonParser in) {
        return decode(in.getBinaryValue());
    }

    @Override
    void compareValues(Object original, Object readBack) {
        boolean hasEquals = Equality.isOwn(original.getClass());
        if (hasEquals ? !original.equals(readBack) : !Arrays.equals(encode(original), encode(readBack))) {
            throw new UnfitException("differs when " + codec.getClass().getName() + " has encoded and decoded it");
        }
    }

    @Override
    Object copyValue(Object value) {
        // Cloned, because a codec may hand out and keep the value's own array.
        return decode(encode(value).clone());
    }

    /** Null is never encoded, so a codec that gives it has failed. */
    private T decode(byte[] bytes) {
        return Objects.requireNonNull(codec.decode(bytes));
    }

    private byte[] encode(Object value) {
        return codec.encode(codec.type().cast(value));
    }
}
