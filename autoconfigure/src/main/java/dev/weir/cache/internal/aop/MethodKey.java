package dev.weir.cache.internal.aop;

import dev.weir.internal.aop.AdvisedMethod;
import dev.weir.internal.aop.Call;
import dev.weir.internal.expression.Expr;
import dev.weir.internal.key.KeyArguments;
import dev.weir.internal.key.KeyEncoder;
import dev.weir.internal.key.LabelledKey;
import dev.weir.internal.kotlin.ValueClassParameters;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * How a {@code @Cached} method makes its key.
 *
 * @param expression null if the key is all the arguments
 * @param parameters the positions of those that it is made of
 * @param label see {@link LabelledKey}
 */
record MethodKey(
        @Nullable Expr expression,
        Set<Integer> parameters,
        @Nullable String label,
        KeyEncoder keys) {

    static MethodKey of(AdvisedMethod advised, @Nullable Expr expression, KeyEncoder keys) {
        Set<Integer> parameters = expression != null
                        && (!expression.parameters().isEmpty()
                                || !expression.text().matches(".*\\bargs\\b.*"))
                ? expression.parameters()
                : IntStream.range(0, advised.parameterCount()).boxed().collect(Collectors.toSet());
        return new MethodKey(expression, parameters, ValueClassParameters.labelOf(advised.method(), parameters), keys);
    }

    /** Whether the method's name is a part of it, as with {@code #root.methodName}. */
    boolean namesMethod() {
        return expression != null && expression.text().matches(".*(?<!#)\\bmethod(Name)?\\b.*");
    }

    @Nullable
    Object of(Call call) {
        return labelled(expression != null ? expression.value(call) : KeyEncoder.ofArguments(call.arguments()));
    }

    @Nullable
    Object labelled(@Nullable Object key) {
        return LabelledKey.of(label, key);
    }

    KeyArguments argumentsOf(Call call) {
        return KeyArguments.of(keys, call.arguments(), parameters);
    }
}
