package dev.weir.internal.expression;

import dev.weir.internal.aop.Call;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ResolvableType;

/**
 * A checked expression, ready to evaluate.
 *
 * @param label names the method, the attribute and the text, for a message
 * @param type the declared type of the value, or {@code Object} where it is known only at run time
 * @param parameterIndex the parameter's index if the expression is nothing but one parameter, or else -1
 * @param parameters the index of each parameter that it names
 * @param pathVariables the names that it gives to {@code caller.pathVariable} as literals
 */
public record Expr(
        String label,
        String text,
        ResolvableType type,
        int parameterIndex,
        Set<Input> inputs,
        Set<Integer> parameters,
        Set<String> pathVariables,
        Function<Call, @Nullable Object> evaluator) {

    /** What an expression may read. */
    public enum Input {
        CALLER,
        /** The address of the caller. */
        CALLER_ADDRESS,
        /** Who signed in: the name, a claim or a role. */
        CALLER_IDENTITY,
        /** A bean or one of Spring Security's classes, whose use of the security context cannot be seen. */
        OTHER_CODE,
        /** A parameter, or {@code #root}. */
        METHOD,
        /** {@code #result} or {@code #error}. */
        RESULT
    }

    /** When an expression is evaluated, which decides whether it has {@code #result} and {@code #error}. */
    public enum Stage {
        BEFORE,
        AFTER_RETURN,
        AFTER_RETURN_OR_THROW,
        /** After a request with no method of its own. It has {@code #status} and {@code #responseHeaders} instead. */
        AFTER_RESPONSE
    }

    /**
     * Evaluates this for a call.
     *
     * @throws IllegalArgumentException naming the method and the expression, if it fails
     * @throws IllegalStateException if it needs {@code caller} outside a request
     */
    public @Nullable Object value(Call call) {
        return parameterIndex >= 0 ? call.arguments()[parameterIndex] : evaluator.apply(call);
    }

    /** Evaluates this as a condition. Null is false. */
    public boolean test(Call call) {
        Object value = value(call);
        if (value != null && !(value instanceof Boolean)) {
            throw new IllegalArgumentException(this + " must give true or false, but gave a "
                    + value.getClass().getName());
        }
        return Boolean.TRUE.equals(value);
    }

    public boolean uses(Input input) {
        return inputs.contains(input);
    }

    @Override
    public String toString() {
        return label;
    }
}
