package dev.weir.limit;

/**
 * How a limit counts. When in doubt, leave it unset. All but {@link #FIXED_WINDOW} count a month as 30 days, and a year
 * as 365.
 */
public enum Algorithm {

    /**
     * For most APIs. It allows a burst of up to the capacity, and then a steady rate. The bucket starts full and keeps
     * refilling, so {@code 100/1m} can allow about 200 calls in the first minute. It decides exactly as GCRA and
     * redis-cell do. This is the default for a period shorter than a day, and wherever a capacity is set.
     */
    TOKEN_BUCKET,

    /**
     * For evenly spaced calls. With a {@link RateLimited#maxWait() maxWait}, calls queue up to the capacity and leave
     * one by one. Without that, it acts as a token bucket.
     */
    LEAKY_BUCKET,

    /** For a strict "n in any window", as for logins. It stores each permit, so a window holds 10,000 at most. */
    SLIDING_LOG,

    /**
     * Nearly a sliding log, at any rate and in constant memory. It is an estimate, which assumes that the last window's
     * calls were evenly spread.
     */
    SLIDING_WINDOW,

    /**
     * For quotas that end at a known time. Twice the count can pass around the end of a window. Days, weeks (from
     * Monday), months and years follow the calendar in the limit's zone, and shorter windows align to the Unix epoch.
     * This is the default for a period of a day or more with no capacity.
     */
    FIXED_WINDOW
}
