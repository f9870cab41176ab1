package dev.weir.limit.internal;

import dev.weir.internal.async.Yielding;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import reactor.core.scheduler.Schedulers;

/** The two ways in which a caller gets the engine's answer: by blocking, or on a thread that is not Redis's. */
@SuppressWarnings("FutureReturnValueIgnored") // Each callback completes the future that is returned.
public final class Futures {

    private Futures() {}

    /** Returns the failure inside a future's wrapper. */
    public static Throwable cause(Throwable failure) {
        boolean wrapper = failure instanceof CompletionException || failure instanceof ExecutionException;
        return wrapper && failure.getCause() != null ? failure.getCause() : failure;
    }

    static void requireBlockingThread(Object what) {
        if (Schedulers.isInNonBlockingThread()) {
            throw new IllegalStateException(what + " would block the event loop "
                    + Thread.currentThread().getName()
                    + ". Return a Mono or a CompletableFuture from the method, or use RateLimiter's async methods");
        }
    }

    /** Blocks for a future that ends within the Redis timeout, so that an interrupt loses no decision. */
    static <T extends @Nullable Object> T join(CompletableFuture<T> future) {
        if (!future.isDone()) {
            Yielding.until(future::isDone);
        }
        try {
            return future.join();
        } catch (CompletionException ex) {
            throw unchecked(ex);
        }
    }

    /** Blocks for a future that may wait for permits, and cancels it on an interrupt. */
    static <T> T joinInterruptibly(CompletableFuture<T> future) {
        try {
            return future.get();
        } catch (InterruptedException ex) {
            future.cancel(false);
            Thread.currentThread().interrupt();
            throw (CancellationException)
                    new CancellationException("Interrupted while waiting for a rate limit").initCause(ex);
        } catch (ExecutionException ex) {
            throw unchecked(ex);
        }
    }

    /** Returns a future that completes as {@code source} does, but on the executor. Cancelling it cancels both. */
    static <T extends @Nullable Object> CompletableFuture<T> handOver(
            CompletableFuture<T> source, Supplier<Executor> executors) {
        if (source.isDone()) {
            return source;
        }
        Executor executor = executors.get();
        CompletableFuture<T> result = new CompletableFuture<>();
        source.whenComplete((value, failure) -> {
            try {
                executor.execute(() -> complete(result, value, failure));
            } catch (RejectedExecutionException ex) {
                result.completeExceptionally(ex);
            }
        });
        return cancelling(result, source);
    }

    /** Returns {@code result}, whose cancellation now reaches {@code source}. */
    static <T extends @Nullable Object> CompletableFuture<T> cancelling(CompletableFuture<T> result, Future<?> source) {
        result.whenComplete((value, failure) -> {
            if (result.isCancelled()) {
                source.cancel(true);
            }
        });
        return result;
    }

    static <T extends @Nullable Object> void complete(
            CompletableFuture<T> result, T value, @Nullable Throwable failure) {
        if (failure == null) {
            result.complete(value);
        } else {
            result.completeExceptionally(cause(failure));
        }
    }

    private static RuntimeException unchecked(Exception wrapper) {
        return wrapper.getCause() instanceof RuntimeException cause ? cause : new IllegalStateException(cause(wrapper));
    }
}
