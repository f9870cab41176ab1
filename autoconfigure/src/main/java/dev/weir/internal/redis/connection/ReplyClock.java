package dev.weir.internal.redis.connection;

import java.util.Collection;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Counts the time in which a reply from Redis could have been read, which is all that may count towards a timeout. One
 * thread advances it in ticks.
 *
 * <p>A tick that comes very late counts as only a little late, so a pause of the JVM times nothing out. And the clock
 * almost stops while an I/O thread is far behind with its own work, as replies then lie unread.
 */
final class ReplyClock {
    private static final int MOST_TICKS_COUNTED_AT_ONCE = 5;

    /** It does not stop altogether, so that calls end even if an I/O thread is stuck. */
    private static final int SLOWDOWN = 10;

    private final long mostAtOnce;
    private final Collection<? extends Executor> ioThreads;
    private final AtomicInteger threadsBehind = new AtomicInteger();

    private long lastTick = System.nanoTime();
    private long behindFor;
    private volatile long now;

    ReplyClock(long tickNanos, Collection<? extends Executor> ioThreads) {
        this.mostAtOnce = MOST_TICKS_COUNTED_AT_ONCE * tickNanos;
        this.ioThreads = ioThreads;
    }

    long now() {
        return now;
    }

    /** The I/O threads are woken to show that they keep up only if {@code repliesDue}. */
    @SuppressWarnings("NonAtomicVolatileUpdate") // Only one thread ticks.
    void tick(boolean repliesDue) {
        long time = System.nanoTime();
        long passed = Math.min(time - lastTick, mostAtOnce);
        lastTick = time;
        behindFor = threadsBehind.get() == 0 ? 0 : behindFor + passed;
        now += behindFor < mostAtOnce ? passed : passed / SLOWDOWN;
        if (behindFor == 0 && repliesDue) {
            for (Executor thread : ioThreads) {
                threadsBehind.incrementAndGet();
                try {
                    thread.execute(threadsBehind::decrementAndGet);
                } catch (RejectedExecutionException | OutOfMemoryError notQueued) {
                    threadsBehind.decrementAndGet();
                }
            }
        }
    }
}
