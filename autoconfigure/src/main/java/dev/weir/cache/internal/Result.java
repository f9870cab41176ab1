package dev.weir.cache.internal;

import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** What a call gives or throws. A user's exception travels as a value, so that no future wraps or unwraps it. */
record Result(@Nullable Object value, @Nullable Throwable error) {

    static Result of(@Nullable Object value) {
        return new Result(value, null);
    }

    static Result failed(Throwable error) {
        return new Result(null, error);
    }

    CompletableFuture<Result> now() {
        return CompletableFuture.completedFuture(this);
    }

    @Nullable
    Object valueOrThrow() throws Throwable {
        if (error != null) {
            throw error;
        }
        return value;
    }
}
