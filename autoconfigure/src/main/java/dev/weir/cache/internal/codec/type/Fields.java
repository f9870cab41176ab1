package dev.weir.cache.internal.codec.type;

import dev.weir.cache.internal.codec.UnfitException;
import dev.weir.internal.key.Equality;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.lang.reflect.RecordComponent;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.BeanUtils;
import org.springframework.objenesis.SpringObjenesis;
import org.springframework.objenesis.instantiator.ObjectInstantiator;
import org.springframework.util.ReflectionUtils;

/** Reflection for the codecs that store a class field by field. */
public final class Fields {
    private static final SpringObjenesis OBJENESIS = new SpringObjenesis();

    private Fields() {}

    /** A record's fields in its constructor's order; a class's by name, a superclass's first. */
    public static List<Field> of(Class<?> type) {
        if (type.isRecord()) {
            return Arrays.stream(type.getRecordComponents())
                    .map(RecordComponent::getName)
                    .map(name -> Objects.requireNonNull(ReflectionUtils.findField(type, name)))
                    .toList();
        }
        List<Field> fields = new ArrayList<>(type.getSuperclass() == null ? List.of() : of(type.getSuperclass()));
        Arrays.stream(type.getDeclaredFields())
                .filter(field -> !Modifier.isStatic(field.getModifiers()))
                .filter(field -> !field.getName().startsWith("$$_hibernate_"))
                .sorted(Comparator.comparing(Field::getName))
                .forEach(fields::add);
        return fields;
    }

    /** Whether an instance with these fields is immutable as long as their values are. */
    public static boolean areUnchangeable(List<Field> stored, List<Field> transients) {
        return transients.isEmpty() && stored.stream().allMatch(field -> Modifier.isFinal(field.getModifiers()));
    }

    /** Makes a record from the values of its components. */
    public static Function<@Nullable Object[], Object> recordMaker(Class<?> type, List<Field> components) {
        Constructor<?> canonical = Objects.requireNonNull(
                constructor(type, components.stream().map(Field::getType).toArray(Class<?>[]::new)));
        return values -> {
            try {
                return canonical.newInstance(values);
            } catch (ReflectiveOperationException failure) {
                throw new UnfitException("is refused by the constructor of " + type.getName(), false, failure);
            }
        };
    }

    private static @Nullable Constructor<?> constructor(Class<?> type, Class<?>... parameters) {
        try {
            return ReflectionUtils.accessibleConstructor(type, parameters);
        } catch (NoSuchMethodException none) {
            return null;
        }
    }

    /** Makes blank instances. A constructor runs only for transient fields, which nothing else gives their values. */
    public static Supplier<Object> instantiator(Class<?> type, boolean hasTransients) {
        Constructor<?> plain = hasTransients ? constructor(type) : null;
        ObjectInstantiator<?> bare = OBJENESIS.getInstantiatorOf(type);
        return plain != null ? () -> BeanUtils.instantiateClass(plain) : bare::newInstance;
    }

    public static void requireSameTransient(Field field, Object original, Object readBack) {
        Object before = ReflectionUtils.getField(field, original);
        Object after = ReflectionUtils.getField(field, readBack);
        if (!Objects.deepEquals(before, after)
                && !Equality.isCachedHash(field, original)
                && !isLazyView(before, after, original)) {
            throw new UnfitException("is transient, so it is not stored, and a hit would differ; remove the modifier")
                    .within("." + field.getName());
        }
    }

    /** A collection of an inner class shows its owner's contents, and the owner makes it again when asked. */
    private static boolean isLazyView(@Nullable Object value, @Nullable Object readBack, Object owner) {
        if (readBack != null || !(value instanceof Collection || value instanceof Map)) {
            return false;
        }
        Class<?> type = value.getClass();
        return type.isMemberClass()
                && !Modifier.isStatic(type.getModifiers())
                && type.getDeclaringClass().isInstance(owner);
    }
}
