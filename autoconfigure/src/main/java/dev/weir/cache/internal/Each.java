package dev.weir.cache.internal;

import dev.weir.internal.key.KeyEncoder;
import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.core.CollectionFactory;
import org.springframework.core.ResolvableType;
import org.springframework.util.CollectionUtils;
import org.springframework.util.ObjectUtils;

/**
 * Takes the ids of an {@code each} method apart, and puts the missing ones together again.
 *
 * @param index the position of the ids among the parameters
 */
record Each(int index, Class<?> parameterType, Class<?> mapType, Class<?> keyType) {

    /** The declared type of the elements; {@code NONE} if the type holds none. */
    static ResolvableType elementType(ResolvableType container) {
        if (container.isArray()) {
            return container.getComponentType();
        }
        ResolvableType iterable = container.as(Iterable.class);
        return iterable.equals(ResolvableType.NONE)
                ? ResolvableType.NONE
                : iterable.getGeneric().resolve() == null
                        ? ResolvableType.forClass(Object.class)
                        : iterable.getGeneric();
    }

    /** The elements of a collection or array; null if the value is neither. */
    static @Nullable Iterable<?> elements(@Nullable Object value) {
        if (value instanceof Iterable<?> iterable) {
            return iterable;
        }
        return ObjectUtils.isArray(value) ? Arrays.asList(ObjectUtils.toObjectArray(value)) : null;
    }

    /** Distinct, in their order. */
    Collection<@Nullable Object> ids(@Nullable Object[] arguments) {
        Collection<@Nullable Object> ids = new LinkedHashSet<>();
        Iterable<?> given = elements(arguments[index]);
        if (given != null) {
            given.forEach(ids::add);
        }
        return ids;
    }

    @Nullable
    Object keyOf(@Nullable Object[] arguments, @Nullable Object id) {
        return KeyEncoder.ofArguments(replace(arguments, id));
    }

    @Nullable
    Object[] withIds(@Nullable Object[] arguments, List<@Nullable Object> ids) {
        if (parameterType.isArray()) {
            Object array = Array.newInstance(parameterType.getComponentType(), ids.size());
            for (int i = 0; i < ids.size(); i++) {
                Array.set(array, i, ids.get(i));
            }
            return replace(arguments, array);
        }
        Collection<@Nullable Object> container = parameterType.isAssignableFrom(ArrayList.class)
                ? new ArrayList<>()
                : CollectionFactory.createApproximateCollection(arguments[index], ids.size());
        container.addAll(ids);
        return replace(arguments, container);
    }

    Map<@Nullable Object, @Nullable Object> newMap(int size) {
        return mapType.isAssignableFrom(LinkedHashMap.class)
                ? CollectionUtils.newLinkedHashMap(size)
                : CollectionFactory.createMap(mapType, keyType, size);
    }

    private @Nullable Object[] replace(@Nullable Object[] arguments, @Nullable Object value) {
        @Nullable Object[] replaced = arguments.clone();
        replaced[index] = value;
        return replaced;
    }
}
