package dev.weir.internal.key;

import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.util.Locale;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** What reflection can tell of how a class compares its instances. */
public final class Equality {
    private Equality() {}

    /** Whether the class, or a supertype other than {@code Object}, declares {@code equals}. */
    public static boolean isOwn(Class<?> type) {
        Method equals = ClassUtils.getMethodIfAvailable(type, "equals", Object.class);
        return equals != null && equals.getDeclaringClass() != Object.class;
    }

    /** Whether an accessible field only remembers its owner's hash code, which may differ from node to node. */
    public static boolean isCachedHash(Field field, Object owner) {
        return ClassUtils.resolvePrimitiveIfNecessary(field.getType()) == Integer.class
                && field.getName().toLowerCase(Locale.ROOT).contains("hash")
                && Integer.valueOf(owner.hashCode()).equals(ReflectionUtils.getField(field, owner));
    }
}
