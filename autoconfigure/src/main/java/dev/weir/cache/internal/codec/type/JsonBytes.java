package dev.weir.cache.internal.codec.type;

import dev.weir.cache.internal.codec.UnfitException;
import java.io.ByteArrayOutputStream;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.JsonParser;
import tools.jackson.core.ObjectReadContext;
import tools.jackson.core.ObjectWriteContext;
import tools.jackson.core.StreamReadConstraints;
import tools.jackson.core.StreamReadFeature;
import tools.jackson.core.json.JsonFactory;

/** Writes JSON into a bounded array, and reads it back. */
public final class JsonBytes {
    static final int MAX_DIGITS = 100_000;

    /** The size of a value is bounded as a whole, by the cache's setting. */
    private static final JsonFactory JSON = JsonFactory.builder()
            .streamReadConstraints(StreamReadConstraints.builder()
                    .maxStringLength(Integer.MAX_VALUE)
                    .maxNumberLength(MAX_DIGITS)
                    .build())
            .enable(StreamReadFeature.USE_FAST_BIG_NUMBER_PARSER)
            .build();

    private JsonBytes() {}

    public static byte[] write(long maxBytes, Consumer<TypeCodec.Output> writer) {
        ByteArrayOutputStream bytes = bounded(maxBytes);
        try (JsonGenerator json = JSON.createGenerator(ObjectWriteContext.empty(), bytes)) {
            writer.accept(new TypeCodec.Output(json, Collections.newSetFromMap(new IdentityHashMap<>())));
        }
        return bytes.toByteArray();
    }

    /** The reader must take all the text from {@code offset} on. */
    public static <T extends @Nullable Object> T read(byte[] bytes, int offset, Function<JsonParser, T> reader) {
        try (JsonParser in = JSON.createParser(ObjectReadContext.empty(), bytes, offset, bytes.length - offset)) {
            T value = reader.apply(in);
            if (in.nextToken() != null) {
                throw new UnfitException("is followed by more text");
            }
            return value;
        }
    }

    /** Returns a stream that stops a huge value at the limit, before it has been written out in full. */
    public static ByteArrayOutputStream bounded(long maxBytes) {
        return new ByteArrayOutputStream() {
            @Override
            public synchronized void write(byte[] bytes, int offset, int length) {
                if ((long) count + length > maxBytes) {
                    throw UnfitException.tooLarge(maxBytes);
                }
                super.write(bytes, offset, length);
            }
        };
    }
}
