package dev.weir.internal.expression;

import dev.weir.internal.aop.AdvisedMethod;
import java.lang.reflect.Modifier;
import java.util.Collection;
import java.util.Objects;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Tells from the names that a key is made of whether it may be a credential. */
public final class SecretNames {

    private static final Pattern MARKS_A_SECRET =
            Pattern.compile("(?i)key(?!word)|token|secret|password|authorization|cookie");
    private static final Pattern VARIABLE_CALLED_KEY = Pattern.compile("#key\\b");

    private SecretNames() {}

    /** A variable that is simply called {@code key} marks none. */
    public static boolean areIn(@Nullable String expression) {
        return expression != null
                && MARKS_A_SECRET
                        .matcher(VARIABLE_CALLED_KEY.matcher(expression).replaceAll(""))
                        .find();
    }

    /** Nor does a parameter that is called {@code key}, unless a request supplies it. */
    public static boolean areIn(AdvisedMethod method, Collection<Integer> parameters) {
        return parameters.stream().flatMap(method::namesOf).anyMatch(MARKS_A_SECRET.asPredicate());
    }

    /** Nor does a field that is called {@code key}, or one of an enum or of the JDK's. */
    public static boolean areIn(Class<?> type) {
        return Stream.<Class<?>>iterate(type, Objects::nonNull, Class::getSuperclass)
                .filter(owner -> !owner.isEnum() && !owner.getName().startsWith("java."))
                .flatMap(owner -> Stream.of(owner.getDeclaredFields()))
                .anyMatch(field -> !Modifier.isStatic(field.getModifiers()) && areIn("#" + field.getName()));
    }
}
