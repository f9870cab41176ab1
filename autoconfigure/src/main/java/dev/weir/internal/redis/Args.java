package dev.weir.internal.redis;

import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;

/** Turns values into script arguments. */
public final class Args {

    private Args() {}

    public static byte[] of(long value) {
        return Long.toString(value).getBytes(StandardCharsets.ISO_8859_1);
    }

    /** Returns bytes as they are, and text and whole numbers as {@link #of} does. */
    public static List<byte[]> list(Object... values) {
        List<byte[]> args = new ArrayList<>(values.length);
        for (Object value : values) {
            args.add(value instanceof byte[] bytes ? bytes : of(value.toString()));
        }
        return args;
    }

    /** Returns the text in UTF-8. */
    public static byte[] of(String value) {
        return value.getBytes(StandardCharsets.UTF_8);
    }
}
