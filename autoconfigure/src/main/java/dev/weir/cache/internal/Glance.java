package dev.weir.cache.internal;

import dev.weir.cache.internal.Read.Verdict;
import dev.weir.cache.internal.codec.ValueCodecs;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The fast way to peek, which every call takes when the local level is off. It recognises a plain hit and a plain
 * absence in the reply of {@code glance.lua}, and leaves all else to {@code read.lua}.
 */
final class Glance {

    private static final int MAX_DIGITS = 18;

    private final byte[] entry;
    private int position;
    private boolean matches = true;

    private Glance(byte[] entry) {
        this.entry = entry;
    }

    /** Returns null if the reply needs a closer look. */
    static @Nullable Read judge(
            List<Object> reply, Address address, Stamps.@Nullable Held stamps, long sentNanos, Time time) {
        if (!(reply.get(0) instanceof byte[] entry)) {
            return reply.get(0) == null
                    ? new Read(Verdict.MISSING, address, stamps, sentNanos, null, 0, 0, null, null)
                    : null;
        }
        Glance header = new Glance(entry);
        long format = header.number();
        long written = header.number();
        long expires = header.number();
        header.expect((byte[]) reply.get(1), ' ');
        header.expect(address.joinedTags(), '\n');
        long now = time.millis((Long) reply.get(2));
        return header.matches && format == ValueCodecs.FORMAT && now < expires
                ? new Read(Verdict.FOUND, address, stamps, sentNanos, entry, now - written, expires - now, null, null)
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
