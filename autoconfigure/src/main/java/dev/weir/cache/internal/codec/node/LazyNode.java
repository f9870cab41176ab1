package dev.weir.cache.internal.codec.node;

import dev.weir.cache.internal.codec.UnfitException;
import kotlin.Lazy;
import kotlin.LazyKt;
import org.jspecify.annotations.Nullable;

/** A Kotlin property {@code by lazy}. Its initializer cannot leave this node, so it runs, and its value is stored. */
final class LazyNode extends NodeCodec {
    static final String ID = "lazy";

    LazyNode() {
        super(ID, true);
    }

    @Override
    public @Nullable Object[] parts(Object value, Writing writing) {
        try {
            return new Object[] {((Lazy<?>) value).getValue()};
        } catch (Exception failure) {
            throw new UnfitException("is lazy, and its initializer fails", false, failure);
        }
    }

    @Override
    public Object build(@Nullable Object[] parts) {
        return LazyKt.lazyOf(parts[0]);
    }

    /** A {@code Lazy} has no {@code hashCode} of its own. */
    @Override
    public boolean hasOwnHashCode() {
        return false;
    }

    @Override
    public String step(int part) {
        return "";
    }
}
