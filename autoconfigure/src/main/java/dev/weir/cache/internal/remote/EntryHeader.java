package dev.weir.cache.internal.remote;

import dev.weir.cache.internal.codec.ValueCodec;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Checks the first line of a stored entry for {@code peek.lua}, so that Redis does not spend its time on that. */
final class EntryHeader {

    private static final int MAX_DIGITS = 18;

    private final byte[] entry;
    private int position;
    private boolean matches = true;

    private EntryHeader(byte[] entry) {
        this.entry = entry;
    }

    /** Returns the entry if it has exactly these versions and tags, and has not expired. Otherwise returns null. */
    static Read.@Nullable Stored ifFresh(byte[] entry, byte[] versions, byte[] tags, long nowMillis) {
        EntryHeader header = new EntryHeader(entry);
        long format = header.number();
        long written = header.number();
        long expires = header.number();
        header.expect(versions, ' ');
        header.expect(tags, '\n');
        return header.matches && format == ValueCodec.FORMAT && nowMillis < expires
                ? new Read.Stored(entry, nowMillis - written, expires - nowMillis)
                : null;
    }

    private long number() {
        long number = 0;
        int start = position;
        while (position < entry.length && entry[position] >= '0' && entry[position] <= '9') {
            number = 10 * number + entry[position++] - '0';
        }
        matches &= position > start && position - start <= MAX_DIGITS;
        expect(' ');
        return number;
    }

    private void expect(byte[] text, char end) {
        int to = position + text.length;
        matches &= to <= entry.length && Arrays.equals(entry, position, to, text, 0, text.length);
        position = to;
        expect(end);
    }

    private void expect(char separator) {
        matches &= position < entry.length && entry[position] == separator;
        position++;
    }
}
