package dev.weir.internal.expression;

import dev.weir.internal.aop.Call;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ResolvableType;

/** A checked expression, ready to evaluate. */
public final class Expr {

    private final String label;
    private final String text;
    private final ExpressionCheck check;
    private final int parameterIndex;
    private final Function<Call, @Nullable Object> evaluator;

    Expr(String label, String text, ExpressionCheck check, Function<Call, @Nullable Object> evaluator) {
        this.label = label;
        this.text = text;
        this.check = check;
        this.parameterIndex = check.soleParameter();
        this.evaluator = evaluator;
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

    /** Returns the declared type of the value, or {@code Object} where it is known only at run time. */
    public ResolvableType type() {
        return check.type();
    }

    /** Returns the parameter's index if the expression is nothing but one parameter, or else -1. */
    public int parameterIndex() {
        return parameterIndex;
    }

    public boolean usesCaller() {
        return check.usesCaller();
    }

    public boolean usesCallerName() {
        return check.usesCallerName();
    }

    public boolean usesResult() {
        return check.usesResult();
    }

    public String text() {
        return text;
    }

    @Override
    public String toString() {
        return label;
    }
}
