package dev.weir.limit.internal.engine;

import dev.weir.internal.async.OncePerMinute;
import dev.weir.internal.async.Threads;
import dev.weir.limit.Decision;
import dev.weir.limit.RateLimitListener;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/** One listener's decisions, and the thread that gives them to it in order. */
final class ListenerQueue {

    private static final Log LOG = LogFactory.getLog(ListenerQueue.class);

    private static final int MAX_DECISIONS = 20_000;

    /** Allowed calls leave half of the queue free, so that they do not crowd refusals out of an audit log. */
    private static final int MAX_WHEN_ALLOWED = MAX_DECISIONS / 2;

    private static final long MILLIS_BETWEEN_STOP_CHECKS = 50;

    private final String name;
    private final Supplier<RateLimitListener> bean;
    private final BlockingQueue<Decision> queue = new LinkedBlockingQueue<>(MAX_DECISIONS);
    private final OncePerMinute dropWarning = new OncePerMinute();
    private final OncePerMinute failureWarning = new OncePerMinute();

    private @Nullable Thread thread;
    private volatile boolean stopping;

    ListenerQueue(String name, Supplier<RateLimitListener> bean) {
        this.name = name;
        this.bean = bean;
    }

    /** Returns false if the listener is too far behind to take it. */
    boolean offer(Decision decision) {
        if ((!decision.allowed() || queue.size() < MAX_WHEN_ALLOWED) && queue.offer(decision)) {
            return true;
        }
        if (dropWarning.isDue()) {
            warn("is " + queue.size() + " decisions behind, and misses some", null);
        }
        return false;
    }

    synchronized void start() {
        RateLimitListener listener = bean.get();
        stopping = false;
        thread = Threads.daemons("weir-listener-" + name + "-").newThread(() -> deliver(listener));
        thread.start();
    }

    /** Lets the listener catch up until a {@link System#nanoTime}, and then interrupts it. */
    synchronized void stop(long deadline) {
        stopping = true;
        if (thread != null) {
            try {
                TimeUnit.NANOSECONDS.timedJoin(thread, deadline - System.nanoTime());
            } catch (InterruptedException ex) {
                Thread.currentThread().interrupt();
            }
            if (!queue.isEmpty()) {
                LOG.warn("RateLimitListener '" + name + "' misses its last " + queue.size()
                        + " decisions, as the application stops");
            }
            queue.clear();
            thread.interrupt();
        }
    }

    private void deliver(RateLimitListener listener) {
        while (!stopping || !queue.isEmpty()) {
            try {
                Decision decision = queue.poll(MILLIS_BETWEEN_STOP_CHECKS, TimeUnit.MILLISECONDS);
                if (decision != null) {
                    listener.onDecision(decision);
                }
            } catch (InterruptedException ex) {
                LOG.debug("Interrupted", ex); // By stop, or by a listener that left its thread so.
            } catch (Throwable failure) {
                if (failureWarning.isDue()) {
                    warn("failed", failure);
                }
            }
        }
    }

    private void warn(String what, @Nullable Throwable failure) {
        LOG.warn("RateLimitListener '" + name + "' " + what + ". This is logged once a minute.", failure);
    }
}
