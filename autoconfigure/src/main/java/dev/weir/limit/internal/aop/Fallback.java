package dev.weir.limit.internal.aop;

import dev.weir.internal.aop.AdvisedMethod;
import dev.weir.internal.aop.ReturnKind;
import dev.weir.limit.Decision;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.support.AopUtils;
import org.springframework.core.ResolvableType;
import org.springframework.util.ReflectionUtils;

/**
 * The method that answers a refused call. The fallback of a suspending function may suspend too, but need not.
 *
 * @param answers how the limited method delivers its result
 */
record Fallback(Method method, boolean takesDecision, boolean suspends, ReturnKind answers) {

    /** Prefers the overload that takes the {@link Decision}. */
    static Fallback find(AdvisedMethod advised, String name) {
        Method[] methods = advised.type().isInterface()
                ? advised.type().getMethods()
                : ReflectionUtils.getUniqueDeclaredMethods(advised.type(), ReflectionUtils.USER_DECLARED_METHODS);
        return Arrays.stream(methods)
                .map(method -> new AdvisedMethod(advised.type(), method))
                .filter(candidate -> candidate.hasName(name) && !candidate.equals(advised) && fits(candidate, advised))
                .max(Comparator.comparing(AdvisedMethod::parameterCount))
                .map(found -> new Fallback(
                        found.method(),
                        found.parameterCount() > advised.parameterCount(),
                        found.suspends(),
                        advised.returnKind()))
                .orElseThrow(() -> new IllegalArgumentException(
                        ("fallbackMethod '%1$s' was not found. Declare another method '%1$s' in %2$s that returns %3$s"
                                        + " and has the same parameters, and if you like a Decision after them")
                                .formatted(name, advised.type().getSimpleName(), advised.returnType())));
    }

    private static boolean fits(AdvisedMethod candidate, AdvisedMethod advised) {
        int count = advised.parameterCount();
        Class<?>[] parameters = Arrays.copyOf(candidate.method().getParameterTypes(), candidate.parameterCount());
        ResolvableType returned = candidate.returnType();
        return (advised.suspends() || !candidate.suspends())
                && (parameters.length == count
                        || (parameters.length == count + 1 && parameters[count] == Decision.class))
                && IntStream.range(0, count)
                        .allMatch(i -> parameters[i].isAssignableFrom(
                                advised.parameterType(i).toClass()))
                && (advised.returnType().isAssignableFrom(returned)
                        || (advised.returnType().hasUnresolvableGenerics()
                                && advised.returnType().toClass().isAssignableFrom(returned.toClass())));
    }

    @Nullable
    Object invoke(MethodInvocation invocation, Decision refusal) throws Throwable {
        List<@Nullable Object> arguments = new ArrayList<>(Arrays.asList(answers.argumentsOf(invocation)));
        if (takesDecision) {
            arguments.add(refusal);
        }
        if (suspends) {
            arguments.add(invocation.getArguments()[invocation.getArguments().length - 1]);
        }
        Object returned = AopUtils.invokeJoinpointUsingReflection(invocation.getThis(), method, arguments.toArray());
        return answers.suspends() && !suspends ? answers.asSuspended(returned) : returned;
    }
}
