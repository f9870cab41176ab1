package dev.weir.internal.async;

import java.util.Collection;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ReflectionUtils;

/** What {@link CompletableFuture} lacks. */
@SuppressWarnings("FutureReturnValueIgnored") // Each callback completes or cancels another future.
public final class Futures {

    public static final CompletableFuture<?> DONE = CompletableFuture.completedFuture(true);

    private Futures() {}

    public static CompletableFuture<Void> all(Collection<? extends CompletableFuture<?>> futures) {
        return CompletableFuture.allOf(futures.toArray(CompletableFuture<?>[]::new));
    }

    /** Starts a step. If it throws, the future fails instead. */
    public static <T extends @Nullable Object> CompletableFuture<T> start(Supplier<CompletableFuture<T>> step) {
        return DONE.thenCompose(now -> step.get());
    }

    /** Returns the failure inside a future's wrapper. */
    public static Throwable cause(Throwable failure) {
        return failure instanceof CompletionException && failure.getCause() != null ? failure.getCause() : failure;
    }

    /** Kotlin's {@code withTimeout} throws a kind of cancellation too, but that is the method's own failure. */
    public static boolean isCancellation(@Nullable Throwable error) {
        return error instanceof CancellationException
                && !error.getClass().getName().equals("kotlinx.coroutines.TimeoutCancellationException");
    }

    /** Blocks for a future that ends within the Redis timeout, and throws its failure unwrapped. */
    public static <T extends @Nullable Object> T join(CompletableFuture<T> future) {
        if (!future.isDone()) {
            Yielding.until(future::isDone);
        }
        try {
            return future.join();
        } catch (CompletionException failure) {
            ReflectionUtils.rethrowRuntimeException(cause(failure));
            throw failure;
        }
    }

    /**
     * Returns a future that completes as {@code source} does, but on the executor, so that users' callbacks never run
     * on the thread that talks to Redis. Cancelling it cancels both. A future that is done already needs no executor.
     */
    public static <T extends @Nullable Object> CompletableFuture<T> handOver(
            CompletableFuture<T> source, Supplier<Executor> executors) {
        return source.isDone() ? source : cancelling(completeOn(source, executors.get()), source);
    }

    /** Returns a future that completes as {@code source} does, always on the executor. */
    public static <T extends @Nullable Object> CompletableFuture<T> completeOn(
            CompletableFuture<T> source, Executor executor) {
        CompletableFuture<T> result = new CompletableFuture<>();
        source.whenComplete((value, failure) -> {
            try {
                executor.execute(
                        failure == null
                                ? () -> result.complete(value)
                                : () -> result.completeExceptionally(cause(failure)));
            } catch (RejectedExecutionException overloaded) {
                result.completeExceptionally(overloaded);
            }
        });
        return result;
    }

    /** Returns {@code result}, whose cancellation now reaches {@code source}. */
    public static <T extends @Nullable Object> CompletableFuture<T> cancelling(
            CompletableFuture<T> result, Future<?> source) {
        result.whenComplete((value, failure) -> {
            if (result.isCancelled()) {
                source.cancel(true);
            }
        });
        return result;
    }
}
