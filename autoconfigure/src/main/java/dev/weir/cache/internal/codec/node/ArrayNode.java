package dev.weir.cache.internal.codec.node;

import java.lang.reflect.Array;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** An array of objects, as its elements. */
final class ArrayNode extends NodeCodec {
    private final Class<?> component;

    ArrayNode(Class<?> type) {
        super("class", type, Stream.empty(), false);
        this.component = type.getComponentType();
    }

    @Override
    public @Nullable Object[] parts(Object value, Writing writing) {
        return (Object[]) value;
    }

    @Override
    public boolean hashesByStructure() {
        return false;
    }

    @Override
    public Shell allocate(int length) {
        Object array = Array.newInstance(component, length);
        return new Shell(array, parts -> System.arraycopy(parts, 0, array, 0, length));
    }
}
