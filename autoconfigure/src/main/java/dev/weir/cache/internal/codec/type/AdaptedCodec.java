package dev.weir.cache.internal.codec.type;

import java.util.Objects;
import java.util.function.Function;
import tools.jackson.core.JsonParser;

/** Stores a type as a simpler stand-in: an {@code Optional} as a list, a {@code Date} as a number. */
class AdaptedCodec<T, S> extends TypeCodec {

    private final Class<T> type;
    private final boolean unchangeable;
    private final TypeCodec standIn;
    private final Function<T, S> to;
    private final Function<S, T> from;

    /** @param unchangeable whether the type is immutable as long as what it holds is */
    AdaptedCodec(Class<T> type, boolean unchangeable, TypeCodec standIn, Function<T, S> to, Function<S, T> from) {
        super(unchangeable && standIn.isImmutable());
        this.type = type;
        this.unchangeable = unchangeable;
        this.standIn = standIn;
        this.to = to;
        this.from = from;
    }

    @Override
    void writeValue(Object value, Output out) {
        if (!(coversSubclasses() && type.isInstance(value))) {
            requireExactly(type, value);
        }
        standIn.write(to.apply(type.cast(value)), out);
    }

    /** Whether a subclass can be stored as the same stand-in, and lose nothing. */
    boolean coversSubclasses() {
        return false;
    }

    @Override
    Object readValue(JsonParser in) {
        return restore(standIn.readValue(in));
    }

    @Override
    void compareValues(Object original, Object readBack) {
        standIn.compare(to.apply(type.cast(original)), to.apply(type.cast(readBack)));
    }

    @Override
    Object copyValue(Object value) {
        Object parts = to.apply(type.cast(value));
        Object copy = Objects.requireNonNull(standIn.copy(parts));
        return unchangeable && copy == parts ? value : restore(copy);
    }

    @SuppressWarnings("unchecked") // The stand-in's codec reads and copies an S.
    private T restore(Object parts) {
        return from.apply((S) parts);
    }
}
