package dev.weir.cache.internal.codec.type;

import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.springframework.util.ObjectUtils;
import tools.jackson.core.JsonParser;

/** An array, stored as the list of its elements. */
public final class ArrayCodec extends TypeCodec {

    private final Class<?> type;
    private final TypeCodec element;
    private final TypeCodec list;

    public ArrayCodec(Class<?> type, TypeCodec element) {
        super(false);
        this.type = type;
        this.element = element;
        this.list = new CollectionCodec(List.class, ArrayList::new, element);
    }

    @Override
    void writeValue(Object value, Output out) {
        requireExactly(type, value);
        list.write(asList(value), out);
    }

    @Override
    Object readValue(JsonParser in) {
        List<?> items = (List<?>) list.readValue(in);
        Object array = Array.newInstance(type.getComponentType(), items.size());
        for (int i = 0; i < items.size(); i++) {
            Array.set(array, i, items.get(i));
        }
        return array;
    }

    @Override
    void compareValues(Object original, Object readBack) {
        list.compare(asList(original), asList(readBack));
    }

    @Override
    Object copyValue(Object value) {
        int length = Array.getLength(value);
        Object copy = Array.newInstance(type.getComponentType(), length);
        System.arraycopy(value, 0, copy, 0, length);
        if (!element.isImmutable() && copy instanceof Object[] items) {
            Arrays.setAll(items, i -> element.copy(items[i]));
        }
        return copy;
    }

    private static List<?> asList(Object array) {
        return Arrays.asList(ObjectUtils.toObjectArray(array));
    }
}
