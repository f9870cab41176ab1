package dev.weir.cache.internal.remote;

import dev.weir.cache.internal.codec.UnfitException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.zip.DataFormatException;
import java.util.zip.Deflater;
import java.util.zip.Inflater;

/**
 * A value's bytes as Redis holds them. From 2 KB on, where that saves a tenth, they are the length in four bytes and
 * then a zlib stream.
 */
@SuppressWarnings("ArrayRecordComponent")
record Payload(byte[] bytes, boolean compressed) {

    private static final int LEAST_COMPRESSED_BYTES = 2_048;

    static Payload of(byte[] value) {
        if (value.length < LEAST_COMPRESSED_BYTES) {
            return new Payload(value, false);
        }
        // What does not fit in nine tenths of the space is not worth inflating at each read.
        ByteBuffer out = ByteBuffer.allocate(value.length - value.length / 10).putInt(value.length);
        Deflater deflater = new Deflater(Deflater.BEST_SPEED);
        try {
            deflater.setInput(value);
            deflater.finish();
            deflater.deflate(out);
            return deflater.finished()
                    ? new Payload(Arrays.copyOf(out.array(), out.position()), true)
                    : new Payload(value, false);
        } finally {
            deflater.end();
        }
    }

    /** Throws {@link UnfitException} if the value is damaged, or takes more than {@code maxBytes}. */
    byte[] value(long maxBytes) {
        ByteBuffer in = ByteBuffer.wrap(bytes);
        int length = compressed && bytes.length > Integer.BYTES ? in.getInt() : bytes.length;
        if (length < 0 || length > maxBytes) {
            throw UnfitException.tooLarge(maxBytes);
        }
        if (!compressed) {
            return bytes;
        }
        Inflater inflater = new Inflater();
        try {
            byte[] value = new byte[length];
            inflater.setInput(in);
            if (inflater.inflate(value) == length && inflater.inflate(new byte[1]) == 0 && inflater.finished()) {
                return value;
            }
            throw new UnfitException("is not of its stated length");
        } catch (DataFormatException damaged) {
            throw new UnfitException("cannot be decompressed", false, damaged);
        } finally {
            inflater.end();
        }
    }
}
