package dev.weir.cache.internal.remote;

import java.util.concurrent.TimeUnit;

/** Tells whether something happens more than 250 times a second, so that its round trips are worth saving. */
final class Frequency {

    private static final int BUSY_PER_SECOND = 250;
    private static final long SECOND = TimeUnit.SECONDS.toNanos(1);

    // Races on these only make it count a little too few.
    private long secondBegan = System.nanoTime();
    private int count;
    private volatile long busyUntil = secondBegan;

    /** Counts one more, and returns whether it is that frequent. */
    boolean count() {
        long now = System.nanoTime();
        if (now - secondBegan >= SECOND) {
            secondBegan = now;
            count = 0;
        }
        if (++count == BUSY_PER_SECOND) {
            busyUntil = secondBegan + 2 * SECOND;
        }
        return now - busyUntil < 0;
    }
}
