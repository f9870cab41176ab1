package dev.weir.cache.internal.codec.graph;

import dev.weir.cache.internal.codec.type.TypeCodec;
import org.jspecify.annotations.Nullable;

/** The values that refer to no other object: numbers, dates, enums and types with a user's codec. */
public interface Leaves {
    /**
     * The codec of one class of leaves.
     *
     * @param id equal on two nodes only if they read the same JSON as the same value
     */
    record LeafCodec(String id, Class<?> type, TypeCodec codec) {}

    /** Returns null unless instances of the class are leaves. */
    @Nullable
    LeafCodec of(Class<?> type);

    /** Throws {@code UnfitException} unless the id names a trusted class that has the same structure here. */
    LeafCodec withId(String id);
}
