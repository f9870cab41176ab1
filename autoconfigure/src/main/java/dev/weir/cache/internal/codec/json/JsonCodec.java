package dev.weir.cache.internal.codec.json;

import dev.weir.cache.internal.codec.UnfitException;
import dev.weir.cache.internal.codec.ValueCodec;
import dev.weir.cache.internal.codec.type.TypeCodec;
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

/** Stores the values of one declared type as JSON. A value is read back and compared before it counts as encoded. */
public record JsonCodec(TypeCodec codec, String shape) implements ValueCodec<Object> {

    /** The size of a value is bounded as a whole, by the cache's setting. */
    private static final JsonFactory JSON = JsonFactory.builder()
            .streamReadConstraints(StreamReadConstraints.builder()
                    .maxStringLength(Integer.MAX_VALUE)
                    .maxNumberLength(100_000)
                    .build())
            .build();

    @Override
    public Encoded<Object> encode(@Nullable Object value, long maxBytes) {
        try {
            ByteArrayOutputStream bytes = new Bounded(maxBytes);
            try (JsonGenerator json = JSON.createGenerator(ObjectWriteContext.empty(), bytes)) {
                codec.write(value, new TypeCodec.Output(json, Collections.newSetFromMap(new IdentityHashMap<>())));
            }
            byte[] json = bytes.toByteArray();
            Object readBack = decode(json, 0);
            codec.compare(value, readBack);
            return new Encoded<>(json, readBack);
        } catch (Throwable failure) {
            throw unfit("cannot be written and read back", failure);
        }
    }

    @Override
    public @Nullable Object decode(byte[] bytes, int offset) {
        try (JsonParser in = JSON.createParser(ObjectReadContext.empty(), bytes, offset, bytes.length - offset)) {
            Object value = codec.readNext(in);
            if (in.nextToken() != null) {
                throw new UnfitException("is followed by more text");
            }
            return value;
        } catch (Throwable failure) {
            throw unfit("cannot be read", failure);
        }
    }

    @Override
    public @Nullable Object copy(@Nullable Object value) {
        try {
            return codec.copy(value);
        } catch (Throwable failure) {
            throw unfit("cannot be copied", failure);
        }
    }

    /** Users' codecs and constructors can throw anything. Only a failure of the JVM itself is passed on. */
    private static UnfitException unfit(String problem, Throwable failure) {
        if (failure instanceof VirtualMachineError fatal) {
            throw fatal;
        }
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
