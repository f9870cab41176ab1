package dev.weir.limit;

import dev.weir.limit.internal.rate.LimitSpec;
import dev.weir.limit.internal.rate.LimitTerms;
import java.time.Duration;
import java.time.ZoneId;

/**
 * A rate and the way it is counted, a bound on the calls in progress, or both. It is immutable and cheap, so it can be
 * built for each request, from a plan in a database for example. Give it to {@link RateLimiters#of} or
 * {@link RateLimiter#override}, or return it from a {@link RateLimited#tier() tier} expression. This interface is not
 * for applications to implement.
 *
 * <pre>{@code
 * Limit.of("30/60s").withCapacity(15)
 * Limit.of("10000/month").withZone(ZoneId.of("Europe/Berlin"))
 * Limit.of("100/1m").withConcurrent(3)
 * }</pre>
 */
public interface Limit {

    /**
     * Returns a limit from text: {@code 100/1m}, {@code 100/m}, {@code 5/10s}, {@code 0.5/s}, {@code 100 per minute},
     * {@code 1000/day}, {@code 10000/month} or {@code unlimited}. The count is at most 10^12, and the period is from a
     * millisecond to a year. {@code 0/s} refuses every call. A lone {@code M} is refused, as it could be a minute or a
     * month.
     *
     * @throws IllegalArgumentException if the text is not a rate
     */
    static Limit of(String rate) {
        return new LimitTerms(LimitSpec.parse(rate), null);
    }

    /**
     * Returns a limit of {@code count} permits in each {@code period}.
     *
     * @throws IllegalArgumentException if either is out of range, or the period is not whole milliseconds
     */
    static Limit of(long count, Duration period) {
        return new LimitTerms(LimitSpec.of(count, period), null);
    }

    /**
     * Returns a bound on the calls in progress for a key, with no rate. As a tier or an override, it leaves the rate as
     * it is.
     *
     * @throws IllegalArgumentException if it is not from 0 to 10,000
     */
    static Limit concurrent(int calls) {
        return new LimitTerms(null, LimitSpec.concurrent(calls));
    }

    /**
     * Returns this limit with a bound on the calls in progress for a key.
     *
     * @throws IllegalArgumentException if it is not from 0 to 10,000
     */
    Limit withConcurrent(int calls);

    /**
     * Returns this limit with another bucket size, which is the largest burst. The default is the rate's count. Past a
     * count of 4 billion, a bucket refills at that count rounded down to thousands.
     *
     * @throws IllegalArgumentException if it is not from 1 to 10^12, it takes over ten years to refill, or the
     *     algorithm is not a bucket
     */
    Limit withCapacity(long capacity);

    /**
     * Returns this limit with another algorithm.
     *
     * @throws IllegalArgumentException if the algorithm cannot count this rate or capacity
     */
    Limit withAlgorithm(Algorithm algorithm);

    /**
     * Returns this limit with the zone whose days, weeks, months and years a fixed window follows. The default is UTC.
     */
    Limit withZone(ZoneId zone);
}
