package dev.weir.internal.aop;

import java.lang.annotation.Annotation;
import java.lang.reflect.Method;
import java.util.List;
import java.util.function.Supplier;
import org.aopalliance.intercept.MethodInterceptor;
import org.springframework.aop.support.StaticMethodMatcherPointcutAdvisor;
import org.springframework.util.function.SingletonSupplier;

/**
 * Applies an aspect to the methods that carry its annotations. Declare it as a static bean with the infrastructure
 * role: it is created before other beans can be post-processed, which is why it fetches its aspect on first use.
 */
public final class WeirAdvisor extends StaticMethodMatcherPointcutAdvisor {

    /** Inside method security, which by default runs at 100 to 600. Advice with a lower order runs before a limit. */
    public static final int LIMIT_ORDER = 1000;

    /** Inside limits, and outside transactions, which run last. */
    public static final int CACHE_ORDER = 1100;

    private static final long serialVersionUID = 1L;

    private final transient List<Class<? extends Annotation>> annotations;

    public WeirAdvisor(
            int order, List<Class<? extends Annotation>> annotations, Supplier<? extends MethodInterceptor> aspect) {
        this.annotations = annotations;
        SingletonSupplier<? extends MethodInterceptor> once = SingletonSupplier.of(aspect);
        setAdvice((MethodInterceptor) invocation -> once.obtain().invoke(invocation));
        setClassFilter(type -> Hierarchy.mayHave(type, annotations));
        setOrder(order);
    }

    @Override
    public boolean matches(Method method, Class<?> targetClass) {
        AdvisedMethod advised = AdvisedMethod.of(method, targetClass);
        // What cannot be advised is left to the start-up checks, which say why.
        return advised.hasAny(annotations) && advised.whyNotAdvisable() == null;
    }
}
