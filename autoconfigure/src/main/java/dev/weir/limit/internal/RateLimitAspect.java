package dev.weir.limit.internal;

import dev.weir.internal.aop.Call;
import dev.weir.internal.aop.Caller;
import dev.weir.internal.aop.Plans;
import dev.weir.internal.async.Continuations;
import dev.weir.internal.expression.Expressions;
import java.util.List;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;

/** Applies {@link dev.weir.limit.RateLimited} to a call. */
public final class RateLimitAspect implements MethodInterceptor {

    /** Returned in place of throwing, as each frame that an exception unwinds costs more than the refusal itself. */
    private record Refused(Verdict verdict) {}

    private final Plans<LimitPlan> plans;
    private final Admissions admissions;
    private final Expressions expressions;
    private final Continuations continuations;

    public RateLimitAspect(
            Plans<LimitPlan> plans, Admissions admissions, Expressions expressions, Continuations continuations) {
        this.plans = plans;
        this.admissions = admissions;
        this.expressions = expressions;
        this.continuations = continuations;
    }

    @Override
    public @Nullable Object invoke(MethodInvocation invocation) throws Throwable {
        Object result = intercept(invocation);
        if (result instanceof Refused refused) {
            throw refused.verdict().toException();
        }
        return result;
    }

    private @Nullable Object intercept(MethodInvocation invocation) throws Throwable {
        LimitPlan plan = plans.get(invocation);
        if (plan == null) {
            return invocation.proceed();
        }
        Caller caller = expressions.currentCaller();
        return switch (plan.site().returnKind()) {
            case PLAIN -> blocking(plan, invocation, new Call(invocation.getArguments(), caller));
            case FUTURE -> async(plan, invocation).future(caller);
            case MONO -> async(plan, invocation).mono(caller);
            case FLUX -> async(plan, invocation).flux(caller);
        };
    }

    private AsyncCall async(LimitPlan plan, MethodInvocation invocation) {
        return new AsyncCall(plan, invocation, admissions, continuations);
    }

    private @Nullable Object blocking(LimitPlan plan, MethodInvocation invocation, Call call) throws Throwable {
        List<Charge> charges = plan.charges(call);
        if (charges.isEmpty()) {
            return invocation.proceed();
        }
        Futures.requireBlockingThread(plan.site());
        Verdict verdict = admissions.admitBlocking(charges);
        verdict.tell(call.caller());
        if (!verdict.allowed()) {
            Fallback fallback = plan.fallbackFor(verdict);
            return fallback != null ? fallback.invoke(invocation, verdict) : new Refused(verdict);
        }
        if (!plan.settles()) {
            return invocation.proceed();
        }
        Object result;
        try {
            result = invocation.proceed();
        } catch (Throwable error) {
            Futures.join(plan.settle(admissions.engine(), verdict, call.finished(null, error)));
            throw error;
        }
        Futures.join(plan.settle(admissions.engine(), verdict, call.finished(result, null)));
        return result;
    }
}
