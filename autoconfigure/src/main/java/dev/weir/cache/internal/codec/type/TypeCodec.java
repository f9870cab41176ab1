package dev.weir.cache.internal.codec.type;

import dev.weir.cache.internal.codec.UnfitException;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;

/** How values of one declared type are written, read, compared and copied. Subclasses never see null or a proxy. */
public abstract class TypeCodec {

    /**
     * One value being written. {@code enclosing} has the objects around the current place: one met again is a cycle.
     */
    public record Output(JsonGenerator json, Set<Object> enclosing) {}

    private final boolean immutable;

    /** @param immutable whether every value of the type is deeply immutable */
    TypeCodec(boolean immutable) {
        this.immutable = immutable;
    }

    public final boolean isImmutable() {
        return immutable;
    }

    public final void write(@Nullable Object value, Output out) {
        if (value == null) {
            out.json().writeNull();
        } else {
            writeValue(LazyLoading.loaded(value), out);
        }
    }

    /** Reads the value whose first token is the parser's current one, and stops on its last. */
    final @Nullable Object read(JsonParser in) {
        return in.currentToken() == JsonToken.VALUE_NULL ? null : readValue(in);
    }

    public final @Nullable Object readNext(JsonParser in) {
        in.nextToken();
        return read(in);
    }

    /** Throws {@link UnfitException} unless what was read back is the same as what was written. */
    public final void compare(@Nullable Object original, @Nullable Object readBack) {
        if (original != null && readBack != null) {
            compareValues(LazyLoading.loaded(original), readBack);
        } else if (original != null || readBack != null) {
            throw UnfitException.changed();
        }
    }

    /** Copies a value that {@link #read} gave. Returns the same instance exactly when it is deeply immutable. */
    public final @Nullable Object copy(@Nullable Object value) {
        return immutable || value == null ? value : copyValue(value);
    }

    abstract void writeValue(Object value, Output out);

    abstract Object readValue(JsonParser in);

    abstract void compareValues(Object original, Object readBack);

    abstract Object copyValue(Object value);

    public static void expect(@Nullable JsonToken found, JsonToken expected) {
        if (found != expected) {
            throw new UnfitException("has " + found + " where " + expected + " belongs");
        }
    }

    static void requireExactly(Class<?> declared, Object value) {
        if (value.getClass() != declared) {
            throw new UnfitException(
                    "is a " + value.getClass().getName() + " where " + declared.getName() + " is declared");
        }
    }
}
