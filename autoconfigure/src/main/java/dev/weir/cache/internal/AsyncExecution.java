package dev.weir.cache.internal;

import dev.weir.internal.aop.Call;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Supplier;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.util.function.SingletonSupplier;
import reactor.core.publisher.Mono;
import reactor.util.context.ContextView;

/** One call of a method that returns a future, or one subscription to a method's {@code Mono}. It never blocks. */
final class AsyncExecution implements Execution {

    private final MethodInvocation invocation;
    private final SingletonSupplier<Executor> executor;
    private final @Nullable ContextView context;
    private volatile boolean cancelled;
    private volatile @Nullable CompletableFuture<?> subscription;

    /** @param context the subscriber's, for a {@code Mono} */
    AsyncExecution(MethodInvocation invocation, Supplier<Executor> executor, @Nullable ContextView context) {
        this.invocation = invocation;
        this.executor = SingletonSupplier.of(executor);
        this.context = context;
    }

    /** Completes at once after a local hit, and otherwise on the executor: never on the thread that talks to Redis. */
    @SuppressWarnings("FutureReturnValueIgnored")
    CompletableFuture<@Nullable Object> run(CachePlan plan, Call call) {
        CompletableFuture<@Nullable Object> answer = new CompletableFuture<>();
        CompletableFuture<Result> running;
        try {
            running = plan.run(call, this).exceptionally(failure -> Result.failed(Futures.cause(failure)));
        } catch (RuntimeException failure) {
            running = Result.failed(failure).now();
        }
        Executor delivery = running.isDone() ? Runnable::run : executor();
        running.thenAccept(result -> {
            try {
                delivery.execute(() -> complete(answer, result));
            } catch (RejectedExecutionException overloaded) {
                answer.completeExceptionally(overloaded);
            }
        });
        return answer;
    }

    /** Captured on first use, which is on the calling thread. A local hit does without. */
    @Override
    public Executor executor() {
        return executor.obtain();
    }

    @Override
    public CompletableFuture<Result> proceed(@Nullable Object @Nullable [] arguments, Flight.@Nullable Key loading) {
        try {
            if (cancelled) {
                throw new CancellationException();
            }
            Object returned = CacheAspect.proceed(invocation, arguments);
            if (returned == null) {
                throw new IllegalStateException(invocation.getMethod() + " returned null, not a future or a Mono");
            }
            CompletionStage<?> stage =
                    context == null ? (CompletionStage<?>) returned : subscribe((Mono<?>) returned, context, loading);
            return stage.handle(
                            (value, error) -> error == null ? Result.of(value) : Result.failed(Futures.cause(error)))
                    .toCompletableFuture();
        } catch (Throwable thrown) {
            return Result.failed(thrown).now();
        }
    }

    @Override
    public boolean isInside(Flight.Key load) {
        return context != null && context.hasKey(load);
    }

    /** Passes a subscriber's cancellation on. A future's is not: the work behind it would go on regardless. */
    void cancel() {
        cancelled = true;
        CompletableFuture<?> current = subscription;
        if (current != null) {
            current.cancel(false);
        }
    }

    private CompletableFuture<?> subscribe(Mono<?> mono, ContextView outer, Flight.@Nullable Key loading) {
        CompletableFuture<?> started = mono.contextWrite(inner -> loading == null ? inner : inner.put(loading, true))
                .contextWrite(outer)
                .toFuture();
        subscription = started;
        if (cancelled) {
            started.cancel(false);
        }
        return started;
    }

    private void complete(CompletableFuture<@Nullable Object> answer, Result result) {
        if (result.error() == null) {
            answer.complete(result.value());
        } else if (!cancelled) {
            answer.completeExceptionally(result.error());
        }
    }
}
