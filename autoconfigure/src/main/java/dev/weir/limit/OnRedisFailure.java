package dev.weir.limit;

/** What a limit does while Redis cannot be reached. Such a decision is {@link Decision#degraded() degraded}. */
public enum OnRedisFailure {

    /**
     * The default. Each node enforces the full rate by itself, in memory, from what Redis last told it, or its
     * share of an {@link RateLimited#outbound() outbound} limit. If Redis still answers, but more calls wait for it than Weir queues, the excess is refused.
     */
    LOCAL,

    /** Every call is allowed. */
    ALLOW,

    /** Every call is refused: a limited method throws {@link RateLimiterUnavailableException}, which is a 503. */
    DENY
}
