package dev.weir.internal.kotlin;

import java.lang.reflect.Method;
import java.util.Collection;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import kotlin.jvm.JvmClassMappingKt;
import kotlin.reflect.KClass;
import kotlin.reflect.KFunction;
import kotlin.reflect.KParameter;
import kotlin.reflect.jvm.ReflectJvmMapping;
import org.jspecify.annotations.Nullable;
import org.springframework.core.KotlinDetector;

/**
 * Kotlin passes a value class as what it wraps, so only a function's declaration tells {@code UserId(7)} from {@code
 * ShopId(7)}.
 */
public final class ValueClassParameters {

    /** Kotlin ends the name of such a function in a hash of its types. */
    private static final Pattern HASHED_NAME = Pattern.compile(".*-([\\w-]{7})(\\$\\w+)?");

    private ValueClassParameters() {}

    /**
     * Returns a label for a key that is made of the parameters at these positions, or null if none is an unboxed value
     * class.
     */
    public static @Nullable String labelOf(Method method, Collection<Integer> positions) {
        Matcher name = HASHED_NAME.matcher(method.getName());
        if (!name.matches() || positions.isEmpty()) {
            return null;
        }
        List<Class<?>> declared = KotlinDetector.isKotlinReflectPresent() ? WithReflection.typesOf(method) : List.of();
        if (declared.isEmpty()) {
            return name.group(1);
        }
        List<String> labels = positions.stream()
                .sorted()
                .map(position -> position < declared.size()
                                && KotlinClasses.isValueClass(declared.get(position))
                                && declared.get(position) != method.getParameterTypes()[position]
                        ? declared.get(position).getName()
                        : "")
                .toList();
        return labels.stream().allMatch(String::isEmpty) ? null : String.join(",", labels);
    }

    private static final class WithReflection {

        static List<Class<?>> typesOf(Method method) {
            KFunction<?> function = ReflectJvmMapping.getKotlinFunction(method);
            return function == null
                    ? List.of()
                    : function.getParameters().stream()
                            .filter(parameter -> parameter.getKind() != KParameter.Kind.INSTANCE)
                            .<Class<?>>map(parameter -> parameter.getType().getClassifier() instanceof KClass<?> type
                                    ? JvmClassMappingKt.getJavaClass(type)
                                    : Object.class)
                            .toList();
        }
    }
}
