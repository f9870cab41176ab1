package dev.weir.web.internal;

import dev.weir.limit.RateLimitExceededException;
import dev.weir.limit.RateLimiterUnavailableException;
import dev.weir.limit.internal.decision.Refusal;
import java.lang.annotation.Annotation;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.context.ApplicationContext;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.MergedAnnotation;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;
import org.springframework.util.function.SingletonSupplier;
import org.springframework.web.bind.annotation.ControllerAdvice;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.method.ControllerAdviceBean;
import org.springframework.web.method.HandlerMethod;
import org.springframework.web.method.annotation.ExceptionHandlerMethodResolver;

/** Finds out whether the application has an {@code @ExceptionHandler} for a refusal. A catch-all does not count. */
public final class ApplicationHandlers {

    private final SingletonSupplier<List<ControllerAdviceBean>> advices;
    private final Map<Class<?>, ExceptionHandlerMethodResolver> resolvers = new ConcurrentHashMap<>();

    public ApplicationHandlers(ApplicationContext context) {
        this.advices = SingletonSupplier.of(() -> ControllerAdviceBean.findAnnotatedBeans(context));
    }

    /** Returns whether the handler that Spring would choose names the refusal's type. */
    public boolean claim(Refusal refusal, @Nullable Object handler) {
        Class<?> controller = handler instanceof HandlerMethod method ? method.getBeanType() : null;
        Class<? extends Throwable> type = refusal.exception().getClass();
        Method chosen = controller == null ? null : handlerIn(controller, type);
        for (ControllerAdviceBean advice : advices.obtain()) {
            Class<?> adviceType = advice.getBeanType();
            if (chosen == null
                    && adviceType != null
                    && !isWeirs(adviceType)
                    && advice.isApplicableToBeanType(controller)) {
                chosen = handlerIn(adviceType, type);
            }
        }
        return chosen != null && handledBy(chosen, ExceptionHandler.class).anyMatch(type::equals);
    }

    /**
     * Returns the order for an advice of Weir's that answers refusals: ahead of the application's advice, unless that
     * has a handler for refusals.
     *
     * @param handlerAnnotation one whose value is the exceptions that a method handles
     */
    public static int orderOfAdvice(ListableBeanFactory beans, Class<? extends Annotation> handlerAnnotation) {
        boolean handled = Arrays.stream(beans.getBeanNamesForAnnotation(ControllerAdvice.class))
                .map(beans::getType)
                .filter(type -> type != null && !isWeirs(type))
                .flatMap(type -> Arrays.stream(ReflectionUtils.getAllDeclaredMethods(type)))
                .flatMap(method -> handledBy(method, handlerAnnotation))
                .anyMatch(type ->
                        type == RateLimitExceededException.class || type == RateLimiterUnavailableException.class);
        return handled ? Ordered.LOWEST_PRECEDENCE : Ordered.HIGHEST_PRECEDENCE;
    }

    /** Weir has controller advice of its own. */
    private static boolean isWeirs(Class<?> advice) {
        return advice.getPackageName().matches("dev\\.weir\\.\\w+\\.internal.*");
    }

    private @Nullable Method handlerIn(Class<?> owner, Class<? extends Throwable> type) {
        return resolvers
                .computeIfAbsent(ClassUtils.getUserClass(owner), ExceptionHandlerMethodResolver::new)
                .resolveMethodByExceptionType(type);
    }

    private static Stream<Class<?>> handledBy(Method method, Class<? extends Annotation> handlerAnnotation) {
        MergedAnnotation<?> annotation = MergedAnnotations.from(method, MergedAnnotations.SearchStrategy.TYPE_HIERARCHY)
                .get(handlerAnnotation);
        if (!annotation.isPresent()) {
            return Stream.empty();
        }
        Class<?>[] named = annotation.getClassArray(MergedAnnotation.VALUE);
        return Stream.of(named.length > 0 ? named : method.getParameterTypes());
    }
}
