package dev.weir.limit.internal.store.memory;

import dev.weir.limit.internal.rate.LimitSpec;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.nio.LongBuffer;

/**
 * One budget under one algorithm, at one moment. {@code common.lua} describes the same steps. Times are microseconds.
 * A meter is loaded as a copy of the stored one, so that to look at a budget with another rate changes nothing.
 */
abstract class Usage {

    /** Debt past this is forgiven. */
    static final long MAX_USED = 1_000_000_000_000L;

    /** A budget that lies further ahead of the clock than this was stored before the clock stepped back. */
    static final long CLOCK_SLACK = 1_000_000;

    final LimitSpec spec;
    final long now;

    /** Whether loading changed it in a way that must be stored, even if nothing is charged. */
    boolean changed;

    Usage(LimitSpec spec, long now) {
        this.spec = spec;
        this.now = now;
    }

    /** Returns the permits in use, rounded up. */
    abstract long used();

    /** Returns the time until a cost of at most the budget's size fits, or 0 if it fits now. */
    abstract long untilFits(long cost);

    /** Uses permits, whether they fit or not. */
    abstract void add(long cost);

    /** Returns the numbers that identify the charge just added. */
    abstract long[] receipt(long cost);

    /** Gives back what is still in use of that charge. */
    abstract void refund(long permits, LongBuffer receipt);

    /** Takes Redis's word for the permits in use. Where it is not known when they were taken, they count as recent. */
    abstract void learn(long used, long untilFull);

    /** Returns its size in memory, where a budget of a few numbers is 1. */
    int weight() {
        return 1;
    }

    /** Returns {@code a * b / divisor} for numbers that are not negative, exactly, and rounded as given. */
    static long scale(long a, long b, long divisor, RoundingMode rounding) {
        return BigDecimal.valueOf(a)
                .multiply(BigDecimal.valueOf(b))
                .divide(BigDecimal.valueOf(divisor), 0, rounding)
                .longValue();
    }
}
