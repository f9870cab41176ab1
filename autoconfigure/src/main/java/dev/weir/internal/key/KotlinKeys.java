package dev.weir.internal.key;

import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.core.KotlinDetector;
import org.springframework.util.ReflectionUtils;

/** The kinds of Kotlin class that are keys in a way of their own. */
final class KotlinKeys {
    private KotlinKeys() {}

    /** An {@code object} needs no {@code equals}, as its class has one instance. */
    static boolean isObject(Class<?> type) {
        Field instance = KotlinDetector.isKotlinType(type) ? ReflectionUtils.findField(type, "INSTANCE", type) : null;
        return instance != null && Modifier.isStatic(instance.getModifiers()) && Modifier.isFinal(type.getModifiers());
    }

    /** Returns what a value class wraps. A parameter arrives as that, so a boxed one must give the same key. */
    static @Nullable Object unbox(Object value) {
        Method unbox = Objects.requireNonNull(ReflectionUtils.findMethod(value.getClass(), "unbox-impl"));
        ReflectionUtils.makeAccessible(unbox);
        return ReflectionUtils.invokeMethod(unbox, value);
    }
}
