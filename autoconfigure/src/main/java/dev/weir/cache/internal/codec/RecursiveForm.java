package dev.weir.cache.internal.codec;

import java.util.Objects;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonParser;

/** Stands for a form that is still being built, inside a type that contains itself. */
final class RecursiveForm extends Form {

    private @Nullable Form target;

    RecursiveForm() {
        super(false);
    }

    void resolve(Form built) {
        target = built;
    }

    private Form target() {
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
