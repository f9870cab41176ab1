package dev.weir.cache.internal.codec.json;

import dev.weir.cache.internal.codec.Snapshot;
import dev.weir.cache.internal.codec.UnfitException;
import dev.weir.cache.internal.codec.ValueCodec;
import dev.weir.cache.internal.codec.graph.GraphCodec;
import dev.weir.cache.internal.codec.type.JsonBytes;
import dev.weir.cache.internal.codec.type.TypeCodec;
import java.lang.reflect.Field;
import org.jspecify.annotations.Nullable;

/**
 * Stores the values of one declared type as its JSON or, where that would not bring a value back whole, as a graph. A
 * value is read back and compared before it counts as encoded.
 */
record JsonCodec(TypeCodec codec, GraphCodec graphs) implements ValueCodec<Object> {

    @Override
    public String shape() {
        return graphs.shape();
    }

    @Override
    public Encoded<Object> encode(@Nullable Object value, long maxBytes) {
        try {
            return UnfitException.guard("cannot be written and read back", () -> {
                byte[] json = JsonBytes.write(maxBytes, out -> codec.write(value, out));
                Snapshot<Object> readBack = decode(json, 0);
                codec.compare(value, readBack.value());
                return new Encoded<>(json, readBack);
            });
        } catch (UnfitException unfit) {
            // Also for a value that is too large, as a graph holds a shared object only once.
            return graphs.encode(value, maxBytes);
        }
    }

    @Override
    public @Nullable Field hiddenTextIn(@Nullable Object value) {
        return graphs.hiddenTextIn(value);
    }

    @Override
    public Snapshot<Object> decode(byte[] bytes, int offset) {
        if (GraphCodec.isGraph(bytes, offset)) {
            return graphs.decode(bytes, offset);
        }
        Object value = UnfitException.guard("cannot be read", () -> JsonBytes.read(bytes, offset, codec::readNext));
        return new Snapshot<>(
                value, () -> UnfitException.<@Nullable Object>guard("cannot be copied", () -> codec.copy(value)));
    }
}
