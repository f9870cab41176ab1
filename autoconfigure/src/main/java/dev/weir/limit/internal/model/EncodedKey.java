package dev.weir.limit.internal.model;

import dev.weir.internal.key.KeyEncoder;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A key that is in its Redis form already, as an operator gives it. A {@code RateLimiter} takes it as it is. */
public record EncodedKey(String text) {

    /** Stands for the budget of calls that have no key. No encoded key is empty. */
    public static final String NO_KEY = "";

    public static String orNoKey(@Nullable String text) {
        return text == null ? NO_KEY : text;
    }

    /** Returns a key's Redis form, or null for the one budget of all calls that have no key. */
    public static @Nullable String textOf(@Nullable Object key, KeyEncoder keys) {
        if (key instanceof EncodedKey encoded) {
            return encoded.text;
        }
        return key == null || (key instanceof Optional<?> optional && optional.isEmpty()) ? null : keys.encode(key);
    }
}
