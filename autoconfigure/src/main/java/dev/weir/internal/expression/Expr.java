package dev.weir.internal.expression;

import dev.weir.internal.aop.Call;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.CompletionStage;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ReactiveAdapter;
import org.springframework.core.ReactiveAdapterRegistry;
import org.springframework.core.ResolvableType;
import reactor.core.publisher.Mono;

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

    private static final Duration LONGEST_WAIT = Duration.ofSeconds(10);

    /** What an expression may read. */
    public enum Input {
        CALLER,
        /** What the caller sent: the method, the path, a header or a parameter. */
        CALLER_REQUEST,
        /** The address of the caller. */
        CALLER_ADDRESS,
        /** Who signed in: the name, a claim or a role. */
        CALLER_IDENTITY,
        /** A bean or one of Spring Security's classes. It may read the security context, which Weir cannot tell. */
        OTHER_CODE,
        /** Code that may block, or a value that comes later, such as a {@code Mono}'s. */
        WAITING,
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
        /** For each element of a stream, which is {@code #item}. */
        FOR_ITEM,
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

    /** Returns an expression that blocks for the value of this one's {@code Mono} or future. */
    public Expr awaited() {
        if (!uses(Input.WAITING)) {
            return this;
        }
        ResolvableType inside = isAsynchronous(type) ? type.getGeneric() : type;
        return new Expr(label, text, inside, -1, inputs, parameters, pathVariables, call -> await(value(call), call));
    }

    static boolean isAsynchronous(ResolvableType type) {
        return ReactiveAdapterRegistry.getSharedInstance().getAdapter(type.toClass()) != null;
    }

    private @Nullable Object await(@Nullable Object value, Call call) {
        ReactiveAdapter adapter = value == null
                ? null
                : ReactiveAdapterRegistry.getSharedInstance().getAdapter(null, value);
        if (adapter == null || adapter.isMultiValue()) {
            return value;
        }
        // A bean may give one future to many calls, so a timeout must not cancel it.
        Mono<?> coming = value instanceof CompletionStage<?> stage
                ? Mono.fromFuture(stage.toCompletableFuture(), true)
                : Mono.from(adapter.toPublisher(value));
        try {
            return coming.contextWrite(call.context()).block(LONGEST_WAIT);
        } catch (RuntimeException ex) {
            throw new IllegalArgumentException(this + " failed: " + ex.getMessage(), ex);
        }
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
