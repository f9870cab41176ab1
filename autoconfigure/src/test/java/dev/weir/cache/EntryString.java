package dev.weir.cache;

import dev.weir.testing.TestRedis;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Objects;
import java.util.zip.InflaterInputStream;

/** An entry's string in Redis, taken apart as the format says. Each character stands for a byte. */
record EntryString(String mark, String fence, String lease, long lapsesMillis, String body) {

    private static final int RECORD_HEADER = 27;
    private static final int COMPRESSED = 2;

    static EntryString at(TestRedis redis, String key) {
        String string = Objects.requireNonNullElse(redis.getBytes(key), "2\n");
        String[] head = string.substring(0, string.indexOf('\n')).split(" ", -1);
        String body = string.substring(string.indexOf('\n') + 1);
        return head.length == 1
                ? new EntryString("", "", "", 0, body)
                : new EntryString(head[1], head[2], head[3], Long.parseLong(head[4]), body);
    }

    void store(TestRedis redis, String key) {
        redis.setBytes(key, "2 " + mark + " " + fence + " " + lease + " " + lapsesMillis + "\n" + body);
    }

    boolean hasFenceButNoLease() {
        return !fence.isEmpty() && lease.isEmpty();
    }

    /** Keeps the shape of its lease. */
    EntryString leasedTo(long token, long lapsesMillis) {
        return new EntryString(mark, fence, lease.substring(0, 16) + "%016x".formatted(token), lapsesMillis, body);
    }

    /** Returns the value of its only record, which must have no tags and no time of its last read. */
    String value() {
        byte[] payload = body.substring(RECORD_HEADER).getBytes(StandardCharsets.ISO_8859_1);
        try {
            return new String(
                    (body.charAt(0) & COMPRESSED) == 0
                            ? payload
                            : new InflaterInputStream(new ByteArrayInputStream(payload, 4, payload.length))
                                    .readAllBytes(),
                    StandardCharsets.UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    EntryString withValue(String value) {
        return withPayload(value.getBytes(StandardCharsets.UTF_8), false);
    }

    EntryString withPayload(byte[] payload, boolean compressed) {
        char flags = (char) ((body.charAt(0) & ~COMPRESSED) | (compressed ? COMPRESSED : 0));
        String length =
                new String(ByteBuffer.allocate(4).putInt(payload.length).array(), 1, 3, StandardCharsets.ISO_8859_1);
        return new EntryString(
                mark,
                fence,
                lease,
                lapsesMillis,
                flags
                        + body.substring(1, RECORD_HEADER - 3)
                        + length
                        + new String(payload, StandardCharsets.ISO_8859_1));
    }
}
