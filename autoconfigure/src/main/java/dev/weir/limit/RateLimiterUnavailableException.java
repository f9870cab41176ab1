package dev.weir.limit;

/**
 * Redis could not be reached, and the limit's policy is {@link OnRedisFailure#DENY}. Over HTTP it becomes a 503, unless
 * the application has an {@code @ExceptionHandler} for this very type. It has no stack trace.
 */
public final class RateLimiterUnavailableException extends RuntimeException {

    private static final long serialVersionUID = 1L;

    private final transient Decision decision;

    /** Makes the exception for a degraded refusal. */
    public RateLimiterUnavailableException(Decision decision) {
        super("Rate limit '" + decision.name() + "' refuses all calls while Redis is unavailable", null, false, false);
        this.decision = decision;
    }

    /** Returns the refusal, which is {@link Decision#degraded() degraded}. */
    public Decision decision() {
        return decision;
    }
}
