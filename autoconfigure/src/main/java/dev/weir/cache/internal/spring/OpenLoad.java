package dev.weir.cache.internal.spring;

import dev.weir.internal.async.Futures;
import dev.weir.internal.async.Result;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * A lookup whose load is what Spring does between its {@code get} and its {@code put}. The core takes it for an
 * ordinary load, which is still running until {@link #fill} or {@link #end} is called.
 */
final class OpenLoad {
    private final CoreCache cache;
    private final Object key;

    /** What the core gets as the load's result. */
    private final CompletableFuture<Result<Object>> loaded = new CompletableFuture<>();

    /** What Spring gets as the answer to its read. */
    private final CompletableFuture<@Nullable Result<Object>> found = new CompletableFuture<>();

    /** What the core gives once it has stored the value, or has chosen to serve another. */
    private final CompletableFuture<Result<Object>> outcome = new CompletableFuture<>();

    private volatile boolean claimed;
    private volatile boolean declined;

    OpenLoad(CoreCache cache, Object key) {
        this.cache = cache;
        this.key = key;
    }

    /** The core runs this as the load. It lets Spring go on to the method. */
    CompletableFuture<Result<Object>> open() {
        found.complete(null);
        return loaded;
    }

    /** Takes the core's lookup. Gives the cached value, or null once it is this call's turn to run the method. */
    @SuppressWarnings("FutureReturnValueIgnored")
    CompletableFuture<@Nullable Result<Object>> follow(CompletableFuture<Result<Object>> lookup) {
        lookup.whenComplete((result, failure) -> {
            if (failure == null) {
                outcome.complete(result);
                found.complete(result);
            } else if (found.completeExceptionally(Futures.cause(failure))) {
                // Spring has got this failure from its read, so it must not fail the end of the call too.
                outcome.complete(Result.failed(failure));
            } else {
                outcome.completeExceptionally(Futures.cause(failure));
            }
        });
        return found;
    }

    /** Whether the call has ended with no put, as it does when {@code unless} is true. */
    boolean isDeclined() {
        return declined;
    }

    /** Whether a put is this miss's fill. A second one of the same key is that of a {@code @CachePut}. */
    boolean awaits(CoreCache other, Object otherKey) {
        return !claimed && cache == other && (key == otherKey || key.equals(otherKey));
    }

    /** Stores the value, unless the call has ended. */
    CompletableFuture<?> fill(@Nullable Object value) {
        claimed = true;
        loaded.complete(Result.of(value));
        return outcome;
    }

    /**
     * Ends a load that got no put. Gives any value that is to be served in place of the method's outcome, or else null.
     */
    CompletableFuture<@Nullable Result<Object>> end(@Nullable Throwable error) {
        if (claimed || outcome.isDone()) {
            return outcome.<@Nullable Result<Object>>handle(
                    (result, failure) -> failure == null && error == null ? ifOther(result) : null);
        }
        declined = true;
        loaded.complete(new Result<>(null, error));
        return outcome.<@Nullable Result<Object>>thenApply(this::ifOther);
    }

    @SuppressWarnings("ReferenceEquality") // The core hands the load's own result back.
    private @Nullable Result<Object> ifOther(Result<Object> result) {
        return result.error() == null && result != loaded.getNow(result) ? result : null;
    }
}
