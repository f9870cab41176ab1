package dev.weir.internal.kotlin;

import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.core.KotlinDetector;
import org.springframework.util.ReflectionUtils;

/** Recognises an {@code object}, and opens a value class, which Kotlin passes boxed or not as it sees fit. */
public final class KotlinClasses {
    private static final ClassValue<Optional<Method>> UNBOX = new ClassValue<>() {
        @Override
        protected Optional<Method> computeValue(Class<?> type) {
            Method unbox = KotlinDetector.isInlineClass(type) ? ReflectionUtils.findMethod(type, "unbox-impl") : null;
            return Optional.ofNullable(unbox).filter(Method::trySetAccessible);
        }
    };

    private KotlinClasses() {}

    public static boolean isObject(Class<?> type) {
        Field instance = KotlinDetector.isKotlinType(type) ? ReflectionUtils.findField(type, "INSTANCE", type) : null;
        return instance != null && Modifier.isStatic(instance.getModifiers()) && Modifier.isFinal(type.getModifiers());
    }

    public static boolean isValueClass(Class<?> type) {
        return UNBOX.get(type).isPresent();
    }

    /** Returns the type that a value class wraps, and any other type as it is. */
    public static Class<?> unboxedType(Class<?> type) {
        return UNBOX.get(type).<Class<?>>map(Method::getReturnType).orElse(type);
    }

    /** Returns what a value class wraps, and any other value as it is. */
    public static @Nullable Object unbox(@Nullable Object value) {
        Method unbox = value == null ? null : UNBOX.get(value.getClass()).orElse(null);
        return unbox == null ? value : ReflectionUtils.invokeMethod(unbox, value);
    }
}
