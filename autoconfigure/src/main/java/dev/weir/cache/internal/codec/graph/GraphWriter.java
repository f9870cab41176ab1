package dev.weir.cache.internal.codec.graph;

import dev.weir.cache.internal.codec.UnfitException;
import dev.weir.cache.internal.codec.node.NodeCodec;
import dev.weir.cache.internal.codec.node.NodeCodecs;
import dev.weir.cache.internal.codec.node.TrustedClasses;
import dev.weir.cache.internal.codec.type.TypeCodec;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonGenerator;

/** Writes one value, trusts its classes, and keeps what is needed to check it once it has been read back. */
final class GraphWriter {
    private static final int MAX_STEPS_SHOWN = 12;

    /** An object, and where it was first met. */
    private record Found(
            Object value, NodeCodec codec, @Nullable Found owner, int part) {}

    private final NodeCodecs codecs;
    private final Leaves leaves;
    private final TrustedClasses trusted;
    private final long maxBytes;
    private final List<Found> objects = new ArrayList<>();
    private final IdentityHashMap<Object, Integer> numbers = new IdentityHashMap<>();
    private final Map<String, Integer> ids = new HashMap<>();
    private final List<Object> writtenLeaves = new ArrayList<>();

    GraphWriter(NodeCodecs codecs, Leaves leaves, TrustedClasses trusted, long maxBytes) {
        this.codecs = codecs;
        this.leaves = leaves;
        this.trusted = trusted;
        this.maxBytes = maxBytes;
    }

    void write(@Nullable Object root, TypeCodec.Output out) {
        out.json().writeStartArray();
        writePart(root, null, 0, out);
        // Writing an object adds those that it refers to.
        for (int number = 0; number < objects.size(); number++) {
            Found object = objects.get(number);
            @Nullable Object[] parts = partsOf(object);
            out.json().writeStartArray();
            writeId(object.codec().id(), object.codec().namedClass(), out.json());
            for (int i = 0; i < parts.length; i++) {
                writePart(parts[i], object, i, out);
            }
            out.json().writeEndArray();
        }
        out.json().writeEndArray();
    }

    /**
     * Throws {@link UnfitException} unless each object and leaf of the graph is the same as the one that was written.
     */
    void verify(Graph readBack) {
        for (int i = 0; i < writtenLeaves.size(); i++) {
            StoredObject.Leaf leaf = readBack.leaves().get(i);
            leaf.codec().compare(writtenLeaves.get(i), leaf.value());
        }
        for (int number = 0; number < objects.size(); number++) {
            Found object = objects.get(number);
            try {
                object.codec().verify(object.value(), readBack.partsOf(number), readBack.object(number));
            } catch (UnfitException unfit) {
                throw withPath(unfit, object.owner(), object.part());
            }
        }
    }

    private void writePart(@Nullable Object value, @Nullable Found owner, int part, TypeCodec.Output out) {
        JsonGenerator json = out.json();
        if (value == null) {
            json.writeNull();
        } else if (value instanceof String text) {
            json.writeString(text);
        } else if (value instanceof Boolean flag) {
            json.writeBoolean(flag);
        } else {
            try {
                writeObjectOrLeaf(NodeCodecs.unwrap(value), owner, part, out);
            } catch (UnfitException unfit) {
                throw withPath(unfit, owner, part);
            }
        }
    }

    private void writeObjectOrLeaf(Object value, @Nullable Found owner, int part, TypeCodec.Output out) {
        Leaves.LeafCodec leaf = leaves.of(value.getClass());
        if (leaf != null) {
            out.json().writeStartArray();
            writeId(leaf.id(), leaf.type(), out.json());
            leaf.codec().write(value, out);
            out.json().writeEndArray();
            writtenLeaves.add(value);
            return;
        }
        Integer number = numbers.get(value);
        if (number == null) {
            number = objects.size();
            objects.add(new Found(value, codecs.of(value), owner, part));
            numbers.put(value, number);
        }
        out.json().writeNumber(number);
    }

    private void writeId(String id, @Nullable Class<?> named, JsonGenerator json) {
        Integer number = ids.putIfAbsent(id, ids.size());
        if (number == null) {
            json.writeString(id);
            if (named != null) {
                trusted.stored(named);
            }
        } else {
            json.writeNumber(number);
        }
    }

    private @Nullable Object[] partsOf(Found object) {
        try {
            return object.codec().parts(object.value(), new NodeCodec.Writing(trusted, maxBytes));
        } catch (UnfitException unfit) {
            throw withPath(unfit, object.owner(), object.part());
        }
    }

    private static UnfitException withPath(UnfitException unfit, @Nullable Found owner, int part) {
        for (int steps = 0; owner != null; part = owner.part(), owner = owner.owner()) {
            if (++steps > MAX_STEPS_SHOWN) {
                return unfit.within("...");
            }
            unfit.within(owner.codec().step(part));
        }
        return unfit;
    }
}
