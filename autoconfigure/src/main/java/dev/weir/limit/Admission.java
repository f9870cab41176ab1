package dev.weir.limit;

import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * A call that {@link RateLimiters#admit} has let in. End it when the call ends, which releases its {@code concurrent}
 * permits and settles its {@code final-cost}. Use {@link #end} if that cost reads the outcome, and otherwise
 * {@link #close}. Only the first end counts. One that is dropped gives up its permits once it is garbage-collected.
 * This interface is not for applications to implement.
 */
public interface Admission extends AutoCloseable {

    /** Returns the budget that is left. */
    Decision decision();

    /**
     * Ends the call without blocking.
     *
     * @param result what {@code final-cost} sees as {@code #result}
     * @param error its {@code #error}. A {@link java.util.concurrent.CancellationException} stands for a hang-up
     * @return a future that completes when Redis has been told, and never fails
     */
    CompletableFuture<Void> end(@Nullable Object result, @Nullable Throwable error);

    /** Ends the call with no result and no error. It waits for Redis, except on an event loop. */
    @Override
    void close();
}
