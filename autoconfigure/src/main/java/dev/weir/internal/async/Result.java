package dev.weir.internal.async;

import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** What a call returned or threw. A user's exception travels as a value, so that no future wraps or unwraps it. */
public record Result<V>(@Nullable V value, @Nullable Throwable error) {

    public static <V> Result<V> of(@Nullable V value) {
        return new Result<>(value, null);
    }

    public static <V> Result<V> failed(Throwable error) {
        return new Result<>(null, error);
    }

    /** Runs users' code, and gives what it returns or throws. */
    public static <V> Result<V> call(Callable<? extends @Nullable V> code) {
        try {
            return of(code.call());
        } catch (Throwable thrown) {
            return failed(thrown);
        }
    }

    /** Returns a future that gives the other's failure as a result, and so never fails. */
    public static <V> CompletableFuture<Result<V>> catching(CompletableFuture<Result<V>> future) {
        return future.exceptionally(failure -> failed(Futures.cause(failure)));
    }

    /** Converts the value, and keeps an error as it is. */
    public <T> Result<T> map(Function<@Nullable V, @Nullable T> convert) {
        return error != null ? failed(error) : of(convert.apply(value));
    }

    public CompletableFuture<Result<V>> toFuture() {
        return CompletableFuture.completedFuture(this);
    }

    public @Nullable V valueOrThrow() throws Throwable {
        if (error != null) {
            throw error;
        }
        return value;
    }
}
