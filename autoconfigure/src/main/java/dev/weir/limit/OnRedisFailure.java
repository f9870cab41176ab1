package dev.weir.limit;

/** What a limit does while Redis cannot be reached. Such a decision is {@link Decision#degraded() degraded}. */
public enum OnRedisFailure {

    /** Each node enforces the full rate by itself, in memory, from what Redis last told it. Past the bound of the queue for Redis, it refuses. This is the default. */
    LOCAL,

    /** Every call is allowed. */
    ALLOW,

    /** Every call is refused: a limited method throws {@link RateLimiterUnavailableException}, which is a 503. */
    DENY
}
