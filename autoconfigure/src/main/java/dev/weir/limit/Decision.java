package dev.weir.limit;

import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The answer to one call. Where several limits apply, the figures are those of the one that refused for longest, or
 * else of the rate with the fewest permits left. So with both a rate and {@code concurrent}, they describe the rate
 * unless {@code concurrent} refused the call. This interface is not for applications to implement.
 */
public interface Decision {

    /** Returns whether the call may go ahead. A refused call was charged nothing. */
    boolean allowed();

    /** Returns the name of the limit that the figures describe. */
    String name();

    /**
     * Returns the most permits that fit: a bucket's capacity, a window's count, the calls at once, or
     * {@code Long.MAX_VALUE}.
     */
    long limit();

    /** Returns the whole permits left after this call. */
    long remaining();

    /**
     * Returns how long until the same call can pass. It is rounded up to a millisecond, never too early, and ten years
     * at most. It is empty when the call was allowed, when its cost can never fit (as under {@code 0/s}), when too many
     * calls are in progress, and under {@link OnRedisFailure#DENY}.
     */
    Optional<Duration> retryAfter();

    /** Returns how long until the whole budget is back, if no more is taken. */
    Duration resetAfter();

    /** Returns whether Redis did not decide, because of an outage or an overload. See {@link OnRedisFailure}. */
    boolean degraded();

    /**
     * Returns the key as its expression or your code gave it, or null if there is none. It may be a caller's text, so
     * escape it before you log it. A secret key is not hashed here.
     */
    @Nullable
    Object key();

    /**
     * Returns the name of the configured tier that applied, or null for the base rate and for a {@link Limit} from
     * code.
     */
    @Nullable
    String tier();

    /**
     * Returns whether the limit {@link RateLimited#outbound() guards someone else's API}, so that a refusal is not the
     * caller's fault.
     */
    boolean outbound();

    /** Returns whether nothing bounds this key, as on an {@code unlimited} tier. The figures then mean nothing. */
    boolean unlimited();

    /** Returns whether the key is banned, or {@link RateLimiter#block blocked} by hand. */
    boolean blocked();

    /**
     * Returns whether a limit with {@code shadow: true} would have refused the call. Such a limit refuses nothing,
     * delays nothing and sends no headers. Its meters count what it would have refused.
     */
    boolean shadow();
}
