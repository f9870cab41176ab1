package dev.weir.cache.internal.codec.type;

import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.springframework.util.ObjectUtils;

/** An array, stored as the list of its elements. */
final class ArrayCodec<T> extends AdaptedCodec<T, List<?>> {

    private final TypeCodec element;

    ArrayCodec(Class<T> type, TypeCodec element) {
        super(
                type,
                false,
                new CollectionCodec(List.class, ArrayList::new, element),
                array -> Arrays.asList(ObjectUtils.toObjectArray(array)),
                items -> toArray(items, type));
        this.element = element;
    }

    private static <T> T toArray(List<?> items, Class<T> type) {
        Object array = Array.newInstance(type.getComponentType(), items.size());
        for (int i = 0; i < items.size(); i++) {
            Array.set(array, i, items.get(i));
        }
        return type.cast(array);
    }

    /** A local hit boxes no element. */
    @Override
    Object copyValue(Object value) {
        int length = Array.getLength(value);
        Object copy = Array.newInstance(value.getClass().getComponentType(), length);
        System.arraycopy(value, 0, copy, 0, length);
        if (!element.isImmutable() && copy instanceof Object[] items) {
            Arrays.setAll(items, i -> element.copy(items[i]));
        }
        return copy;
    }
}
