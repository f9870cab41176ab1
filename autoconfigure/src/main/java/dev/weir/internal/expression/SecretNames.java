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

    /** Looks at an expression's text. A variable that is simply called {@code key} does not count. */
    public static boolean areIn(@Nullable String expression) {
        return expression != null
                && MARKS_A_SECRET
                        .matcher(VARIABLE_CALLED_KEY.matcher(expression).replaceAll(""))
                        .find();
    }

    /** Looks at the names of parameters. One that is called {@code key} counts only if a request supplies it. */
    public static boolean areIn(AdvisedMethod method, Collection<Integer> parameters) {
        return parameters.stream().flatMap(method::namesOf).anyMatch(MARKS_A_SECRET.asPredicate());
    }

    /** Looks at a class's fields, but not at one that is called {@code key}, nor at those of an enum or of the JDK. */
    public static boolean areIn(Class<?> type) {
        return Stream.<Class<?>>iterate(type, Objects::nonNull, Class::getSuperclass)
                .filter(owner -> !owner.isEnum() && !owner.getName().startsWith("java."))
                .flatMap(owner -> Stream.of(owner.getDeclaredFields()))
                .anyMatch(field -> !Modifier.isStatic(field.getModifiers()) && areIn("#" + field.getName()));
    }
}
