package dev.weir.cache.internal.codec;

import java.io.ByteArrayOutputStream;
import java.util.Collections;
import java.util.IdentityHashMap;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.JsonParser;
import tools.jackson.core.ObjectReadContext;
import tools.jackson.core.ObjectWriteContext;
import tools.jackson.core.StreamReadConstraints;
import tools.jackson.core.json.JsonFactory;

/** Turns values of one declared type into JSON and back. Thread-safe. */
public final class ValueCodec {

    /**
     * A value that is known to come back whole.
     *
     * @param readBack what the JSON reads as; it shares nothing mutable with the original
     */
    @SuppressWarnings("ArrayRecordComponent")
    public record Encoded(byte[] json, @Nullable Object readBack) {}

    /** The size of a value is bounded as a whole, by the cache's setting. */
    private static final JsonFactory JSON = JsonFactory.builder()
            .streamReadConstraints(StreamReadConstraints.builder()
                    .maxStringLength(Integer.MAX_VALUE)
                    .maxNumberLength(100_000)
                    .build())
            .build();

    private final Form form;
    private final String shape;

    ValueCodec(Form form, String shape) {
        this.form = form;
        this.shape = shape;
    }

    /** A fingerprint of the type's structure. Entries are stored under it, so other shapes never read them. */
    public String shape() {
        return shape;
    }

    /**
     * Writes the value, reads it back and compares the two.
     *
     * @throws UnfitException if they differ, or the JSON is longer than {@code maxBytes}
     */
    public Encoded encode(@Nullable Object value, long maxBytes) {
        try {
            ByteArrayOutputStream bytes = new Bounded(maxBytes);
            try (JsonGenerator json = JSON.createGenerator(ObjectWriteContext.empty(), bytes)) {
                form.write(value, new Output(json, Collections.newSetFromMap(new IdentityHashMap<>())));
            }
            byte[] json = bytes.toByteArray();
            Object readBack = decode(json, 0);
            form.compare(value, readBack);
            return new Encoded(json, readBack);
        } catch (RuntimeException failure) {
            throw unfit("cannot be written and read back", failure);
        }
    }

    /**
     * Reads the JSON that runs from {@code offset} to the end.
     *
     * @throws UnfitException if it is not a value of this type
     */
    public @Nullable Object decode(byte[] bytes, int offset) {
        try (JsonParser in = JSON.createParser(ObjectReadContext.empty(), bytes, offset, bytes.length - offset)) {
            Object value = form.readNext(in);
            if (in.nextToken() != null) {
                throw new UnfitException("is followed by more text");
            }
            return value;
        } catch (RuntimeException failure) {
            throw unfit("cannot be read", failure);
        }
    }

    /** Copies a value that this codec read. Returns the same instance exactly when it is deeply immutable. */
    public @Nullable Object copy(@Nullable Object value) {
        return form.copy(value);
    }

    private static UnfitException unfit(String problem, RuntimeException failure) {
        return failure instanceof UnfitException unfit
                ? unfit
                : new UnfitException(problem + " (" + failure.getClass().getName() + ")", false, failure);
    }

    /** Stops a huge value at the limit, before it has been written out in full. */
    private static final class Bounded extends ByteArrayOutputStream {

        private final long maxBytes;

        Bounded(long maxBytes) {
            this.maxBytes = maxBytes;
        }

        @Override
        public synchronized void write(byte[] bytes, int offset, int length) {
            if ((long) count + length > maxBytes) {
                throw new UnfitException("is larger than " + maxBytes + " bytes as JSON", true, null);
            }
            super.write(bytes, offset, length);
        }
    }
}
