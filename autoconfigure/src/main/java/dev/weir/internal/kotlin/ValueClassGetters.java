package dev.weir.internal.kotlin;

import java.lang.reflect.Method;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.expression.AccessException;
import org.springframework.expression.EvaluationContext;
import org.springframework.expression.PropertyAccessor;
import org.springframework.expression.TypedValue;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;
import org.springframework.util.StringUtils;

/**
 * Reads a Kotlin property whose type is a value class, as what that wraps. Its getter's name ends in a hash of the
 * type. A Kotlin {@code Duration} wraps bits that mean nothing by themselves, so it becomes Java's.
 */
public final class ValueClassGetters implements PropertyAccessor {

    private static final String DURATION = "kotlin.time.Duration";
    private static final String HASH_OF_DURATION = "-UwyO8pc";
    private static final Pattern GETTER = Pattern.compile("get(\\w+)-[\\w-]{7}");
    private static final ClassValue<Map<String, Method>> GETTERS = new ClassValue<>() {
        @Override
        protected Map<String, Method> computeValue(Class<?> type) {
            Map<String, Method> getters = new HashMap<>();
            for (Method method : type.getMethods()) {
                Matcher name = GETTER.matcher(method.getName());
                if (method.getParameterCount() == 0 && name.matches() && method.trySetAccessible()) {
                    getters.put(name.group(1), method);
                }
            }
            return getters;
        }
    };

    /** Returns null unless the class has such a property. */
    public static @Nullable Class<?> typeOf(Class<?> owner, String property) {
        Method getter = getter(owner, property);
        if (getter == null) {
            return null;
        }
        return givesDuration(getter) ? Duration.class : KotlinClasses.unboxedType(getter.getReturnType());
    }

    @Override
    public Class<?> @Nullable [] getSpecificTargetClasses() {
        return null;
    }

    @Override
    public boolean canRead(EvaluationContext context, @Nullable Object target, String property) {
        return target != null && getter(target.getClass(), property) != null;
    }

    @Override
    public TypedValue read(EvaluationContext context, @Nullable Object target, String property) {
        Class<?> owner = Objects.requireNonNull(target).getClass();
        Method getter = Objects.requireNonNull(getter(owner, property));
        Object value = KotlinClasses.unbox(ReflectionUtils.invokeMethod(getter, target));
        return new TypedValue(value != null && givesDuration(getter) ? toDuration(value, owner) : value);
    }

    @Override
    public boolean canWrite(EvaluationContext context, @Nullable Object target, String property) {
        return false;
    }

    @Override
    public void write(EvaluationContext context, @Nullable Object target, String property, @Nullable Object value)
            throws AccessException {
        throw new AccessException("Assignment is off");
    }

    private static @Nullable Method getter(Class<?> owner, String property) {
        return GETTERS.get(owner).get(StringUtils.capitalize(property));
    }

    private static boolean givesDuration(Method getter) {
        return getter.getName().endsWith(HASH_OF_DURATION)
                || getter.getReturnType().getName().equals(DURATION);
    }

    private static Duration toDuration(Object bits, Class<?> owner) {
        Class<?> duration = ClassUtils.resolveClassName(DURATION, owner.getClassLoader());
        Method nanos = ClassUtils.getMethod(duration, "getInWholeNanoseconds-impl", long.class);
        return Duration.ofNanos((long) Objects.requireNonNull(ReflectionUtils.invokeMethod(nanos, null, bits)));
    }
}
