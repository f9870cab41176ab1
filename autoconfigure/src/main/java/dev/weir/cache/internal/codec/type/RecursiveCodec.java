package dev.weir.cache.internal.codec.type;

import java.util.Objects;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonParser;

/** Stands for a codec that is still being built, inside a type that contains itself. */
final class RecursiveCodec extends TypeCodec {

    private @Nullable TypeCodec target;

    RecursiveCodec() {
        super(false);
    }

    void resolve(TypeCodec built) {
        target = built;
    }

    private TypeCodec target() {
        return Objects.requireNonNull(target);
    }

    @Override
    void writeValue(Object value, Output out) {
        target().writeValue(value, out);
    }

    @Override
    Object readValue(JsonParser in) {
        return target().readValue(in);
    }

    @Override
    void compareValues(Object original, Object readBack) {
        target().compareValues(original, readBack);
    }

    @Override
    Object copyValue(Object value) {
        return Objects.requireNonNull(target().copy(value));
    }
}
