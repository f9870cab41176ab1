package dev.weir.cache.internal.spring;

import dev.weir.cache.internal.model.Scope;
import dev.weir.internal.async.CallerThread;
import dev.weir.internal.async.Result;
import java.util.concurrent.CompletableFuture;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import reactor.util.context.Context;
import reactor.util.context.ContextView;

/** A call of a method that returns a plain value. It waits for each step, on its own thread. */
final class PlainCall extends CacheCall {
    private @Nullable CallerThread thread;

    PlainCall(SpringMethod method, MethodInvocation invocation, MethodInterceptor spring, @Nullable CoreKey refreshed) {
        super(method, invocation, spring, refreshed);
    }

    @Nullable
    Object run() throws Throwable {
        if (!method.writes().isEmpty()) {
            await(guard());
        }
        Result<Object> result;
        try {
            result = Result.of(throughSpring());
        } catch (Throwable thrown) {
            result = Result.failed(thrown);
        }
        if (hasWrite()) {
            result = await(endWrite(result));
        }
        return (hasMisses() ? await(end(result)) : result).valueOrThrow();
    }

    <T extends @Nullable Object> T await(CompletableFuture<T> future) {
        return executor().runUntil(future);
    }

    @Override
    CallerThread executor() {
        if (thread == null) {
            thread = new CallerThread();
        }
        return thread;
    }

    @Override
    ContextView context() {
        return Context.empty();
    }

    @Override
    void again(CoreKey due) throws Throwable {
        new PlainCall(method, invocation, spring, due).run();
    }

    @Override
    @Nullable
    Object invoke() throws Throwable {
        return isRefresher() ? invokeAnew() : invocation.proceed();
    }

    @Override
    void waitFor(CompletableFuture<?> step) {
        await(step);
    }

    @Override
    Scope scopeOf(CoreCache cache) {
        return cache.scope();
    }

    @Override
    @Nullable
    Result<Object> lookUpBlocking(CoreCache cache, Object key, CoreKey entry) {
        return await(lookUp(cache, key, entry));
    }
}
