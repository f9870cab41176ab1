package dev.weir.cache.internal.model;

import java.security.SecureRandom;
import java.util.HexFormat;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Who has changed an entry, as its mark records it. A put is not overtaken by a change of its own writer, which lets a
 * transaction evict a key and then put it, and lets puts by hand overlap.
 */
public final class Writers {

    /** Nobody in particular, so this change overtakes every earlier put. */
    public static final String ANY = "";

    /** A put by hand. Of two, the one that was called later wins. */
    public static final String PUT = "put";

    /** A put by hand that follows a miss. */
    public static final String FILL = "fill";

    private static final AtomicLong TOKENS = new AtomicLong(new SecureRandom().nextLong());

    private Writers() {}

    /** Returns 16 hex digits that differ from all other tokens, on any node: a count from a random 64-bit start. */
    public static String newToken() {
        // The large odd step changes every digit, since similar strings collide in Lua's string table.
        return HexFormat.of().toHexDigits(TOKENS.addAndGet(0x9e3779b97f4a7c15L));
    }

    public static boolean isByHand(String writer) {
        return writer.equals(PUT) || writer.equals(FILL);
    }

    /** Whether a writer takes the last change for its own. {@code common.lua} has the same rule. */
    public static boolean owns(String writer, String lastWriter) {
        return !writer.equals(ANY) && (writer.equals(lastWriter) || (writer.equals(PUT) && lastWriter.equals(FILL)));
    }
}
