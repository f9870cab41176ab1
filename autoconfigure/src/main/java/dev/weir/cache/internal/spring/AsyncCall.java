package dev.weir.cache.internal.spring;

import dev.weir.cache.internal.core.Load;
import dev.weir.cache.internal.core.Loader.Role;
import dev.weir.cache.internal.core.NamedCache;
import dev.weir.internal.aop.Call;
import dev.weir.internal.aop.Execution;
import dev.weir.internal.async.CallerThread;
import dev.weir.internal.async.Futures;
import dev.weir.internal.async.Result;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import org.aopalliance.intercept.MethodInterceptor;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ReactiveAdapter;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;
import reactor.util.context.Context;
import reactor.util.context.ContextView;

/**
 * A call of a method that returns a future, or one subscription to a reactive type. Spring puts and evicts in callbacks,
 * on any thread, so this call is made current around each of them. Nothing here blocks.
 */
@SuppressWarnings("FutureReturnValueIgnored") // Each callback completes the future that Spring holds.
final class AsyncCall extends CacheCall {
    private final Execution execution;
    private final Supplier<Executor> executor;
    private final Map<NamedCache, String> scopes = new ConcurrentHashMap<>();
    private volatile CompletableFuture<?> writes = Futures.DONE;

    AsyncCall(
            SpringMethod method,
            Execution execution,
            MethodInterceptor spring,
            Role role,
            Supplier<Executor> executor) {
        super(method, execution.invocation(), spring, role);
        this.execution = execution;
        this.executor = executor;
    }

    CompletableFuture<Result<Object>> run() {
        // A write or a load may carry on from any thread, so the caller's context is captured now.
        executor();
        return execution
                .run(() -> crossing(throughSpring(), this, null), Context.empty())
                .thenCompose(this::end)
                .thenCompose(result -> writes.thenApply(done -> result));
    }

    /** Starts a read once this call's earlier evictions are done, and hands its answer to Spring. */
    <T extends @Nullable Object> CompletableFuture<T> read(Supplier<CompletableFuture<T>> read) {
        CompletableFuture<T> answer =
                writes.isDone() ? read.get() : writes.thenComposeAsync(done -> read.get(), executor());
        return completing(Futures.handOver(answer, executor));
    }

    @Override
    Executor executor() {
        return executor.get();
    }

    @Override
    ContextView context() {
        return execution.context();
    }

    @Override
    void again() {
        CallerThread.run(
                thread -> new AsyncCall(method, execution.again(thread), spring, Role.REFRESHER, () -> thread).run());
    }

    @Override
    @Nullable
    Object invoke() throws Throwable {
        // On an event loop a tenant is no thread-local.
        if (!Schedulers.isInNonBlockingThread()) {
            scopes.forEach((cache, scope) -> cache.requireScope(scope, Call.NO_ARGUMENTS));
        }
        Object returned = execution.invoke();
        return returned instanceof CompletionStage<?> stage
                ? completing(stage.toCompletableFuture())
                : crossing(returned, null, this);
    }

    @Override
    synchronized void write(Supplier<CompletableFuture<?>> write) {
        writes = CompletableFuture.allOf(writes, write.get());
    }

    @Override
    @Nullable
    String scopeOf(NamedCache cache) {
        return scopes.computeIfAbsent(cache, first -> cache.scopeOf(execution.call()));
    }

    private <T extends @Nullable Object> CompletableFuture<T> completing(CompletableFuture<T> source) {
        CompletableFuture<T> forSpring = new CompletableFuture<>();
        source.whenComplete((value, failure) -> as(this).execute(
                        failure == null
                                ? () -> forSpring.complete(value)
                                : () -> forSpring.completeExceptionally(Futures.cause(failure))));
        return forSpring;
    }

    /** Returns a reactive value whose two sides each have their own current call. */
    private @Nullable Object crossing(
            @Nullable Object returned, @Nullable CacheCall upstream, @Nullable CacheCall downstream) {
        ReactiveAdapter adapter = method.kind().adapter();
        if (adapter == null || returned == null) {
            return returned;
        }
        Flux<Object> values = new Boundary(adapter.toPublisher(returned), as(upstream), as(downstream));
        for (Load load : loads()) {
            values = values.contextWrite(load.context());
        }
        // With sync = true, Spring subscribes without the caller's context.
        values = values.contextWrite(context());
        return adapter.fromPublisher(adapter.isMultiValue() ? values : Mono.fromDirect(values));
    }

    private static Executor as(@Nullable CacheCall call) {
        return task -> {
            CacheCall before = swap(call);
            try {
                task.run();
            } finally {
                swap(before);
            }
        };
    }
}
