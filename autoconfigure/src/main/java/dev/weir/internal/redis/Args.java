package dev.weir.internal.redis;

import java.nio.charset.StandardCharsets;

/** Turns values into script arguments. */
public final class Args {

    private Args() {}

    /** Returns the number in decimal. */
    public static byte[] of(long value) {
        return Long.toString(value).getBytes(StandardCharsets.ISO_8859_1);
    }

    /** Returns the text in UTF-8. */
    public static byte[] of(String value) {
        return value.getBytes(StandardCharsets.UTF_8);
    }
}
