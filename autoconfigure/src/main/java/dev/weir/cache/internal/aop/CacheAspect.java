package dev.weir.cache.internal.aop;

import dev.weir.internal.aop.Plans;
import dev.weir.internal.aop.ReturnAdapter;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;

/** Applies {@code @Cached} and {@code @Invalidates} to a call. */
public record CacheAspect(Plans<CachePlan> plans, ReturnAdapter adapter) implements MethodInterceptor {

    @Override
    public @Nullable Object invoke(MethodInvocation invocation) throws Throwable {
        CachePlan plan = plans.get(invocation);
        if (plan == null) {
            return invocation.proceed();
        }
        CachedMethod simple = plan.simpleRead();
        return simple != null ? simple.invoke(invocation) : adapter.invoke(invocation, plan.forOneCall());
    }
}
