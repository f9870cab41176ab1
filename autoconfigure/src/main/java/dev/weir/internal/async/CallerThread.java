package dev.weir.internal.async;

import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;

/**
 * Runs the steps of one call on the thread that made it, so that the method sees its transaction and thread-locals.
 * Every wait is bounded, by the Redis timeout or by {@code load-wait}; an interrupt is left for the method and its
 * caller to see.
 */
public final class CallerThread implements Executor {

    private final Thread thread = Thread.currentThread();
    private final Queue<Runnable> steps = new ConcurrentLinkedQueue<>();

    @Override
    public void execute(Runnable step) {
        steps.add(step);
        wake();
    }

    /** Starts a call, runs its steps on this thread until it is complete, and throws its failure unwrapped. */
    public static <T> T run(Function<Executor, CompletableFuture<T>> call) {
        CallerThread steps = new CallerThread();
        return steps.runUntil(call.apply(steps));
    }

    /**
     * Waits for a future that needs no step on this thread. Unlike {@code join} on a common-pool thread, it never runs
     * other tasks meanwhile, which would find themselves in this thread's transaction.
     */
    public static void await(CompletableFuture<?> future) {
        if (future.isDone()) {
            Futures.join(future);
        } else {
            new CallerThread().runUntil(future);
        }
    }

    /** Runs steps until the future is complete. Later steps wait for the next call of this. */
    @SuppressWarnings("FutureReturnValueIgnored")
    public <T> T runUntil(CompletableFuture<T> future) {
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
        return Futures.join(future);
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
