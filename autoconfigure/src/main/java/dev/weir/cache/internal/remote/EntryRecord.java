package dev.weir.cache.internal.remote;

import dev.weir.cache.internal.model.CachePolicy;
import dev.weir.cache.internal.model.EntryAddress;
import dev.weir.cache.internal.model.TableNames;
import dev.weir.internal.config.Durations;
import dev.weir.internal.redis.Args;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.util.Assert;

/**
 * One value in an entry's string. This is format 2. The string is a head, which {@code common.lua} describes, and then
 * a body of records.
 *
 * <p>A body has a record for each <b>shape</b>, which is a fingerprint of the value's type: its class names, fields,
 * enum constants and codec versions. The newest record is first, except that a caller who cannot use a value of its own
 * shape stores behind that one. A fill keeps up to seven other records that can still be served.
 *
 * <pre>
 * bytes
 *   1  0x40 and the flags: 1 put, 2 compressed, 4 tagged, 8 idle, 16 with tables
 *   6  the first 12 hex digits of the shape
 *   6  the digest of the {@link Versions}. The record counts only while this matches
 *   6  when it was written
 *   5  its time to live, or 0 for never
 *   3  the length of the payload
 *   6  only if idle: when it was last read
 *   2  only if tagged: the length of the tags, and then those, sorted, with spaces between them
 *   6  only with tables: the digest of their versions, and of their partition's epoch
 *   2  only with tables: the length of their names, and then those, sorted, with spaces between them
 *      the {@link Payload}
 * </pre>
 *
 * <p>Numbers are big-endian, and times are milliseconds on Redis's clock.
 *
 * <p>In format 1, which releases up to 0.2.0 write, an entry is a hash. Its field {@code <shape>} holds {@code 1
 * <written> <expires> <versions> <tags>\n<value>}, and {@code <shape>:lease} holds {@code <token> <lapses>}. Such an
 * entry is a hit until the epoch changes, and its lease is waited for. {@code common.lua} hands it over as a record
 * that stands last in a body: {@code 0}, the shape and the field. A node of format 1 takes a string for a miss, and
 * replaces it.
 *
 * @param start where it begins in {@code string}
 * @param readMillis 0 if the record has no place for it
 */
