package dev.weir.limit;

/** How a limit counts. When in doubt, leave it unset. */
public enum Algorithm {

    /**
     * Allows a burst of up to the capacity, and refills steadily. It decides exactly as GCRA and redis-cell do. This
     * is the default for a period shorter than a day.
     */
    TOKEN_BUCKET,

    /**
     * A funnel that holds the capacity, drains steadily and refuses the overflow. A call that does not wait is admitted
     * as by a token bucket. With a {@code maxWait}, calls wait their turn and leave evenly spaced.
     */
    LEAKY_BUCKET,

    /** Counts exactly in any window of the period's length. It stores each call, so the count is at most 10,000. */
    SLIDING_LOG,

    /** Estimates a sliding window from this window's count and the last one's. Its memory is constant at any rate. */
    SLIDING_WINDOW,

    /**
     * Counts in aligned windows. Days, weeks (from Monday), months and years follow the calendar in the limit's zone. This is
     * the default for a period of a day or more.
     */
    FIXED_WINDOW
}
