package dev.weir.internal.async;

import io.netty.util.internal.ThreadExecutorMap;
import java.util.concurrent.Executor;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.atomic.AtomicInteger;
import reactor.core.scheduler.Schedulers;

/** Makes Weir's background threads, and tells which threads must not wait. */
public final class Threads {

    private Threads() {}

    /** One of Reactor's non-blocking threads counts, and so does any Netty event loop. */
    public static boolean isEventLoop() {
        return Schedulers.isInNonBlockingThread() || ThreadExecutorMap.currentExecutor() != null;
    }

    /**
     * Returns the event loop of Reactor Netty that this thread runs, to go back to it, or else Reactor's parallel
     * scheduler.
     */
    public static Executor thisEventLoop() {
        Executor netty = ThreadExecutorMap.currentExecutor();
        return netty != null && Schedulers.isInNonBlockingThread()
                ? netty
                : task -> Schedulers.parallel().schedule(task);
    }

    /** Throws where Reactor's own {@code block()} would. */
    public static void requireBlockingAllowed(Object caller) {
        if (Schedulers.isInNonBlockingThread()) {
            throw new IllegalStateException(caller + " would block the event loop "
                    + Thread.currentThread().getName()
                    + ". Return a Mono or a CompletableFuture from the method, or use RateLimiter's async methods");
        }
    }

    /**
     * Its threads inherit no {@link InheritableThreadLocal}. They serve all callers, and would otherwise keep the
     * tenant or the user of whoever happened to start them.
     */
    public static ThreadFactory daemons(String namePrefix) {
        AtomicInteger count = new AtomicInteger();
        return task -> {
            Thread thread = new Thread(null, task, namePrefix + count.incrementAndGet(), 0, false);
            thread.setDaemon(true);
            // Newer JDKs pass the class loader on only together with the thread-locals.
            thread.setContextClassLoader(Thread.currentThread().getContextClassLoader());
            return thread;
        };
    }

    /** Returns a timer with one thread, whose cancelled tasks take no memory. */
    public static ScheduledThreadPoolExecutor timer(String namePrefix) {
        ScheduledThreadPoolExecutor timer = new ScheduledThreadPoolExecutor(1, daemons(namePrefix));
        timer.setRemoveOnCancelPolicy(true);
        return timer;
    }
}
