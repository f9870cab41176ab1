package dev.weir.limit.internal.model;

import java.time.Clock;
import java.time.Instant;
import java.time.temporal.ChronoField;
import org.jspecify.annotations.Nullable;

/**
 * The time for limits, in microseconds.
 *
 * @param test the {@code weirClock} bean, which replaces both Redis's clock and this node's
 */
public record LimitClock(@Nullable Clock test) {

    private static final long REDIS_CLOCK = -1;

    /** Returns a time that only this node can compare with another. */
    public long local() {
        return test != null ? micros(test.instant()) : System.nanoTime() / 1000;
    }

    /** Returns the argument for the {@code clock} function in {@code clock.lua}. */
    public long forScript() {
        return test != null ? micros(test.instant()) : REDIS_CLOCK;
    }

    /** Returns the time since the epoch, to which windows are aligned. */
    public long micros() {
        return micros(instant());
    }

    public Instant instant() {
        return test != null ? test.instant() : Instant.now();
    }

    private static long micros(Instant time) {
        return time.getEpochSecond() * 1_000_000 + time.getLong(ChronoField.MICRO_OF_SECOND);
    }
}
