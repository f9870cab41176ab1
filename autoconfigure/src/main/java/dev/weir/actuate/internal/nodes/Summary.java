package dev.weir.actuate.internal.nodes;

import java.io.BufferedOutputStream;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;
import org.jspecify.annotations.Nullable;

/**
 * What nodes say about one subject: tables of named rows of numbers, which add up over the nodes.
 *
 * <p>In Redis it is gzipped. Each row is its table and name in {@link DataOutputStream#writeUTF}, a count in two bytes,
 * and that many longs. A later version may add tables, and numbers at the end of a row.
 */
public final class Summary {

    private static final int MAX_BYTES = 1 << 20;
    private static final int MAX_NAME_LENGTH = 20_000;

    private final Map<String, Map<String, long[]>> tables = new HashMap<>();

    public void add(String table, String row, long... numbers) {
        if (row.length() <= MAX_NAME_LENGTH) {
            tables.computeIfAbsent(table, first -> new LinkedHashMap<>()).merge(row, numbers, Summary::sum);
        }
    }

    public void addAll(Summary other) {
        other.tables.forEach((table, rows) -> rows.forEach((row, numbers) -> add(table, row, numbers)));
    }

    public Map<String, long[]> table(String name) {
        return tables.getOrDefault(name, Map.of());
    }

    /** Returns a row as this many numbers. Those that are missing are 0. */
    public long[] row(String table, String row, int length) {
        return Arrays.copyOf(table(table).getOrDefault(row, new long[0]), length);
    }

    public static long[] sum(long[] one, long[] other) {
        long[] sum = Arrays.copyOf(one, Math.max(one.length, other.length));
        for (int i = 0; i < other.length; i++) {
            sum[i] += other[i];
        }
        return sum;
    }

    /** Rows past a megabyte are left out. */
    byte[] toBytes() {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (DataOutputStream out = new DataOutputStream(new BufferedOutputStream(new GZIPOutputStream(bytes)))) {
            for (Map.Entry<String, Map<String, long[]>> table : tables.entrySet()) {
                for (Map.Entry<String, long[]> row : table.getValue().entrySet()) {
                    if (out.size() < MAX_BYTES) {
                        write(out, table.getKey(), row.getKey(), row.getValue());
                    }
                }
            }
        } catch (IOException impossible) {
            throw new UncheckedIOException(impossible);
        }
        return bytes.toByteArray();
    }

    private static void write(DataOutputStream out, String table, String row, long[] numbers) throws IOException {
        out.writeUTF(table);
        out.writeUTF(row);
        out.writeShort(numbers.length);
        for (long number : numbers) {
            out.writeLong(number);
        }
    }

    /** Returns null if the bytes are no summary. */
    static @Nullable Summary read(byte[] bytes) {
        Summary summary = new Summary();
        try (GZIPInputStream zipped = new GZIPInputStream(new ByteArrayInputStream(bytes))) {
            DataInputStream in = new DataInputStream(new ByteArrayInputStream(zipped.readNBytes(2 * MAX_BYTES)));
            while (in.available() > 0) {
                String table = in.readUTF();
                String row = in.readUTF();
                long[] numbers = new long[in.readUnsignedShort()];
                for (int i = 0; i < numbers.length; i++) {
                    numbers[i] = in.readLong();
                }
                summary.add(table, row, numbers);
            }
            return summary;
        } catch (IOException damaged) {
            return null;
        }
    }
}