@SuppressWarnings("ArrayRecordComponent")
public record EntryRecord(
        byte[] string,
        int start,
        int payloadStart,
        int end,
        long shape,
        long digest,
        long writtenMillis,
        long expiresMillis,
        long readMillis,
        String tags,
        TableVersions tables) {

    private static final int MARKER = 0x40;
    private static final int PUT = 1;
    private static final int COMPRESSED = 2;
    private static final int TAGGED = 4;
    private static final int IDLE = 8;
    private static final int TABLES = 16;
    private static final int FIXED_BYTES = 27;
    private static final int TIME_BYTES = 6;
    private static final int SHAPE_DIGITS = 12;

    /** As in {@code common.lua}. */
    private static final int SEEN_BYTES = 32;

    private static final char FORMAT_1 = '0';
    private static final Pattern FORMAT_1_HEADER =
            Pattern.compile("0(\\p{XDigit}{16})1 (\\d{1,18}) (\\d{1,18}) (\\p{XDigit}+) ([^\n]*)\n");

    /** Returns the bytes of a new record. */
    static byte[] write(
            EntryAddress address,
            boolean put,
            long digest,
            long nowMillis,
            long ttlMillis,
            boolean idle,
            TableVersions versions,
            Payload payload) {
        byte[] tables = Args.of(String.join(" ", versions.tables()));
        byte[] tags = Args.of(address.joinedTags());
        int flags = MARKER
                | (put ? PUT : 0)
                | (payload.compressed() ? COMPRESSED : 0)
                | (tags.length > 0 ? TAGGED : 0)
                | (idle ? IDLE : 0)
                | (tables.length > 0 ? TABLES : 0);
        ByteBuffer out = ByteBuffer.allocate(FIXED_BYTES
                + (idle ? TIME_BYTES : 0)
                + (tags.length > 0 ? 2 + tags.length : 0)
                + (tables.length > 0 ? 8 + tables.length : 0)
                + payload.bytes().length);
        out.put((byte) flags);
        put(out, shapeOf(put ? address.putShape() : address.shape()), 6);
        put(out, digest, 6);
        put(out, nowMillis, TIME_BYTES);
        put(out, CachePolicy.neverExpires(ttlMillis) ? 0 : ttlMillis, 5);
        put(out, payload.bytes().length, 3);
        if (idle) {
            put(out, nowMillis, TIME_BYTES);
        }
        if (tags.length > 0) {
            out.putShort((short) tags.length).put(tags);
        }
        if (tables.length > 0) {
            put(out, versions.digest(), 6);
            out.putShort((short) tables.length).put(tables);
        }
        return out.put(payload.bytes()).array();
    }

    /** Returns the records of an entry's string, or null if it is damaged. */
    static @Nullable List<EntryRecord> readAll(byte[] string) {
        List<EntryRecord> records = new ArrayList<>(1);
        int at = bodyStart(string);
        try {
            while (at > 0 && at < string.length) {
                EntryRecord next = string[at] == FORMAT_1 ? readFormat1(string, at) : read(string, at);
                records.add(next);
                at = next.end;
            }
        } catch (BufferUnderflowException | IllegalArgumentException damaged) {
            return null;
        }
        return at == string.length && at > 0 ? records : null;
    }

    /** The same, but gives none for a string that is missing or damaged. */
    static List<EntryRecord> readAny(byte @Nullable [] string) {
        return Objects.requireNonNullElse(string == null ? null : readAll(string), List.of());
    }

    private static EntryRecord read(byte[] string, int start) {
        ByteBuffer in = ByteBuffer.wrap(string).position(start);
        int flags = in.get();
        Assert.isTrue(flags >> 5 == MARKER >> 5, "No record begins here");
        long shape = get(in, 6);
        long digest = get(in, 6);
        long written = get(in, TIME_BYTES);
        long ttl = get(in, 5);
        int length = (int) get(in, 3);
        long read = (flags & IDLE) == 0 ? 0 : get(in, TIME_BYTES);
        byte[] tags = new byte[(flags & TAGGED) == 0 ? 0 : (int) get(in, 2)];
        in.get(tags);
        TableVersions tables = (flags & TABLES) == 0 ? TableVersions.NONE : readTables(in);
        long expires = written + (ttl == 0 ? Durations.NEVER.toMillis() : ttl);
        return new EntryRecord(
                string,
                start,
                in.position(),
                in.position() + length,
                shape,
                digest,
                written,
                expires,
                read,
                new String(tags, StandardCharsets.ISO_8859_1),
                tables);
    }

    private static TableVersions readTables(ByteBuffer in) {
        long digest = get(in, 6);
        byte[] names = new byte[(int) get(in, 2)];
        in.get(names);
        List<String> tables = List.of(new String(names, StandardCharsets.ISO_8859_1).split(" ", -1));
        Assert.isTrue(
                tables.size() <= TableNames.MAX_TABLES && tables.stream().allMatch(TableNames::isValid),
                "These are no tables");
        return new TableVersions(tables, digest);
    }

    private static EntryRecord readFormat1(byte[] string, int start) {
        int payloadStart = afterLine(string, start);
        Matcher header = FORMAT_1_HEADER.matcher(
                new String(string, start, Math.max(0, payloadStart - start), StandardCharsets.ISO_8859_1));
        Assert.isTrue(header.matches(), "No entry of format 1 begins here");
        return new EntryRecord(
                string,
                start,
                payloadStart,
                string.length,
                shapeOf(header.group(1)),
                Versions.digest(string, start + header.start(4), start + header.end(4)),
                Long.parseLong(header.group(2)),
                Long.parseLong(header.group(3)),
                0,
                header.group(5),
                TableVersions.NONE);
    }

    /** Returns how the body begins, by which the scripts tell whether it is still the same. */
    static byte[] seen(byte[] string) {
        int from = bodyStart(string);
        return Arrays.copyOfRange(string, from, Math.min(string.length, from + SEEN_BYTES));
    }

    /** The arguments with which {@code edit.lua} records a read. */
    List<byte[]> readAt(long nowMillis, long lifeMillis) {
        ByteBuffer time = ByteBuffer.allocate(TIME_BYTES);
        put(time, nowMillis, TIME_BYTES);
        return Args.list(seen(string), start - bodyStart(string) + FIXED_BYTES, time.array(), lifeMillis);
    }

    /** Whether a reader of the address may get this value. */
    boolean isFor(EntryAddress address) {
        return shape == shapeOf(address.shape()) || (wasPut() && shape == shapeOf(address.putShape()));
    }

    int length() {
        return end - start;
    }

    void copyTo(ByteBuffer body) {
        body.put(string, start, length());
    }

    List<String> tagList() {
        return tags.isEmpty() ? List.of() : List.of(tags.split(" ", -1));
    }

    public boolean wasPut() {
        return (string[start] & PUT) != 0;
    }

    boolean mustStandLast() {
        return string[start] == FORMAT_1;
    }

    /** Format 1 does not say whether a value was put, so none of its entries outlasts a failover. */
    boolean isValidUnder(@Nullable Versions versions) {
        return versions != null
                && (string[start] == FORMAT_1
                        ? versions.isFirstEpoch() && digest == versions.digest(false)
                        : digest == versions.digest(true) || digest == versions.digest(false));
    }

    /** Throws {@link UnfitException} if the value is damaged, or takes more than {@code maxBytes}. */
    public byte[] value(long maxBytes) {
        return new Payload(Arrays.copyOfRange(string, payloadStart, end), (string[start] & COMPRESSED) != 0)
                .value(maxBytes);
    }

    /** Returns 0 if the string has no head. */
    private static int bodyStart(byte[] string) {
        return string.length > 1 && string[0] == '2' && (string[1] == ' ' || string[1] == '\n')
                ? afterLine(string, 0)
                : 0;
    }

    private static int afterLine(byte[] string, int from) {
        for (int i = from; i < string.length; i++) {
            if (string[i] == '\n') {
                return i + 1;
            }
        }
        return 0;
    }

    private static long shapeOf(String shape) {
        return HexFormat.fromHexDigitsToLong(shape, 0, SHAPE_DIGITS);
    }

    private static void put(ByteBuffer out, long number, int bytes) {
        for (int shift = 8 * (bytes - 1); shift >= 0; shift -= 8) {
            out.put((byte) (number >> shift));
        }
    }

    private static long get(ByteBuffer in, int bytes) {
        long number = 0;
        for (int i = 0; i < bytes; i++) {
            number = number << 8 | (in.get() & 0xff);
        }
        return number;
    }
}
