package dev.weir.cache.internal.codec.type;

import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/**
 * Finds a class's {@code static final} instances, which must come back from the cache as themselves. A constant must be
 * in its own class, a supertype, a class around it or in it, or a bean with cached methods. On a node where its fields
 * differ, the entry is a miss.
 */
public final class Constants {
    private static final ClassValue<Map<String, Object>> BY_CLASS = new ClassValue<>() {
        @Override
        protected Map<String, Object> computeValue(Class<?> type) {
            Map<String, Object> found = new ConcurrentSkipListMap<>();
            holders(type)
                    .distinct()
                    .forEach(holder -> collect(holder, declared -> declared.isAssignableFrom(type), (name, value) -> {
                        if (value.getClass() == type) {
                            found.put(name, value);
                        }
                    }));
            return found;
        }
    };

    private Constants() {}

    /** Returns the constants of exactly this class, each under a name such as {@code Missing.INSTANCE}. */
    public static Map<String, Object> of(Class<?> type) {
        return BY_CLASS.get(type);
    }

    /**
     * Adds the constants that a bean holds, such as its sentinel for "not found". The JDK's values are compared by
     * equals.
     */
    public static void addHolder(Class<?> bean) {
        collect(bean, declared -> !declared.isPrimitive(), (name, value) -> {
            if (value.getClass() == Object.class || !value.getClass().getName().startsWith("java.")) {
                BY_CLASS.get(value.getClass()).putIfAbsent(name, value);
            }
        });
    }

    /** Returns null unless the value is a constant. */
    public static @Nullable String nameOf(Object value) {
        for (Map.Entry<String, Object> constant : of(value.getClass()).entrySet()) {
            if (constant.getValue() == value) {
                return constant.getKey();
            }
        }
        return null;
    }

    /** The class, its supertypes, and the classes around it and in it. */
    private static Stream<Class<?>> holders(Class<?> type) {
        try {
            return Stream.<Stream<Class<?>>>of(
                            Stream.iterate(type, Objects::nonNull, Class::getSuperclass),
                            ClassUtils.getAllInterfacesForClassAsSet(type).stream(),
                            Stream.iterate(type.getEnclosingClass(), Objects::nonNull, Class::getEnclosingClass),
                            Stream.of(type.getDeclaredClasses()))
                    .flatMap(Function.identity());
        } catch (LinkageError missingDependency) {
            return Stream.of(type);
        }
    }

    private static void collect(Class<?> holder, Predicate<Class<?>> declaredTypes, BiConsumer<String, Object> found) {
        try {
            for (Field field : holder.getDeclaredFields()) {
                boolean candidate = Modifier.isStatic(field.getModifiers())
                        && Modifier.isFinal(field.getModifiers())
                        && declaredTypes.test(field.getType())
                        && field.trySetAccessible();
                Object value = candidate ? ReflectionUtils.getField(field, null) : null;
                if (value != null) {
                    found.accept(holder.getSimpleName() + "." + field.getName(), value);
                }
            }
        } catch (LinkageError missingDependency) {
            // A class that cannot be initialised has no constants that a method could return.
        }
    }
}
