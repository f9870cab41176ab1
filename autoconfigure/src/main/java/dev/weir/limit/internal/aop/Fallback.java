package dev.weir.limit.internal.aop;

import dev.weir.internal.aop.AdvisedMethod;
import dev.weir.limit.Decision;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.Comparator;
import java.util.stream.IntStream;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.support.AopUtils;
import org.springframework.core.ResolvableType;
import org.springframework.util.ReflectionUtils;

/** The method that answers a refused call. */
record Fallback(Method method) {

    /** Prefers the overload that takes the {@link Decision}. */
    static Fallback find(AdvisedMethod advised, String name) {
        Method[] methods = advised.type().isInterface()
                ? advised.type().getMethods()
                : ReflectionUtils.getUniqueDeclaredMethods(advised.type(), ReflectionUtils.USER_DECLARED_METHODS);
        return Arrays.stream(methods)
                .filter(method ->
                        method.getName().equals(name) && !method.equals(advised.method()) && fits(method, advised))
                .max(Comparator.comparing(Method::getParameterCount))
                .map(Fallback::new)
                .orElseThrow(() -> new IllegalArgumentException(
                        ("fallbackMethod '%1$s' was not found. Declare another method '%1$s' in %2$s that returns %3$s"
                                        + " and has the same parameters, and if you like a Decision after them")
                                .formatted(name, advised.type().getSimpleName(), advised.returnType())));
    }

    private static boolean fits(Method candidate, AdvisedMethod advised) {
        int count = advised.method().getParameterCount();
        Class<?>[] parameters = candidate.getParameterTypes();
        ResolvableType returned = ResolvableType.forMethodReturnType(candidate, advised.type());
        return (parameters.length == count || (parameters.length == count + 1 && parameters[count] == Decision.class))
                && IntStream.range(0, count)
                        .allMatch(i -> parameters[i].isAssignableFrom(
                                advised.parameterType(i).toClass()))
                && (advised.returnType().isAssignableFrom(returned)
                        || (advised.returnType().hasUnresolvableGenerics()
                                && advised.returnType().toClass().isAssignableFrom(returned.toClass())));
    }

    @Nullable
    Object invoke(MethodInvocation invocation, Decision refusal) throws Throwable {
        @Nullable Object[] arguments = Arrays.copyOf(invocation.getArguments(), method.getParameterCount());
        if (arguments.length > invocation.getArguments().length) {
            arguments[arguments.length - 1] = refusal;
        }
        return AopUtils.invokeJoinpointUsingReflection(invocation.getThis(), method, arguments);
    }
}
