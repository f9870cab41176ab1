package dev.weir.limit.internal.aop;

import dev.weir.internal.aop.Call;
import dev.weir.internal.aop.Plans;
import dev.weir.internal.aop.ReturnAdapter;
import dev.weir.internal.async.Result;
import dev.weir.internal.caller.Callers;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import reactor.util.context.Context;

/** Applies {@link dev.weir.limit.RateLimited} to a call. */
public record RateLimitAspect(Plans<LimitPlan> plans, ReturnAdapter adapter, Callers callers)
        implements MethodInterceptor {

    /** A refusal is returned up to here and thrown only now, as unwinding frames costs more than refusing. */
    @Override
    public @Nullable Object invoke(MethodInvocation invocation) throws Throwable {
        Result<Object> result = intercept(invocation);
        if (result.error() != null) {
            throw result.error();
        }
        return result.value();
    }

    private Result<Object> intercept(MethodInvocation invocation) throws Throwable {
        LimitPlan declared = plans.get(invocation);
        if (declared == null) {
            return Result.of(invocation.proceed());
        }
        LimitPlan plan = declared.forThisThread();
        return plan.returnKind().isPlain()
                ? plan.invoke(invocation, new Call(invocation.getArguments(), callers.current(), Context.empty()))
                : Result.of(adapter.invoke(invocation, plan));
    }
}
