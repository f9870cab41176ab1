package dev.weir.internal.expression;

import dev.weir.internal.aop.AdvisedMethod;
import dev.weir.internal.caller.CallerView;
import dev.weir.internal.kotlin.KotlinClasses;
import dev.weir.internal.kotlin.ValueClassGetters;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.core.ResolvableType;
import org.springframework.expression.spel.SpelNode;
import org.springframework.expression.spel.ast.Assign;
import org.springframework.expression.spel.ast.BeanReference;
import org.springframework.expression.spel.ast.CompoundExpression;
import org.springframework.expression.spel.ast.FunctionReference;
import org.springframework.expression.spel.ast.Indexer;
import org.springframework.expression.spel.ast.InlineMap;
import org.springframework.expression.spel.ast.Literal;
import org.springframework.expression.spel.ast.MethodReference;
import org.springframework.expression.spel.ast.Projection;
import org.springframework.expression.spel.ast.PropertyOrFieldReference;
import org.springframework.expression.spel.ast.Selection;
import org.springframework.expression.spel.ast.TypeReference;
import org.springframework.expression.spel.ast.VariableReference;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;
import org.springframework.util.StringUtils;

/**
 * Walks an expression at start-up to find what it refers to. SpEL itself reads an unknown variable as null, which
 * would give all calls one key.
 */
final class ExpressionCheck {

    private static final ResolvableType UNKNOWN = ResolvableType.forClass(Object.class);

    private static final Map<String, Class<?>> ROOT_PARTS = Map.of(
            "methodName", String.class, "method", Method.class, "args", Object[].class, "targetClass", Class.class);

    private final @Nullable AdvisedMethod advised;
    private final Expr.Stage stage;
    private final BeanFactory beans;

    final List<String> mistakes = new ArrayList<>();
    final Set<Expr.Input> inputs = EnumSet.noneOf(Expr.Input.class);

    final Set<String> pathVariables = new HashSet<>();

    /** The index of each parameter that the expression names. */
    final Map<String, Integer> parameters = new HashMap<>();

    /** The variables that are declared as a Kotlin value class. */
    final Set<String> boxed = new HashSet<>();

    final ResolvableType type;
    final int soleParameter;

    ExpressionCheck(SpelNode root, @Nullable AdvisedMethod advised, Expr.Stage stage, BeanFactory beans) {
        this.advised = advised;
        this.stage = stage;
        this.beans = beans;
        this.type = visit(root, true);
        this.soleParameter = root instanceof VariableReference ? parameters.getOrDefault(variable(root), -1) : -1;
    }

    /** Returns the node's type. With {@code atRoot}, a bare name can only mean {@code caller}. */
    private ResolvableType visit(SpelNode node, boolean atRoot) {
        if (node instanceof CompoundExpression) {
            boolean ofRoot = node.getChild(0).toStringAST().equals("#root") && advised != null;
            ResolvableType current = ofRoot
                    ? visitRoot(node.getChild(1))
                    : isCaller(node.getChild(0)) ? visitCaller() : visit(node.getChild(0), atRoot);
            for (int i = ofRoot ? 2 : 1; i < node.getChildCount(); i++) {
                current = noteWaiting(step(current, node.getChild(i), atRoot));
            }
            return current;
        }
        if (node instanceof VariableReference) {
            return noteWaiting(visitVariable(variable(node)));
        }
        if (node instanceof BeanReference) {
            return visitBean(node.toStringAST().substring(1).replace("'", ""));
        }
        if (node instanceof TypeReference && node.toStringAST().contains(".security.")) {
            inputs.add(Expr.Input.OTHER_CODE);
        }
        if (node instanceof TypeReference && node.toStringAST().matches("T\\((?!java\\.).*\\..*")) {
            inputs.add(Expr.Input.WAITING);
        }
        if (node instanceof Literal literal && literal.getLiteralValue().getValue() != null) {
            return ResolvableType.forInstance(literal.getLiteralValue().getValue());
        }
        if (isCaller(node)) {
            mistakes.add("uses caller by itself" + CallerCheck.PARTS);
            return UNKNOWN;
        }
        if (atRoot && node instanceof PropertyOrFieldReference name) {
            mistakes.add(("uses the unknown name '%1$s'. Write #%1$s for a parameter, '%1$s' in quotes for text,"
                            + " or caller.ip or caller.name for the caller")
                    .formatted(name.getName()));
        } else if ((atRoot && node instanceof MethodReference) || node instanceof FunctionReference) {
            mistakes.add("calls a method of nothing. Call it on a bean (@bean.method()) or a parameter");
        } else if (node instanceof Assign) {
            mistakes.add("assigns with '='. Write '==' to compare");
        }
        visitChildren(node, atRoot);
        return UNKNOWN;
    }

