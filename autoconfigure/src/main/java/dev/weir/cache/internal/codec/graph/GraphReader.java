package dev.weir.cache.internal.codec.graph;

import dev.weir.cache.internal.codec.node.NodeCodec;
import dev.weir.cache.internal.codec.node.NodeCodecs;
import dev.weir.cache.internal.codec.type.TypeCodec;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.util.Assert;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;

/** Parses one stored value. It allocates nothing that the text does not spell out, and builds no object. */
final class GraphReader {
    private final NodeCodecs codecs;
    private final Leaves leaves;
    private final List<String> ids = new ArrayList<>();
    private final List<StoredObject.Leaf> readLeaves = new ArrayList<>();

    GraphReader(NodeCodecs codecs, Leaves leaves) {
        this.codecs = codecs;
        this.leaves = leaves;
    }

    Graph read(JsonParser in) {
        TypeCodec.expect(in.nextToken(), JsonToken.START_ARRAY);
        in.nextToken();
        Object root = readPart(in);
        List<StoredObject> stored = new ArrayList<>();
        while (in.nextToken() != JsonToken.END_ARRAY) {
            TypeCodec.expect(in.currentToken(), JsonToken.START_ARRAY);
            NodeCodec codec = codecs.withId(readId(in));
            List<@Nullable Object> parts = new ArrayList<>();
            while (in.nextToken() != JsonToken.END_ARRAY) {
                parts.add(readPart(in));
            }
            stored.add(new StoredObject(codec, parts.toArray()));
        }
        return new Graph(root, stored, readLeaves);
    }

    private @Nullable Object readPart(JsonParser in) {
        return switch (in.currentToken()) {
            case VALUE_NULL -> null;
            case VALUE_STRING -> in.getString();
            case VALUE_TRUE, VALUE_FALSE -> in.getBooleanValue();
            case VALUE_NUMBER_INT -> readRef(in);
            default -> readLeaf(in);
        };
    }

    private static StoredObject.Ref readRef(JsonParser in) {
        Assert.isTrue(in.getIntValue() >= 0, "A reference is negative");
        return new StoredObject.Ref(in.getIntValue());
    }

    private StoredObject.Leaf readLeaf(JsonParser in) {
        TypeCodec.expect(in.currentToken(), JsonToken.START_ARRAY);
        TypeCodec codec = leaves.withId(readId(in)).codec();
        StoredObject.Leaf leaf = new StoredObject.Leaf(codec, Objects.requireNonNull(codec.readNext(in)));
        TypeCodec.expect(in.nextToken(), JsonToken.END_ARRAY);
        readLeaves.add(leaf);
        return leaf;
    }

    private String readId(JsonParser in) {
        if (in.nextToken() != JsonToken.VALUE_STRING) {
            return ids.get(in.getIntValue());
        }
        ids.add(in.getString());
        return in.getString();
    }
}
