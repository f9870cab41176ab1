package dev.weir.internal.redis.connection;

import dev.weir.internal.async.Threads;
import dev.weir.internal.redis.RedisUnavailableException;
import dev.weir.internal.redis.RedisUnavailableException.Reason;
import java.time.Duration;
import java.util.Collection;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.LongSupplier;

/**
 * Fails futures that Redis has not completed in time.
 *
 * <p>Time is that of a {@link ReplyClock}. All calls have the same timeout, so they fall due in
 * the order they came, and watching one costs an append to a queue.
 *
 * <p>Time spent behind other calls is not silence. So a call that is overdue is kept while its server goes on
 * answering, up to a bound, and fails one timeout after the last answer.
 */
public final class Deadlines implements AutoCloseable {

    private static final int MOST_TIMEOUTS_IN_QUEUE = 20;

    private record Deadline(CompletableFuture<?> future, long deadline, LongSupplier lastAnswer) {}

    private final Queue<Deadline> calls = new ConcurrentLinkedQueue<>();

    /** Probes and overdue calls, which expire in any order. */
    private final Queue<Deadline> unordered = new ConcurrentLinkedQueue<>();

    private final Duration timeout;
    private final long tickNanos;
    private final long timeoutNanos;
    private final RedisUnavailableException timedOut;
    private final RedisUnavailableException queuedTooLong = new RedisUnavailableException(
            Reason.OVERLOAD, "a call waited for its turn for " + MOST_TIMEOUTS_IN_QUEUE + " timeouts");
    private final Thread thread = Threads.daemons("weir-redis-deadlines-").newThread(this::tickUntilClosed);
    private final ReplyClock clock;
    private volatile boolean closed;

    public Deadlines(Duration timeout, Collection<? extends Executor> ioThreads) {
        this.timeout = timeout;
        long millisecond = TimeUnit.MILLISECONDS.toNanos(1);
        tickNanos = Math.max(millisecond, Math.min(10 * millisecond, timeout.toNanos() / 25));
        // One tick shorter, because expiry is noticed up to a tick late and the timeout is an upper bound.
        timeoutNanos = timeout.toNanos() - tickNanos;
        clock = new ReplyClock(tickNanos, ioThreads);
        timedOut = new RedisUnavailableException("Redis did not answer in time");
        thread.start();
    }

    public Duration timeout() {
        return timeout;
    }

    /** Returns the nanoseconds that have counted towards timeouts since the gateway opened. */
    public long now() {
        return clock.now();
    }

    /** Gives a call the gateway's timeout, from now or from its server's last answer. */
    public void watch(CompletableFuture<?> call, LongSupplier lastAnswer) {
        add(calls, new Deadline(call, clock.now() + timeoutNanos, lastAnswer));
    }

    /** Gives one of the few background requests a timeout of its own. */
    public <T> CompletableFuture<T> within(Duration timeout, CompletableFuture<T> probe) {
        return within(timeout, probe, () -> Long.MIN_VALUE);
    }

    /** The same for one that travels behind calls, and so is kept while those are answered. */
    <T> CompletableFuture<T> within(Duration timeout, CompletableFuture<T> probe, LongSupplier lastAnswer) {
        // The deadline fails only a copy, because Lettuce must still read the reply of a command that was sent.
        CompletableFuture<T> watched = probe.copy();
        add(unordered, new Deadline(watched, clock.now() + timeout.toNanos(), lastAnswer));
        return watched;
    }

    public boolean isTimeout(Throwable failure) {
        return failure == timedOut;
    }

    private void add(Queue<Deadline> queue, Deadline watch) {
        queue.add(watch);
        if (closed) {
            failAll(queue);
        }
    }

    private void tickUntilClosed() {
        while (!closed) {
            LockSupport.parkNanos(tickNanos);
            sweep();
        }
    }

    private void sweep() {
        try {
            clock.tick(!calls.isEmpty() || !unordered.isEmpty());
            for (Deadline first = calls.peek();
                    first != null && (first.future.isDone() || first.deadline <= clock.now());
                    first = calls.peek()) {
                if (!settle(first)) {
                    add(unordered, first);
                }
                calls.remove(first);
            }
            unordered.removeIf(this::settle);
        } catch (OutOfMemoryError e) {
            // The next tick tries again. Without this thread, calls to a frozen Redis would wait for ever.
        }
    }

    private boolean settle(Deadline watch) {
        long now = clock.now();
        if (watch.deadline <= now && !watch.future.isDone()) {
            if (watch.lastAnswer.getAsLong() <= now - timeoutNanos) {
                watch.future.completeExceptionally(timedOut);
            } else if (now - watch.deadline >= (MOST_TIMEOUTS_IN_QUEUE - 1) * timeoutNanos) {
                watch.future.completeExceptionally(queuedTooLong);
            }
        }
        return watch.future.isDone();
    }

    private static void failAll(Queue<Deadline> queue) {
        for (Deadline watch = queue.poll(); watch != null; watch = queue.poll()) {
            watch.future.completeExceptionally(new RedisUnavailableException("Weir has been shut down"));
        }
    }

    @Override
    public void close() {
        closed = true;
        LockSupport.unpark(thread);
        failAll(calls);
        failAll(unordered);
    }
}
