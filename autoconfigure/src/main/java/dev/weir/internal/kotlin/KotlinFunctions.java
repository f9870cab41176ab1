package dev.weir.internal.kotlin;

import dev.weir.internal.Classpath;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.lang.reflect.WildcardType;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.KotlinDetector;
import org.springframework.core.ResolvableType;
import org.springframework.util.ClassUtils;

/**
 * Reads a Kotlin function back from the method that it is compiled to. It loads no class of Kotlin's, which is
 * optional.
 *
 * <p>A {@code suspend} function has a last parameter, {@code Continuation<? super Result>}. Spring's proxy runs it as a
 * {@code Mono} in the caller's coroutine context, and that is all that an aspect sees.
 */
public final class KotlinFunctions {

    public static final String FLOW = "kotlinx.coroutines.flow.Flow";

    private static final ClassLoader LOADER = KotlinFunctions.class.getClassLoader();
    private static final String SPRING_ADAPTER = "org.springframework.aop.framework.CoroutinesUtils";

    public static final boolean HAS_REACTOR_ADAPTERS = Classpath.has("kotlinx.coroutines.reactor.MonoKt");

    private KotlinFunctions() {}

    /**
     * Kotlin adds a hash to the name of a function that has a value class, and its module to that of an internal one.
     */
    public static String sourceName(Method method) {
        return KotlinDetector.isKotlinType(method.getDeclaringClass()) && !Modifier.isStatic(method.getModifiers())
                ? method.getName().replaceFirst("(-[\\w-]{7})?(\\$\\w+)?$", "")
                : method.getName();
    }

    /**
     * Returns the function that a bridge for a generic interface calls, if a value class has changed its name. Spring
     * cannot find that one, and older compilers put its annotations nowhere else.
     */
    public static Stream<Method> bridgedBy(Method bridge) {
        List<Method> candidates = Stream.of(bridge.getDeclaringClass().getDeclaredMethods())
                .filter(method -> !method.isBridge() && method.getParameterCount() == bridge.getParameterCount())
                .filter(method -> !method.getName().equals(bridge.getName())
                        && sourceName(method).equals(sourceName(bridge)))
                .toList();
        return candidates.size() == 1 ? candidates.stream() : Stream.empty();
    }

    /** Returns what a {@code suspend} function is declared to return, with {@code Unit} as {@code void}. */
    public static ResolvableType resultType(Method method, Class<?> beanClass) {
        Type continuation = method.getGenericParameterTypes()[method.getParameterCount() - 1];
        Type result =
                continuation instanceof ParameterizedType generic ? generic.getActualTypeArguments()[0] : Object.class;
        if (result instanceof WildcardType wildcard) {
            result = wildcard.getLowerBounds().length > 0 ? wildcard.getLowerBounds()[0] : Object.class;
        }
        ResolvableType type = ResolvableType.forType(
                result, ResolvableType.forClass(beanClass).as(method.getDeclaringClass()));
        return type.toClass().getName().equals("kotlin.Unit") ? ResolvableType.forClass(void.class) : type;
    }

    /** Returns why Spring's proxy cannot run a {@code suspend} function with this result, or null if it can. */
    public static @Nullable String whyCannotSuspend(Class<?> result) {
        if (!HAS_REACTOR_ADAPTERS || !KotlinDetector.isKotlinReflectPresent()) {
            return "Spring's proxy needs org.jetbrains.kotlinx:kotlinx-coroutines-reactor and"
                    + " org.jetbrains.kotlin:kotlin-reflect for a suspend function. Add both dependencies";
        }
        return wrapsAnObject(result) && !proxyUnboxes()
                ? "this version of Spring's proxy returns a value class such as " + result.getSimpleName()
                        + " wrongly from a suspend function. Return what it wraps or a data class, or move to the latest Boot 4"
                : null;
    }

    /** The caller expects such a value class unboxed if the call did not suspend, as on a local hit. */
    private static boolean wrapsAnObject(Class<?> type) {
        return KotlinClasses.isValueClass(type)
                && !KotlinClasses.unboxedType(type).isPrimitive();
    }

    private static boolean proxyUnboxes() {
        return Arrays.stream(ClassUtils.resolveClassName(SPRING_ADAPTER, LOADER).getDeclaredMethods())
                .anyMatch(method -> method.getName().equals("adaptReturnValue"));
    }
}
