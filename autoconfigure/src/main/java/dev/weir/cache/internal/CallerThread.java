package dev.weir.cache.internal;

import dev.weir.internal.async.Yielding;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.locks.LockSupport;
import org.springframework.util.ReflectionUtils;

/**
 * Runs the steps of one call on the thread that made it, so that the method sees its transaction and thread-locals.
 * Every wait is bounded, by the Redis timeout or by {@code load-wait}; an interrupt is left for the method and its
 * caller to see.
 */
final class CallerThread implements Executor {

    private final Thread thread = Thread.currentThread();
    private final Queue<Runnable> steps = new ConcurrentLinkedQueue<>();

    @Override
    public void execute(Runnable step) {
        steps.add(step);
        wake();
    }

    /** Runs steps until the future is complete, and throws its failure unwrapped. */
    @SuppressWarnings("FutureReturnValueIgnored")
    <T> T await(CompletableFuture<T> future) {
        future.whenComplete((value, failure) -> wake());
        boolean interrupted = false;
        while (!future.isDone()) {
            Runnable step = steps.poll();
            if (step == null) {
                interrupted |= Thread.interrupted();
                if (!Yielding.until(() -> future.isDone() || !steps.isEmpty())) {
                    LockSupport.park(this);
                }
            } else {
                restore(interrupted);
                interrupted = false;
                step.run();
            }
        }
        restore(interrupted);
        try {
            return future.join();
        } catch (CompletionException failure) {
            ReflectionUtils.rethrowRuntimeException(Futures.cause(failure));
            throw failure;
        }
    }

    private void wake() {
        if (!thread.equals(Thread.currentThread())) {
            LockSupport.unpark(thread);
        }
    }

    private void restore(boolean interrupted) {
        if (interrupted) {
            thread.interrupt();
        }
    }
}
