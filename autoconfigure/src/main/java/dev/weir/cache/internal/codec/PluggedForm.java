package dev.weir.cache.internal.codec;

import dev.weir.cache.CacheCodec;
import java.util.Arrays;
import org.springframework.util.ClassUtils;
import tools.jackson.core.JsonParser;

/** A type with a user's {@link CacheCodec}, as a Base64 string. */
final class PluggedForm<T> extends Form {

    private final CacheCodec<T> codec;

    PluggedForm(CacheCodec<T> codec) {
        super(false);
        this.codec = codec;
    }

    @Override
    void writeValue(Object value, Output out) {
        out.json().writeBinary(encode(value));
    }

    @Override
    Object readValue(JsonParser in) {
        return codec.decode(in.getBinaryValue());
    }

    @Override
    void compareValues(Object original, Object readBack) {
        boolean hasEquals = ClassUtils.getMethod(original.getClass(), "equals", Object.class)
                        .getDeclaringClass()
                != Object.class;
        if (hasEquals ? !original.equals(readBack) : !Arrays.equals(encode(original), encode(readBack))) {
            throw new UnfitException("differs when " + codec.getClass().getName() + " has encoded and decoded it");
        }
    }

    @Override
    Object copyValue(Object value) {
        // Cloned, because a codec may hand out and keep the value's own array.
        return codec.decode(encode(value).clone());
    }

    private byte[] encode(Object value) {
        return codec.encode(codec.type().cast(value));
    }
}
