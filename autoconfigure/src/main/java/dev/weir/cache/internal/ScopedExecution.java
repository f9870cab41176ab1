package dev.weir.cache.internal;

import dev.weir.internal.aop.Call;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;
import reactor.core.scheduler.Schedulers;

/**
 * Refuses a load whose tenant stayed behind on the calling thread: it would fetch another tenant's data, and that would
 * be stored as the caller's.
 *
 * @param scope the caller's, encoded
 */
record ScopedExecution(Execution execution, NamedCache cache, Call call, String scope) implements Execution {

    /** Guards the loads that leave their thread. On an event loop a tenant is no thread-local, so none is lost. */
    static Execution of(Execution execution, NamedCache cache, Call call) {
        String scope = execution instanceof Blocking || Schedulers.isInNonBlockingThread() ? null : cache.scopeOf(call);
        return scope == null ? execution : new ScopedExecution(execution, cache, call, scope);
    }

    @Override
    public Executor executor() {
        return execution.executor();
    }

    @Override
    public CompletableFuture<Result> proceed(@Nullable Object @Nullable [] arguments, Flight.@Nullable Key loading) {
        try {
            if (!scope.equals(cache.scopeOf(call))) {
                return lost(null);
            }
        } catch (RuntimeException failure) {
            return lost(failure);
        }
        return execution.proceed(arguments, loading);
    }

    @Override
    public boolean isInside(Flight.Key load) {
        return execution.isInside(load);
    }

    private CompletableFuture<Result> lost(@Nullable RuntimeException cause) {
        String message = "Cache '" + cache.name() + "' loads on another thread, where its scope \""
                + cache.policy().scope() + "\" is not the caller's. Declare a TaskDecorator bean that carries the"
                + " tenant's thread-local";
        return Result.failed(new IllegalStateException(message, cause)).now();
    }
}
