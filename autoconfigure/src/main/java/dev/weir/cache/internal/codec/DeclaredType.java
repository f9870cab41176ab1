package dev.weir.cache.internal.codec;

import java.util.Collection;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ResolvableType;
import org.springframework.data.domain.Slice;
import org.springframework.util.ClassUtils;

/**
 * A quick test of whether a value is of a declared type: by its class, and by that of its first element.
 *
 * @param element the class of the elements of a collection or a page, or of a map's values
 */
public record DeclaredType(Class<?> raw, Class<?> element) implements Predicate<@Nullable Object> {
    public static final DeclaredType ANY = new DeclaredType(Object.class, Object.class);

    public static DeclaredType of(ResolvableType type) {
        ResolvableType element = Map.class.isAssignableFrom(type.toClass())
                ? type.asMap().getGeneric(1)
                : type.as(Iterable.class).getGeneric();
        return new DeclaredType(ClassUtils.resolvePrimitiveIfNecessary(type.toClass()), element.toClass());
    }

    @Override
    public boolean test(@Nullable Object value) {
        if (value == null || element == Object.class || !raw.isInstance(value)) {
            return value == null || raw.isInstance(value);
        }
        Iterator<?> elements = elementsOf(value).iterator();
        Object first = elements.hasNext() ? elements.next() : null;
        return first == null || element.isInstance(first);
    }

    private static Iterable<?> elementsOf(Object value) {
        if (value instanceof Map<?, ?> map) {
            return map.values();
        }
        return value instanceof Collection || value instanceof Slice ? (Iterable<?>) value : List.of();
    }
}
