package dev.weir.cache.internal;

import dev.weir.internal.aop.Call;
import dev.weir.internal.aop.Caller;
import dev.weir.internal.aop.Invocations;
import dev.weir.internal.aop.Plans;
import dev.weir.internal.async.Continuations;
import dev.weir.internal.expression.Expressions;
import java.util.concurrent.CompletableFuture;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/** Applies {@code @Cached} and {@code @Invalidates}: it hands a call to its plan, and adapts the kind of return. */
public final class CacheAspect implements MethodInterceptor {

    private final Plans<CachePlan> plans;
    private final Expressions expressions;
    private final Continuations continuations;

    public CacheAspect(Plans<CachePlan> plans, Expressions expressions, Continuations continuations) {
        this.plans = plans;
        this.expressions = expressions;
        this.continuations = continuations;
    }

    @Override
    public @Nullable Object invoke(MethodInvocation invocation) throws Throwable {
        CachePlan plan = plans.get(invocation);
        if (plan == null) {
            return invocation.proceed();
        }
        return switch (plan.kind) {
            case FUTURE -> future(plan, invocation);
            case MONO -> mono(plan, invocation);
            default -> plain(plan, invocation);
        };
    }

    private static @Nullable Object plain(CachePlan plan, MethodInvocation invocation) throws Throwable {
        Call call = new Call(invocation.getArguments());
        CachedPlan direct = plan.direct;
        if (direct == null) {
            Execution.Blocking execution = blocking(invocation);
            return execution.await(plan.run(call, execution)).valueOrThrow();
        }
        if (!direct.appliesTo(call)) {
            return invocation.proceed();
        }
        Query query = direct.query(call);
        Copy copy = query.localHit();
        if (copy != null) {
            return direct.wrap(copy.value());
        }
        Execution.Blocking execution = blocking(invocation);
        return execution.await(direct.lookUp(query, call, execution)).valueOrThrow();
    }

    private static Execution.Blocking blocking(MethodInvocation invocation) {
        return new Execution.Blocking(arguments -> proceed(invocation, arguments));
    }

    private CompletableFuture<@Nullable Object> future(CachePlan plan, MethodInvocation invocation) {
        Call call = new Call(invocation.getArguments(), expressions.currentCaller());
        if (!plan.hasOwnThread) {
            return new AsyncExecution(invocation, continuations::capture, null).run(plan, call);
        }
        CallerThread thread = new CallerThread();
        CompletableFuture<@Nullable Object> answer = new AsyncExecution(invocation, () -> thread, null).run(plan, call);
        thread.await(answer.handle((value, failure) -> true));
        return answer;
    }

    private Mono<Object> mono(CachePlan plan, MethodInvocation invocation) {
        Caller atAssembly = expressions.currentCaller();
        return Mono.deferContextual(context -> {
            Caller inContext = Caller.from(context);
            Call call = new Call(invocation.getArguments(), inContext != null ? inContext : atAssembly);
            AsyncExecution execution = new AsyncExecution(invocation, continuations::capture, context);
            return Mono.fromFuture(execution.run(plan, call), true).doOnCancel(execution::cancel);
        });
    }

    static @Nullable Object proceed(MethodInvocation invocation, @Nullable Object @Nullable [] arguments)
            throws Throwable {
        return arguments == null ? Invocations.proceed(invocation) : Invocations.proceed(invocation, arguments);
    }
}
