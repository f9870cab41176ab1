package dev.weir.cache.internal.codec.graph;

import dev.weir.cache.internal.codec.HiddenFields;
import dev.weir.cache.internal.codec.JsonVisibility;
import dev.weir.cache.internal.codec.Snapshot;
import dev.weir.cache.internal.codec.UnfitException;
import dev.weir.cache.internal.codec.ValueCodec;
import dev.weir.cache.internal.codec.ValueCodec.Encoded;
import dev.weir.cache.internal.codec.node.NodeCodecs;
import dev.weir.cache.internal.codec.node.TrustedClasses;
import dev.weir.cache.internal.codec.type.JsonBytes;
import java.lang.reflect.Field;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Stores values of any class. A value is read back and checked before it counts as encoded.
 *
 * @param accepts whether a value is of the type that its readers expect
 * @param trusted is for the writer alone
 */
public record GraphCodec(
        String shape,
        Predicate<@Nullable Object> accepts,
        NodeCodecs codecs,
        Leaves leaves,
        TrustedClasses trusted,
        JsonVisibility visibility)
        implements ValueCodec<Object> {
    /** No JSON begins with this, so a node that knows only the declared type's JSON takes the entry for a miss. */
    private static final char MARK = '@';

    public static boolean isGraph(byte[] bytes, int offset) {
        return offset < bytes.length && bytes[offset] == MARK;
    }

    @Override
    public Encoded<Object> encode(@Nullable Object value, long maxBytes) {
        return UnfitException.guard("cannot be written and read back", () -> {
            GraphWriter writer = new GraphWriter(codecs, leaves, trusted, maxBytes);
            byte[] bytes = JsonBytes.write(maxBytes, out -> {
                out.json().writeRaw(MARK);
                writer.write(value, out);
            });
            Graph readBack = read(bytes, 0);
            writer.verify(readBack);
            return new Encoded<>(bytes, snapshot(readBack));
        });
    }

    @Override
    public Snapshot<Object> decode(byte[] bytes, int offset) {
        return UnfitException.guard("cannot be read", () -> snapshot(read(bytes, offset)));
    }

    @Override
    public @Nullable Field hiddenTextIn(@Nullable Object value) {
        return UnfitException.<@Nullable Field>guard(
                "cannot be searched", () -> HiddenFields.withTextIn(value, visibility));
    }

    private Graph read(byte[] bytes, int offset) {
        if (!isGraph(bytes, offset)) {
            throw new UnfitException("does not begin with " + MARK);
        }
        return JsonBytes.read(bytes, offset + 1, new GraphReader(codecs, leaves)::read);
    }

    private Snapshot<Object> snapshot(Graph graph) {
        Object value = graph.value();
        if (!accepts.test(value)) {
            throw new UnfitException("is not of the declared type");
        }
        return new Snapshot<>(
                value,
                () -> UnfitException.<@Nullable Object>guard("cannot be copied", graph::copy),
                graph::heapBytes,
                "");
    }
}