    private ResolvableType noteWaiting(ResolvableType found) {
        if (Expr.isAsynchronous(found)) {
            inputs.add(Expr.Input.WAITING);
        }
        return found;
    }

    private void visitChildren(SpelNode node, boolean atRoot) {
        boolean namesAreLocal = node instanceof Projection
                || node instanceof Selection
                || node instanceof Indexer
                || node instanceof InlineMap;
        for (int i = 0; i < node.getChildCount(); i++) {
            visit(node.getChild(i), atRoot && !namesAreLocal);
        }
    }

    private static boolean isCaller(SpelNode node) {
        return node instanceof PropertyOrFieldReference name && name.getName().equals("caller");
    }

    private ResolvableType visitRoot(SpelNode part) {
        inputs.add(Expr.Input.METHOD);
        Class<?> partType =
                part instanceof PropertyOrFieldReference property ? ROOT_PARTS.get(property.getName()) : null;
        if (partType == null) {
            mistakes.add("uses #root." + part.toStringAST() + ", " + whyUnknown("root"));
        }
        return partType == null ? UNKNOWN : ResolvableType.forClass(partType);
    }

    private ResolvableType visitCaller() {
        inputs.add(Expr.Input.CALLER);
        return ResolvableType.forClass(CallerView.class);
    }

    private ResolvableType visitVariable(String name) {
        if (name.equals("this")) {
            return UNKNOWN;
        }
        if (stage == Expr.Stage.AFTER_RESPONSE) {
            return visitResponse(name);
        }
        if (stage == Expr.Stage.FOR_ITEM && name.equals("item")) {
            ResolvableType item = advised == null ? null : advised.itemType();
            return item == null ? UNKNOWN : unboxed(name, item);
        }
        if (name.equals("result")
                ? stage != Expr.Stage.BEFORE && stage != Expr.Stage.FOR_ITEM
                : name.equals("error") && stage == Expr.Stage.AFTER_RETURN_OR_THROW) {
            inputs.add(Expr.Input.RESULT);
            return advised != null && name.equals("result") ? unboxed(name, advised.resultType()) : UNKNOWN;
        }
        int index = advised != null ? advised.parameterIndex(name) : -1;
        if (advised != null && index >= 0) {
            parameters.put(name, index);
            inputs.add(Expr.Input.METHOD);
            return unboxed(name, advised.parameterType(index));
        }
        mistakes.add("uses #" + name + ", " + whyUnknown(name));
        return UNKNOWN;
    }

    /**
     * Kotlin boxes a value class only in some places, such as where it is nullable. An expression sees it in one form.
     */
    private ResolvableType unboxed(String variable, ResolvableType declared) {
        if (!KotlinClasses.isValueClass(declared.toClass())) {
            return declared;
        }
        boxed.add(variable);
        return ResolvableType.forClass(KotlinClasses.unboxedType(declared.toClass()));
    }

    private ResolvableType visitResponse(String name) {
        if (name.equals("status")) {
            return ResolvableType.forClass(Integer.class);
        }
        if (!name.equals("responseHeaders")) {
            mistakes.add(
                    "uses #" + name + ", but with paths, routes or urls there are only #status and #responseHeaders");
        }
        return UNKNOWN;
    }

