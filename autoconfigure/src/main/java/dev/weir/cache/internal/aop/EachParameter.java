package dev.weir.cache.internal.aop;

import dev.weir.internal.key.KeyEncoder;
import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.core.CollectionFactory;
import org.springframework.core.ResolvableType;
import org.springframework.util.ObjectUtils;

/**
 * Takes the ids of an {@code each} method apart, and puts the missing ones together again.
 *
 * @param index the position of the ids among the parameters
 */
record EachParameter(int index, Class<?> parameterType, Class<?> mapType, Class<?> keyType) {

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

    Iterable<?> of(@Nullable Object[] arguments) {
        return Objects.requireNonNull(elements(arguments[index]));
    }

    @Nullable
    Object keyOf(@Nullable Object[] arguments, @Nullable Object id) {
        return KeyEncoder.ofArguments(replace(arguments, id));
    }

    @Nullable
    Object[] withIds(@Nullable Object[] arguments, List<Object> ids) {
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

    /**
     * Takes a {@code LinkedHashMap}. Throws {@link IllegalArgumentException} if no map of the declared type can be
     * made.
     */
    Map<Object, Object> asDeclared(Map<Object, Object> values) {
        if (mapType.isInstance(values)) {
            return values;
        }
        Map<Object, Object> declared = CollectionFactory.createMap(mapType, keyType, values.size());
        declared.putAll(values);
        return declared;
    }

    private @Nullable Object[] replace(@Nullable Object[] arguments, @Nullable Object value) {
        @Nullable Object[] replaced = arguments.clone();
        replaced[index] = value;
        return replaced;
    }
}
