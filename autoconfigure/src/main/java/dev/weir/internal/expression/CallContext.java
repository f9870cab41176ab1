package dev.weir.internal.expression;

import dev.weir.internal.aop.AdvisedMethod;
import dev.weir.internal.aop.Call;
import dev.weir.internal.caller.CallerView;
import dev.weir.internal.kotlin.KotlinClasses;
import java.lang.reflect.Method;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.expression.BeanResolver;
import org.springframework.expression.ConstructorResolver;
import org.springframework.expression.EvaluationContext;
import org.springframework.expression.MethodResolver;
import org.springframework.expression.OperatorOverloader;
import org.springframework.expression.PropertyAccessor;
import org.springframework.expression.TypeComparator;
import org.springframework.expression.TypeConverter;
import org.springframework.expression.TypeLocator;
import org.springframework.expression.TypedValue;

/**
 * The SpEL context of one call. All but its variables come from a shared context, which caches reflection. Spring's
 * {@code MethodBasedEvaluationContext} would fill a map of variables and copy the resolvers on each call.
 */
record CallContext(EvaluationContext shared, Map<String, Integer> parameters, Set<String> boxed, Call call, Root root)
        implements EvaluationContext {

    /** What {@code #root}, or a bare name in an expression, refers to. */
    @SuppressWarnings("ArrayRecordComponent") // The invocation's own array.
    public record Root(
            @Nullable CallerView found,
            String label,
            @Nullable AdvisedMethod advised,
            @Nullable Object[] args) {
        public Method method() {
            return Objects.requireNonNull(advised).method();
        }

        public String methodName() {
            return method().getName();
        }

        public Class<?> targetClass() {
            return Objects.requireNonNull(advised).type();
        }

        public CallerView caller() {
            if (found == null) {
                throw new NoCallerException(label);
            }
            return found;
        }
    }

    static final class NoCallerException extends IllegalStateException {
        private static final long serialVersionUID = 1L;

        NoCallerException(String label) {
            super(label
                    + " uses caller, but this call is not part of an HTTP request, or of another protocol that Weir knows."
                    + " Pass what identifies the caller as a parameter, or add a CallerResolver bean");
        }
    }

    @Override
    public TypedValue getRootObject() {
        return new TypedValue(root);
    }

    @Override
    public @Nullable Object lookupVariable(String name) {
        return boxed.contains(name) ? KotlinClasses.unbox(variable(name)) : variable(name);
    }

    private @Nullable Object variable(String name) {
        Integer index = parameters.get(name);
        if (index != null) {
            return call.arguments()[index];
        }
        if (call.result() instanceof Call.Response response) {
            return name.equals("status") ? response.status() : response.headers();
        }
        return name.equals("error") ? call.error() : call.result();
    }

    @Override
    public void setVariable(String name, @Nullable Object value) {
        throw new UnsupportedOperationException("Assignment is off");
    }

    @Override
    public boolean isAssignmentEnabled() {
        return false;
    }

    @Override
    public List<PropertyAccessor> getPropertyAccessors() {
        return shared.getPropertyAccessors();
    }

    @Override
    public List<ConstructorResolver> getConstructorResolvers() {
        return shared.getConstructorResolvers();
    }

    @Override
    public List<MethodResolver> getMethodResolvers() {
        return shared.getMethodResolvers();
    }

    @Override
    public @Nullable BeanResolver getBeanResolver() {
        return shared.getBeanResolver();
    }

    @Override
    public TypeLocator getTypeLocator() {
        return shared.getTypeLocator();
    }

    @Override
    public TypeConverter getTypeConverter() {
        return shared.getTypeConverter();
    }

    @Override
    public TypeComparator getTypeComparator() {
        return shared.getTypeComparator();
    }

    @Override
    public OperatorOverloader getOperatorOverloader() {
        return shared.getOperatorOverloader();
    }
}
