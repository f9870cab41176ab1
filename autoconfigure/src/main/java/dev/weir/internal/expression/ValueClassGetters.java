package dev.weir.internal.expression;

import java.lang.reflect.Method;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;
import org.springframework.expression.spel.support.ReflectivePropertyAccessor;
import org.springframework.util.StringUtils;

/** Also reads a Kotlin property whose type is a value class. Its getter's name ends in a hash, as in {@code getId-3ip8Zkw}. */
final class ValueClassGetters extends ReflectivePropertyAccessor {

    static @Nullable Method find(Class<?> type, String property) {
        String prefix = "get" + StringUtils.capitalize(property) + "-";
        return Arrays.stream(type.getMethods())
                .filter(method -> method.getName().startsWith(prefix) && method.getParameterCount() == 0)
                .findFirst()
                .orElse(null);
    }

    @Override
    protected @Nullable Method findGetterForProperty(String property, Class<?> type, boolean mustBeStatic) {
        Method getter = super.findGetterForProperty(property, type, mustBeStatic);
        return getter != null || mustBeStatic ? getter : find(type, property);
    }
}
