package dev.weir.limit.internal.rate;

import dev.weir.internal.config.Durations;
import dev.weir.internal.config.Names;
import dev.weir.limit.Algorithm;
import java.time.Duration;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The rule of one budget: a rate, or a bound on the calls in progress. The {@code given} parts are as the user wrote
 * them, and null where that was left open. A tier or an override inherits those.
 *
 * @param rate for a concurrency bound, its count in one lease
 * @param algorithm null for a concurrency bound
 * @param periodMicros the rate's period, with any {@link Headroom}
 * @param periodInKey whether a bucket's Redis key has its period, to keep it apart from another bucket's
 * @param isSliced whether it is the log of an outbound limit, whose entries each cover a slice of time
 * @param keySegment the part of a Redis key that keeps algorithms and window lengths apart
 */
public record LimitSpec(
        Rate rate,
        @Nullable Long givenCapacity,
        @Nullable Algorithm givenAlgorithm,
        @Nullable ZoneId givenZone,
        @Nullable Algorithm algorithm,
        long periodMicros,
        boolean periodInKey,
        boolean isSliced,
        String keySegment) {

    public static final int MAX_LOG_COUNT = 10_000;
    public static final int MAX_CONCURRENT = 10_000;

    /** How long a call's permit counts unless its node renews it. */
    private static final RatePeriod LEASE = RatePeriod.of(10, ChronoUnit.SECONDS);

    /** Redis stores a bucket's count in four bytes, so a larger one is counted in thousands. */
    private static final long LARGEST_EXACT_BUCKET_COUNT = 4_000_000_000L;

    private static final long LONGEST_REFILL_MICROS = TimeUnit.MICROSECONDS.convert(Durations.LONGEST);

    public static final LimitSpec UNLIMITED = parse("unlimited");

    /**
     * Returns a rate's budget. Unless it names an algorithm, a quota counts in a fixed window and any other in a
     * bucket.
     */
    public static LimitSpec of(
            Rate rate, @Nullable Long capacity, @Nullable Algorithm algorithm, @Nullable ZoneId zone) {
        return of(rate, capacity, algorithm, zone, false, null);
    }

    /** {@code inherited} is the algorithm of the rate that an override replaces. */
    private static LimitSpec of(
            Rate rate,
            @Nullable Long capacity,
            @Nullable Algorithm given,
            @Nullable ZoneId zone,
            boolean periodInKey,
            @Nullable Algorithm inherited) {
        RatePeriod period = rate.period();
        Algorithm byPeriod = capacity == null && period.isQuota() ? Algorithm.FIXED_WINDOW : Algorithm.TOKEN_BUCKET;
        Algorithm algorithm = given != null ? given : Objects.requireNonNullElse(inherited, byPeriod);
        String segment = switch (algorithm) {
            case TOKEN_BUCKET -> periodInKey ? "tb:" + period : "tb";
            case LEAKY_BUCKET -> periodInKey ? "lb:" + period : "lb";
            case SLIDING_LOG -> "sl:" + period;
            case SLIDING_WINDOW -> "sw:" + period;
            case FIXED_WINDOW -> "fw:" + period;
        };
        LimitSpec spec =
                new LimitSpec(rate, capacity, given, zone, algorithm, period.micros(), periodInKey, false, segment);
        if (spec.isMetered()) {
            spec.validate();
        }
        return spec;
    }

    public static LimitSpec parse(String rate) {
        return of(Rate.parse(rate), null, null, null);
    }

    public static LimitSpec of(long count, Duration period) {
        if (!period.truncatedTo(ChronoUnit.MILLIS).equals(period)) {
            throw new IllegalArgumentException("the period must be whole milliseconds");
        }
        RatePeriod exact = RatePeriod.of(TimeUnit.MILLISECONDS.convert(period), ChronoUnit.MILLIS);
        return of(Rate.of(count, exact), null, null, null);
    }

    /** Returns a bound on the calls in progress. {@code Long.MAX_VALUE} is none. */
    public static LimitSpec concurrent(long calls) {
        if (calls != Long.MAX_VALUE && (calls < 0 || calls > MAX_CONCURRENT)) {
            throw new IllegalArgumentException("concurrent must be from 0 to " + MAX_CONCURRENT + ", but is " + calls);
        }
        return new LimitSpec(new Rate(calls, LEASE, calls), null, null, null, null, LEASE.micros(), false, false, "cc");
    }

    public static LimitSpec parseConcurrent(String text) {
        if (text.strip().equalsIgnoreCase("unlimited")) {
            return concurrent(Long.MAX_VALUE);
        }
        if (!text.strip().matches("-?\\d{1,18}")) {
            throw new IllegalArgumentException(
                    "concurrent must be a whole number or 'unlimited', but is '" + Names.printable(text) + "'");
        }
        return concurrent(Long.parseLong(text.strip()));
    }

    private void validate() {
        if (givenCapacity != null && !isBucket()) {
            throw new IllegalArgumentException("capacity is the size of a bucket, and " + algorithm
                    + " has none. Remove the capacity, or use TOKEN_BUCKET");
        }
        if (size() < 1 || size() > Rate.MAX_COUNT) {
            throw new IllegalArgumentException("capacity must be from 1 to " + Rate.MAX_COUNT + ", but is " + size());
        }
        if (microsFor((double) size()) > LONGEST_REFILL_MICROS) {
            throw new IllegalArgumentException(
                    "a capacity of " + size() + " takes over ten years to refill at " + rate + ". Lower it");
        }
        if (!isBucket() && rate.burst() != rate.count()) {
            throw new IllegalArgumentException(algorithm + " counts whole permits. Write the rate as " + rate);
        }
        if (algorithm == Algorithm.SLIDING_LOG && size() > MAX_LOG_COUNT) {
            throw new IllegalArgumentException(
                    "SLIDING_LOG holds at most 10000 permits a window. Use SLIDING_WINDOW for " + rate);
        }
    }

    public LimitSpec withCapacity(long capacity) {
        return of(rate, capacity, givenAlgorithm, givenZone);
    }

    LimitSpec withAlgorithm(Algorithm algorithm) {
        return of(rate, givenCapacity, algorithm, givenZone);
    }

    LimitSpec withZone(ZoneId zone) {
        return of(rate, givenCapacity, givenAlgorithm, zone);
    }

    /** Returns this with its period in its Redis key, for a bucket that would otherwise share a key with another. */
    LimitSpec withPeriodInKey() {
        return of(rate, givenCapacity, givenAlgorithm, givenZone, true, algorithm);
    }

    /** Returns this with each period taking longer, under the same Redis key. */
    LimitSpec slowedTo(long micros) {
        return new LimitSpec(
                rate, givenCapacity, givenAlgorithm, givenZone, algorithm, micros, periodInKey, false, keySegment);
    }

    /** Returns the sliced log that allows this count in any window of so many microseconds. */
    LimitSpec asLogOver(long micros) {
        Rate whole = Rate.of(rate.count(), rate.period());
        return new LimitSpec(
                whole, null, null, null, Algorithm.SLIDING_LOG, micros, false, true, "ol:" + rate.period());
    }

    /** Returns this as a tier of {@code base}: with its algorithm and zone, unless this names its own. */
    LimitSpec asTierOf(LimitSpec base) {
        return inheriting(base.givenAlgorithm, base.givenZone, false, null);
    }

    /** Returns this as an override. By default it keeps the replaced rate's algorithm, and so what was used. */
    LimitSpec inPlaceOf(LimitSpec replaced) {
        return inheriting(
                replaced.givenAlgorithm,
                replaced.givenZone,
                replaced.periodInKey,
                replaced.isMetered() ? replaced.algorithm : null);
    }

    private LimitSpec inheriting(
            @Nullable Algorithm otherGiven,
            @Nullable ZoneId otherZone,
            boolean withPeriod,
            @Nullable Algorithm counting) {
        Algorithm given = givenAlgorithm != null ? givenAlgorithm : otherGiven;
        ZoneId zone = givenZone != null ? givenZone : otherZone;
        return given == givenAlgorithm
                        && Objects.equals(zone, givenZone)
                        && withPeriod == periodInKey
                        && counting == null
                ? this
                : of(rate, givenCapacity, given, zone, withPeriod, counting);
    }

    public ZoneId zone() {
        return givenZone != null ? givenZone : ZoneOffset.UTC;
    }

    public boolean isUnlimited() {
        return rate.count() == Long.MAX_VALUE;
    }

    /** Returns whether it refuses every call, as {@code 0/s} does. */
    public boolean isShut() {
        return rate.count() == 0;
    }

    public boolean isConcurrent() {
        return algorithm == null;
    }

    /** Returns whether calls use up permits that come back with time. */
    public boolean isMetered() {
        return !isConcurrent() && !isUnlimited() && !isShut();
    }

    boolean isQuota() {
        return rate.period().isQuota();
    }

    /** Returns whether it stores each permit. */
    public boolean isExactLog() {
        return algorithm == Algorithm.SLIDING_LOG && !isSliced;
    }

    public boolean isBucket() {
        return algorithm == Algorithm.TOKEN_BUCKET || algorithm == Algorithm.LEAKY_BUCKET;
    }

    public boolean followsCalendar() {
        return algorithm == Algorithm.FIXED_WINDOW && rate.period().isCalendar();
    }

    /** Returns the most permits that fit. */
    public long size() {
        return givenCapacity != null && isMetered() ? givenCapacity : rate.burst();
    }

    /** Returns the permits of each period, rounded down to a whole {@link #countUnit}. */
    public long count() {
        return rate.count() - rate.count() % countUnit();
    }

    /** Returns a number that divides both the count and the period's microseconds, to make them fit in Redis. */
    public long countUnit() {
        return rate.count() > LARGEST_EXACT_BUCKET_COUNT && isBucket() && isMetered() ? 1000 : 1;
    }

    /** Returns the time in which this many permits come back at a steady rate, rounded up. */
    public long microsFor(double permits) {
        return (long) Math.min(Math.ceil(permits * periodMicros / rate.count()), 2.0 * LONGEST_REFILL_MICROS);
    }

    /** Two are equal if they count alike, whichever parts were given and whichever are defaults. */
    @Override
    public boolean equals(@Nullable Object other) {
        return this == other
                || (other instanceof LimitSpec that
                        && rate.equals(that.rate)
                        && size() == that.size()
                        && algorithm == that.algorithm
                        && isSliced == that.isSliced
                        && periodMicros == that.periodMicros
                        && zone().equals(that.zone()));
    }

    @Override
    public int hashCode() {
        return Objects.hash(rate, size(), algorithm, zone());
    }

    @Override
    public String toString() {
        if (isConcurrent()) {
            return (isUnlimited() ? "unlimited" : size()) + " at once";
        }
        if (!isMetered()) {
            return rate.toString();
        }
        return rate + " " + algorithm + (isBucket() ? " of " + size() : followsCalendar() ? " in " + zone() : "");
    }
}
