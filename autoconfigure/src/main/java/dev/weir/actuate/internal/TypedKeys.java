package dev.weir.actuate.internal;

import dev.weir.internal.key.KeyEncoder;
import org.jspecify.annotations.Nullable;

/** Reads the keys and scopes that an operator types. */
final class TypedKeys {

    private TypedKeys() {}

    /**
     * Returns the form that Redis shows. What is in double quotes is exactly that text, even if it could be read as a
     * number or as an encoded key, as {@code 42} and {@code o'brien} could.
     */
    static @Nullable String encode(@Nullable String typed, KeyEncoder keys) {
        if (typed == null) {
            return null;
        }
        boolean quoted = typed.length() >= 2 && typed.startsWith("\"") && typed.endsWith("\"");
        return quoted ? keys.encode(typed.substring(1, typed.length() - 1)) : keys.parse(typed);
    }
}
