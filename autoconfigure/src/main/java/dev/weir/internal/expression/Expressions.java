package dev.weir.internal.expression;

import dev.weir.internal.aop.AdvisedMethod;
import dev.weir.internal.aop.Call;
import dev.weir.internal.caller.CallerView;
import dev.weir.internal.caller.Callers;
import dev.weir.internal.expression.Expr.Stage;
import dev.weir.internal.kotlin.ValueClassGetters;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.context.expression.BeanFactoryResolver;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.core.env.Environment;
import org.springframework.expression.EvaluationException;
import org.springframework.expression.ParseException;
import org.springframework.expression.spel.standard.SpelExpression;
import org.springframework.expression.spel.standard.SpelExpressionParser;
import org.springframework.expression.spel.support.ReflectivePropertyAccessor;
import org.springframework.expression.spel.support.StandardEvaluationContext;
import org.springframework.expression.spel.support.StandardTypeLocator;

/** Parses SpEL against the application's beans. */
public final class Expressions {

    private final SpelExpressionParser parser = new SpelExpressionParser();
    private final StandardEvaluationContext shared = new StandardEvaluationContext();
    private final ConfigurableListableBeanFactory beans;
    private final Environment environment;
    private final Callers callers;
    private final Set<AdvisedMethod> usingIdentity = ConcurrentHashMap.newKeySet();
    private final Set<Expr.Input> used = ConcurrentHashMap.newKeySet();

    public Expressions(ConfigurableListableBeanFactory beans, Environment environment, Callers callers) {
        this.beans = beans;
        this.environment = environment;
        this.callers = callers;
        shared.setBeanResolver(new BeanFactoryResolver(beans));
        shared.setPropertyAccessors(List.of(new ValueClassGetters(), new ReflectivePropertyAccessor()));
        shared.setTypeLocator(new StandardTypeLocator(beans.getBeanClassLoader()));
    }

    String resolvePlaceholders(String raw) {
        return environment.resolveRequiredPlaceholders(raw);
    }

    /** Returns null if the expression has mistakes, which it reports. */
    @Nullable
    Expr parse(String label, String text, @Nullable AdvisedMethod advised, Stage stage, Consumer<String> mistakes) {
        SpelExpression expression;
        try {
            expression = parser.parseRaw(text);
        } catch (ParseException | EvaluationException | IllegalStateException ex) {
            mistakes.accept("is not valid SpEL (" + ex.getMessage()
                    + "). In YAML, put it in quotes, as # starts a comment there");
            return null;
        }
        ExpressionCheck check = new ExpressionCheck(expression.getAST(), advised, stage, beans);
        check.mistakes.forEach(mistakes);
        used.addAll(check.inputs);
        if (check.inputs.contains(Expr.Input.CALLER_IDENTITY)) {
            callers.readIdentityFromNowOn();
            if (advised != null) {
                usingIdentity.add(advised);
            }
        }
        return check.mistakes.isEmpty()
                ? new Expr(
                        label,
                        text,
                        check.type,
                        check.boxed.isEmpty() ? check.soleParameter : -1,
                        check.inputs,
                        Set.copyOf(check.parameters.values()),
                        check.pathVariables,
                        evaluator(label, expression, check, advised))
                : null;
    }

    /** Returns whether any expression that has been parsed for this method asks who has signed in. */
    public boolean usesIdentity(AdvisedMethod method) {
        return usingIdentity.contains(method);
    }

    /** Returns whether any expression that has been parsed reads this. */
    public boolean isUsed(Expr.Input input) {
        return used.contains(input);
    }

    private Function<Call, @Nullable Object> evaluator(
            String label, SpelExpression expression, ExpressionCheck check, @Nullable AdvisedMethod advised) {
        boolean usesCaller = check.inputs.contains(Expr.Input.CALLER);
        boolean needsIdentity = check.inputs.contains(Expr.Input.CALLER_IDENTITY);
        boolean needsRequest =
                check.inputs.contains(Expr.Input.CALLER_ADDRESS) || check.inputs.contains(Expr.Input.CALLER_REQUEST);
        Function<Call, CallContext.Root> root = call -> new CallContext.Root(
                usesCaller ? find(call, needsIdentity, needsRequest) : null, label, advised, call.arguments());
        return switch (expression.getExpressionString()) {
            case "caller.ip" -> call -> root.apply(call).caller().ip();
            case "caller.name" -> call -> root.apply(call).caller().name();
            default ->
                call -> evaluate(
                        label,
                        expression,
                        new CallContext(shared, check.parameters, check.boxed, call, root.apply(call)));
        };
    }

    /**
     * Returns null, so that the expression throws, where the caller lacks what it asks for. A security context alone
     * has no address or headers, and a null for them would give all callers one key.
     */
    private @Nullable CallerView find(Call call, boolean needsIdentity, boolean needsRequest) {
        CallerView caller = call.caller();
        if (caller == null) {
            caller = needsIdentity ? callers.current() : callers.currentWithoutIdentity();
        }
        return caller != null && caller.source() == null && (needsRequest || caller.principal() == null)
                ? null
                : caller;
    }

    private static @Nullable Object evaluate(String label, SpelExpression expression, CallContext context) {
        try {
            return expression.getValue(context);
        } catch (EvaluationException ex) {
            if (NestedExceptionUtils.getRootCause(ex) instanceof CallContext.NoCallerException noCaller) {
                throw noCaller;
            }
            throw new IllegalArgumentException(label + " failed: " + ex.getSimpleMessage(), ex);
        }
    }
}
