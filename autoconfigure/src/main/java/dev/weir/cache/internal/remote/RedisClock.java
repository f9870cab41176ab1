package dev.weir.cache.internal.remote;

import dev.weir.cache.internal.local.RecentChanges;
import java.util.concurrent.TimeUnit;

/**
 * Tells the time on one Redis server, from the times in its replies. A reply is read after its time was taken, so the
 * answer is a little early and never late. That is the safe side for the question whether a load began before a mark.
 */
final class RedisClock {

    /** Two clocks drift apart by less than a microsecond in this many nanoseconds. */
    private static final long NANOS_PER_MICROSECOND_OF_DRIFT = 5_000_000;

    /** Some servers tell the time only to the millisecond. */
    private static final long RESOLUTION_MICROS = 1_000;

    private static final long RECENT_NANOS = TimeUnit.SECONDS.toNanos(10);

    private record Reading(long micros, long nanos) {}

    private volatile Reading best = new Reading(0, RecentChanges.LONG_AGO);
    private volatile boolean known;

    /**
     * Takes a reply's time, and the {@link System#nanoTime()} from before its script was sent and after it was read.
     */
    void heard(long micros, long sentNanos, long readNanos) {
        boolean steppedBack = micros + RESOLUTION_MICROS < micros(sentNanos);
        if (!known || steppedBack || micros > micros(readNanos)) {
            best = new Reading(micros, readNanos);
            known = true;
        }
    }

    /** Returns Redis's time at a {@link System#nanoTime()}. */
    long micros(long nanos) {
        Reading reading = best;
        long passed = nanos - reading.nanos;
        return reading.micros + passed / 1000 - Math.abs(passed) / NANOS_PER_MICROSECOND_OF_DRIFT;
    }

    boolean isRecent(long nanos) {
        return nanos - best.nanos < RECENT_NANOS;
    }
}
