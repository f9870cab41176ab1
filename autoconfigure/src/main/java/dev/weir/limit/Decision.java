package dev.weir.limit;

import java.time.Duration;
import java.util.Optional;

/**
 * The answer to one call. Where several limits apply, the figures are those of the one that refused for longest, or
 * else of the one with the fewest permits left. This interface is not for applications to implement.
 */
public interface Decision {

    /** Returns whether the call may go ahead. A refused call was charged nothing. */
    boolean allowed();

    /** Returns the name of the limit that the figures describe. */
    String name();

    /** Returns the most permits that fit: a bucket's capacity, a window's count, or {@code Long.MAX_VALUE}. */
    long limit();

    /** Returns the whole permits left after this call. */
    long remaining();

    /**
     * Returns how long until the same call can pass, rounded up to a millisecond and never early. It is empty when
     * the call was allowed, when its cost can never fit, and under {@link OnRedisFailure#DENY}.
     */
    Optional<Duration> retryAfter();

    /** Returns how long until the whole budget is back, if no more is taken. */
    Duration resetAfter();

    /** Returns whether Redis could not be reached, so that {@link OnRedisFailure} decided. */
    boolean degraded();
}
