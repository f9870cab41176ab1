package dev.weir.limit.internal.engine;

import dev.weir.internal.async.OncePerMinute;
import dev.weir.internal.async.Threads;
import dev.weir.limit.Decision;
import dev.weir.limit.RateLimitListener;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.util.function.SingletonSupplier;

/** One listener's decisions, and the thread that gives them to it in order. */
final class ListenerQueue {

    private static final Log LOG = LogFactory.getLog(ListenerQueue.class);

    private static final int MAX_DECISIONS = 20_000;

    /** Allowed calls leave half of the queue free, so that they do not crowd refusals out of an audit log. */
    private static final int MAX_WHEN_ALLOWED = MAX_DECISIONS / 2;

    private final String name;
    private final SingletonSupplier<RateLimitListener> listener;
    private final BlockingQueue<Runnable> queue = new LinkedBlockingQueue<>(MAX_DECISIONS);
    private final OncePerMinute dropWarning = new OncePerMinute();
    private final OncePerMinute failureWarning = new OncePerMinute();

    private @Nullable ThreadPoolExecutor thread;

    ListenerQueue(String name, Supplier<RateLimitListener> bean) {
        this.name = name;
        this.listener = SingletonSupplier.of(bean);
    }

    /** Returns false if the listener is too far behind to take it. */
    boolean offer(Decision decision) {
        if ((!decision.allowed() || queue.size() < MAX_WHEN_ALLOWED) && queue.offer(() -> deliver(decision))) {
            return true;
        }
        if (dropWarning.isDue()) {
            warn("is " + queue.size() + " decisions behind, and misses some", null);
        }
        return false;
    }

    synchronized void start() {
        listener.obtain();
        thread = new ThreadPoolExecutor(
                1, 1, 0, TimeUnit.SECONDS, queue, Threads.daemons("weir-listener-" + name + "-"));
        thread.prestartCoreThread();
    }

    /** Lets the listener catch up until a {@link System#nanoTime}, and then interrupts it. */
    synchronized void stop(long deadline) {
        if (thread != null) {
            thread.shutdown();
            try {
                thread.awaitTermination(deadline - System.nanoTime(), TimeUnit.NANOSECONDS);
            } catch (InterruptedException ex) {
                Thread.currentThread().interrupt();
            }
            int missed = thread.shutdownNow().size();
            if (missed > 0) {
                LOG.warn("RateLimitListener '" + name + "' misses its last " + missed
                        + " decisions, as the application stops");
            }
        }
    }

    private void deliver(Decision decision) {
        try {
            listener.obtain().onDecision(decision);
        } catch (Throwable failure) {
            if (failureWarning.isDue()) {
                warn("failed", failure);
            }
        }
    }

    private void warn(String what, @Nullable Throwable failure) {
        LOG.warn("RateLimitListener '" + name + "' " + what + ". This is logged once a minute.", failure);
    }
}