    private String whyUnknown(String name) {
        if (name.equals("status") || name.equals("responseHeaders")) {
            return "which only the final-cost of a limit with paths, routes or urls has";
        }
        if (name.equals("result") || name.equals("error")) {
            return "which is not known when this expression is evaluated";
        }
        if (name.equals("root")) {
            return advised == null
                    ? "but there is no method here. Use caller or an @bean"
                    : "but Weir has only #root.methodName, #root.method, #root.args and #root.targetClass";
        }
        if (name.equals("caller")) {
            return "but caller is written without #";
        }
        if (advised == null || advised.parameterCount() == 0) {
            return "but there are no parameters here. Use caller or an @bean";
        }
        if (advised.parameterNames().isEmpty()) {
            return "but the class has no parameter names. Compile it with -parameters, or write #p0, #p1 and so on";
        }
        return advised.parameterNames().stream()
                .collect(Collectors.joining(", #", "which is not a parameter. Use one of #", ""));
    }

    private ResolvableType visitBean(String name) {
        inputs.add(Expr.Input.WAITING);
        inputs.add(Expr.Input.OTHER_CODE);
        if (!beans.containsBean(name)) {
            mistakes.add("uses @" + name + ", but there is no bean of that name");
        }
        // The bean's declared type may hide what its instance offers.
        return UNKNOWN;
    }

    private ResolvableType step(ResolvableType owner, SpelNode node, boolean atRoot) {
        visitChildren(node, atRoot);
        Class<?> type = ClassUtils.resolvePrimitiveIfNecessary(owner.toClass());
        String name = node instanceof PropertyOrFieldReference property
                ? property.getName()
                : node instanceof MethodReference method ? method.getName() : null;
        if (name == null || type.isArray() || type == Optional.class || type == Class.class) {
            return UNKNOWN;
        }
        ResolvableType found =
                node instanceof MethodReference ? method(owner, type, name) : property(owner, type, name);
        if (type == CallerView.class) {
            inputs.add(CallerCheck.check(name, node, mistakes));
            if (name.equals("pathVariable")) {
                pathVariables.addAll(CallerCheck.literals(node));
            }
        } else if (found == null && type != Object.class && !Modifier.isAbstract(type.getModifiers())) {
            mistakes.add("uses '" + name + "', but " + type.getSimpleName() + " has no public "
                    + (node instanceof MethodReference ? "method" : "getter or field") + " of that name");
        }
        return found != null ? found : UNKNOWN;
    }

    private static @Nullable ResolvableType method(ResolvableType owner, Class<?> type, String name) {
        List<Method> overloads = Arrays.stream(type.getMethods())
                .filter(method -> method.getName().equals(name))
                .toList();
        if (overloads.size() != 1) {
            return overloads.isEmpty() ? null : UNKNOWN;
        }
        return ResolvableType.forType(overloads.get(0).getGenericReturnType(), owner);
    }

    private static @Nullable ResolvableType property(ResolvableType owner, Class<?> type, String name) {
        String capital = StringUtils.capitalize(name);
        for (String getter : List.of("get" + capital, "is" + capital, "get" + name, "is" + name, name)) {
            Method method = ClassUtils.getMethodIfAvailable(type, getter, new Class<?>[0]);
            if (method != null) {
                return ResolvableType.forType(method.getGenericReturnType(), owner);
            }
        }
        Class<?> wrapped = ValueClassGetters.typeOf(type, name);
        if (wrapped != null) {
            return ResolvableType.forClass(wrapped);
        }
        Field field = ReflectionUtils.findField(type, name);
        return field != null && Modifier.isPublic(field.getModifiers()) ? ResolvableType.forField(field, owner) : null;
    }

    private static String variable(SpelNode node) {
        return node.toStringAST().substring(1);
    }
}
