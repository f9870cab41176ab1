package dev.weir.cache.internal;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** How one call runs users' code: on which threads, and through what kind of return. */
interface Execution {

    /** Runs every step that may reach users' code, their constructors and expressions included. */
    Executor executor();

    /**
     * Starts the method. The future never fails: what the method throws is in the result.
     *
     * @param arguments null for the call's own
     * @param loading the entry that this run loads, if any
     */
    CompletableFuture<Result> proceed(@Nullable Object @Nullable [] arguments, Flight.@Nullable Key loading);

    /** Whether this call is part of a load of the entry, in a way that its thread does not show. */
    default boolean isInside(Flight.Key load) {
        return false;
    }

    /** Runs the method on the calling thread, which waits. */
    final class Blocking implements Execution {

        interface Method {
            @Nullable
            Object run(@Nullable Object @Nullable [] arguments) throws Throwable;
        }

        private final CallerThread thread = new CallerThread();
        private final Method method;

        Blocking(Method method) {
            this.method = method;
        }

        @Override
        public Executor executor() {
            return thread;
        }

        @Override
        public CompletableFuture<Result> proceed(
                @Nullable Object @Nullable [] arguments, Flight.@Nullable Key loading) {
            try {
                return Result.of(method.run(arguments)).now();
            } catch (Throwable thrown) {
                return Result.failed(thrown).now();
            }
        }

        Result await(CompletableFuture<Result> result) {
            return thread.await(result);
        }
    }
}
