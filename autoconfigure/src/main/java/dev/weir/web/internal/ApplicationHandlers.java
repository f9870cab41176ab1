package dev.weir.web.internal;

import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ApplicationContext;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.util.ClassUtils;
import org.springframework.util.function.SingletonSupplier;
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
        return chosen != null && names(chosen, type);
    }

    /** Returns whether a class has a handler that names this very type. */
    public boolean isNamedIn(Class<?> owner, Class<? extends Throwable> type) {
        Method handler = handlerIn(owner, type);
        return handler != null && names(handler, type);
    }

    /** Weir has a controller advice of its own. */
    public static boolean isWeirs(Class<?> advice) {
        return advice.getPackageName().startsWith(ApplicationHandlers.class.getPackageName());
    }

    private @Nullable Method handlerIn(Class<?> owner, Class<? extends Throwable> type) {
        return resolvers
                .computeIfAbsent(ClassUtils.getUserClass(owner), ExceptionHandlerMethodResolver::new)
                .resolveMethodByExceptionType(type);
    }

    private static boolean names(Method handler, Class<?> type) {
        ExceptionHandler annotation = AnnotatedElementUtils.findMergedAnnotation(handler, ExceptionHandler.class);
        Class<?>[] named = annotation != null && annotation.exception().length > 0
                ? annotation.exception()
                : handler.getParameterTypes();
        return Arrays.asList(named).contains(type);
    }
}
