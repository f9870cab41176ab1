package dev.weir.cache.internal.spring;

import dev.weir.cache.internal.core.Loader.Role;
import dev.weir.cache.internal.core.NamedCache;
import dev.weir.internal.aop.Call;
import dev.weir.internal.aop.Execution;
import dev.weir.internal.async.CallerThread;
import dev.weir.internal.async.Result;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ReflectionUtils;
import reactor.util.context.Context;
import reactor.util.context.ContextView;

/** A call of a method that returns a plain value. It waits for each step, on its own thread. */
final class PlainCall extends CacheCall {
    private @Nullable CallerThread thread;

    PlainCall(SpringMethod method, MethodInvocation invocation, MethodInterceptor spring, Role role) {
        super(method, invocation, spring, role);
    }

    @Nullable
    Object run() throws Throwable {
        Object value;
        try {
            value = throughSpring();
        } catch (Throwable thrown) {
            return await(end(Result.failed(thrown))).valueOrThrow();
        }
        return hasMisses() ? await(end(Result.of(value))).value() : value;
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
    void again() {
        try {
            new PlainCall(method, invocation, spring, Role.REFRESHER).run();
        } catch (Throwable failure) {
            ReflectionUtils.rethrowRuntimeException(failure);
        }
    }

    @Override
    @Nullable
    Object invoke() throws Throwable {
        return role == Role.REFRESHER
                ? Execution.plain(invocation, method.kind(), new Call(getArguments()))
                        .invoke()
                : invocation.proceed();
    }

    @Override
    void write(Supplier<CompletableFuture<?>> write) {
        await(write.get());
    }

    @Override
    @Nullable
    String scopeOf(NamedCache cache) {
        return cache.scopeOf(Call.NO_ARGUMENTS);
    }
}
