package dev.weir.limit.internal.model;

import dev.weir.limit.Algorithm;
import dev.weir.limit.Limit;
import java.time.Duration;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** A valid {@link Limit}, with what the script needs worked out. */
public final class LimitSpec implements Limit {

    public static final int MAX_LOG_COUNT = 10_000;
    private static final long LONGEST_REFILL_MICROS = TimeUnit.DAYS.toMicros(3650);

    private final Rate rate;
    private final @Nullable Long givenCapacity;
    private final @Nullable Algorithm givenAlgorithm;
    private final @Nullable ZoneId givenZone;
    private final Algorithm algorithm;
    private final long periodMicros;
    private final String keySegment;

    LimitSpec(Rate rate, @Nullable Long capacity, @Nullable Algorithm algorithm, @Nullable ZoneId zone) {
        this.rate = rate;
        this.givenCapacity = capacity;
        this.givenAlgorithm = algorithm;
        this.givenZone = zone;
        this.periodMicros = rate.period().micros();
        boolean quota = capacity == null && periodMicros >= TimeUnit.DAYS.toMicros(1);
        this.algorithm = algorithm != null ? algorithm : quota ? Algorithm.FIXED_WINDOW : Algorithm.TOKEN_BUCKET;
        this.keySegment = switch (this.algorithm) {
            case TOKEN_BUCKET -> "tb";
            case LEAKY_BUCKET -> "lb";
            case SLIDING_LOG -> "sl:" + rate.period();
            case SLIDING_WINDOW -> "sw:" + rate.period();
            case FIXED_WINDOW -> "fw:" + rate.period();
        };
        if (!isUnlimited()) {
            validate();
        }
    }

    public static LimitSpec parse(String rate) {
        return new LimitSpec(Rate.parse(rate), null, null, null);
    }

    public static LimitSpec of(long count, Duration period) {
        if (!period.truncatedTo(ChronoUnit.MILLIS).equals(period)) {
            throw new IllegalArgumentException("the period must be whole milliseconds");
        }
        RatePeriod exact = RatePeriod.of(TimeUnit.MILLISECONDS.convert(period), ChronoUnit.MILLIS);
        return new LimitSpec(Rate.of(count, exact), null, null, null);
    }

    public static LimitSpec from(Limit limit) {
        if (limit instanceof LimitSpec spec) {
            return spec;
        }
        throw new IllegalArgumentException("A Limit must come from Limit.of");
    }

    private void validate() {
        if (givenCapacity != null && !isBucket()) {
            throw new IllegalArgumentException("capacity is the size of a bucket, and " + algorithm
                    + " has none. Remove the capacity, or use TOKEN_BUCKET");
        }
        if (size() < 1 || size() > Rate.MAX_COUNT) {
            throw new IllegalArgumentException("capacity must be from 1 to 1000000000, but is " + size());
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

    @Override
    public LimitSpec withCapacity(long capacity) {
        return new LimitSpec(rate, capacity, givenAlgorithm, givenZone);
    }

    @Override
    public LimitSpec withAlgorithm(Algorithm algorithm) {
        return new LimitSpec(rate, givenCapacity, algorithm, givenZone);
    }

    @Override
    public LimitSpec withZone(ZoneId zone) {
        return new LimitSpec(rate, givenCapacity, givenAlgorithm, zone);
    }

    /** Returns this as a tier of {@code base}: with its algorithm and zone, unless this names its own. */
    LimitSpec asTierOf(LimitSpec base) {
        Algorithm inherited = givenAlgorithm != null ? givenAlgorithm : base.givenAlgorithm;
        ZoneId zone = givenZone != null ? givenZone : base.givenZone;
        return inherited == givenAlgorithm && Objects.equals(zone, givenZone)
                ? this
                : new LimitSpec(rate, givenCapacity, inherited, zone);
    }

    public Rate rate() {
        return rate;
    }

    public Algorithm algorithm() {
        return algorithm;
    }

    public ZoneId zone() {
        return givenZone != null ? givenZone : ZoneOffset.UTC;
    }

    public boolean isUnlimited() {
        return rate.count() == Long.MAX_VALUE;
    }

    public boolean isBucket() {
        return algorithm == Algorithm.TOKEN_BUCKET || algorithm == Algorithm.LEAKY_BUCKET;
    }

    public boolean followsCalendar() {
        return algorithm == Algorithm.FIXED_WINDOW && rate.period().isCalendar();
    }

    /** Returns the most permits that fit. */
    public long size() {
        return givenCapacity != null ? givenCapacity : rate.burst();
    }

    /** Returns the permits of each period. */
    public long count() {
        return rate.count();
    }

    public long periodMicros() {
        return periodMicros;
    }

    /** Returns the time in which this many permits come back at a steady rate, rounded up. */
    public long microsFor(double permits) {
        return (long) Math.min(Math.ceil(permits * periodMicros / rate.count()), 2.0 * LONGEST_REFILL_MICROS);
    }

    /** Returns the part of a Redis key that keeps other algorithms and window lengths apart. */
    public String keySegment() {
        return keySegment;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return this == other
                || (other instanceof LimitSpec that
                        && rate.equals(that.rate)
                        && size() == that.size()
                        && algorithm == that.algorithm
                        && zone().equals(that.zone()));
    }

    @Override
    public int hashCode() {
        return Objects.hash(rate, size(), algorithm, zone());
    }

    @Override
    public String toString() {
        if (isUnlimited()) {
            return rate.toString();
        }
        return rate + " " + algorithm + (isBucket() ? " of " + size() : followsCalendar() ? " in " + zone() : "");
    }
}
