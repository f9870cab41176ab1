package dev.weir.internal.expression;

import dev.weir.internal.aop.AdvisedMethod;
import dev.weir.internal.aop.Call;
import dev.weir.internal.aop.Caller;
import dev.weir.internal.config.Problems;
import dev.weir.internal.expression.Expr.Stage;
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
import org.springframework.expression.spel.support.StandardEvaluationContext;
import org.springframework.expression.spel.support.StandardTypeLocator;
import org.springframework.util.ClassUtils;

/** Reads the text of annotations and settings: placeholders, and SpEL that is checked at start-up. */
public final class Expressions {

    private final SpelExpressionParser parser = new SpelExpressionParser();
    private final StandardEvaluationContext shared = new StandardEvaluationContext();
    private final ConfigurableListableBeanFactory beans;
    private final Environment environment;
    private final Caller.Source callers;
    private volatile boolean callerNameUsed;

    public Expressions(ConfigurableListableBeanFactory beans, Environment environment, Caller.Source callers) {
        this.beans = beans;
        this.environment = environment;
        this.callers = callers;
        shared.setBeanResolver(new BeanFactoryResolver(beans));
        shared.setTypeLocator(new StandardTypeLocator(beans.getBeanClassLoader()));
    }

    /** Returns an annotation's string with placeholders resolved and spaces stripped, or null if it is unset. */
    public @Nullable String text(Object where, String attribute, String raw, Problems problems) {
        try {
            String text = environment.resolveRequiredPlaceholders(raw).strip();
            return text.isEmpty() ? null : text;
        } catch (IllegalArgumentException ex) {
            problems.add(where, attribute + ": " + ex.getMessage() + ". Set that property, or give a default");
            return null;
        }
    }

    /**
     * Parses and checks an expression. Returns null if {@code text} is null or has a mistake, which is noted.
     *
     * @param where the method or property to name in messages
     * @param site the method whose parameters it can see, or null for none
     */
    public @Nullable Expr parse(
            Object where,
            String attribute,
            @Nullable String text,
            @Nullable AdvisedMethod site,
            Stage stage,
            Problems problems) {
        if (text == null) {
            return null;
        }
        String label = attribute + " \"" + text + "\"";
        SpelExpression expression;
        try {
            expression = parser.parseRaw(text);
        } catch (ParseException | EvaluationException | IllegalStateException ex) {
            problems.add(
                    where,
                    label + " is not valid SpEL (" + ex.getMessage() + ")."
                            + " In YAML, put it in quotes, as # starts a comment there");
            return null;
        }
        ExpressionCheck check = new ExpressionCheck(expression.getAST(), site, stage, beans);
        check.mistakes.forEach(mistake -> problems.add(where, label + " " + mistake));
        if (check.inputs.contains(Expr.Input.CALLER_NAME)) {
            callerNameUsed = true;
        }
        String fullLabel = where + ": " + label;
        return check.mistakes.isEmpty()
                ? new Expr(
                        fullLabel,
                        text,
                        check.type,
                        check.soleParameter,
                        check.inputs,
                        evaluator(fullLabel, expression, check))
                : null;
    }

    /** Parses as {@link #parse} does, and notes an expression that can never give true or false. */
    public @Nullable Expr parseCondition(
            Object where,
            String attribute,
            @Nullable String text,
            @Nullable AdvisedMethod site,
            Stage stage,
            Problems problems) {
        Expr expr = parse(where, attribute, text, site, stage, problems);
        if (expr != null && !ClassUtils.isAssignable(expr.type().toClass(), Boolean.class)) {
            problems.add(where, attribute + " \"" + text + "\" must give true or false, but gives " + expr.type());
        }
        return expr;
    }

    /** Returns the caller of the request that this thread serves, for a {@link Call} that moves to another thread. */
    public @Nullable Caller currentCaller() {
        Caller caller = callers.current();
        return caller != null && callerNameUsed ? caller.withName() : caller;
    }

    /** Returns whether any expression needs the caller's name, which a reactive server must fetch beforehand. */
    public boolean isCallerNameUsed() {
        return callerNameUsed;
    }

    private Function<Call, @Nullable Object> evaluator(String label, SpelExpression expression, ExpressionCheck check) {
        return switch (expression.getExpressionString()) {
            case "caller.ip" ->
                call -> new CallContext.Root(find(call), label).caller().ip();
            case "caller.name" ->
                call -> new CallContext.Root(find(call), label).caller().name();
            default ->
                call -> {
                    CallContext.Root root =
                            new CallContext.Root(check.inputs.contains(Expr.Input.CALLER) ? find(call) : null, label);
                    return evaluate(label, expression, new CallContext(shared, check.parameters, call, root));
                };
        };
    }

    private @Nullable Caller find(Call call) {
        return call.caller() != null ? call.caller() : callers.current();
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
