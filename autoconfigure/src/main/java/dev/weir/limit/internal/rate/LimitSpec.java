package dev.weir.limit.internal.rate;

import dev.weir.internal.config.Durations;
import dev.weir.internal.config.Names;
import dev.weir.limit.Algorithm;
import java.time.Duration;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** One budget's rule, with what the script needs worked out: a rate, or a bound on the calls in progress. */
public final class LimitSpec {

    public static final int MAX_LOG_COUNT = 10_000;
    public static final int MAX_CONCURRENT = 10_000;

    /** How long a call's permit counts unless its node renews it. */
    private static final RatePeriod LEASE = RatePeriod.of(10, ChronoUnit.SECONDS);

    /** A call reaches a vendor a little after it was counted, and not always equally late. */
    private static final long MOST_HEADROOM_MICROS = 1_000_000;

    /** Redis stores a bucket's count in four bytes, so a larger one is counted in thousands. */
    private static final long LARGEST_EXACT_BUCKET_COUNT = 4_000_000_000L;

    private static final long LONGEST_REFILL_MICROS = TimeUnit.MICROSECONDS.convert(Durations.LONGEST);

    public static final LimitSpec UNLIMITED = parse("unlimited");

    private final Rate rate;
    private final @Nullable Long givenCapacity;
    private final @Nullable Algorithm givenAlgorithm;
    private final @Nullable ZoneId givenZone;
    private final boolean periodInKey;
    private final @Nullable Algorithm algorithm;
    private final long periodMicros;
    private final String keySegment;
    private final boolean sliced;

    public LimitSpec(Rate rate, @Nullable Long capacity, @Nullable Algorithm algorithm, @Nullable ZoneId zone) {
        this(rate, capacity, algorithm, zone, false, null);
    }

    /** {@code inherited} is the algorithm of the rate that an override replaces. */
    private LimitSpec(
            Rate rate,
            @Nullable Long capacity,
            @Nullable Algorithm algorithm,
            @Nullable ZoneId zone,
            boolean periodInKey,
            @Nullable Algorithm inherited) {
        this.sliced = false;
        this.rate = rate;
        this.givenCapacity = capacity;
        this.givenAlgorithm = algorithm;
        this.givenZone = zone;
        this.periodInKey = periodInKey;
        this.periodMicros = rate.period().micros();
        Algorithm byPeriod = capacity == null && isQuota() ? Algorithm.FIXED_WINDOW : Algorithm.TOKEN_BUCKET;
        Algorithm counting = algorithm != null ? algorithm : Objects.requireNonNullElse(inherited, byPeriod);
        this.algorithm = counting;
        this.keySegment = switch (counting) {
            case TOKEN_BUCKET -> periodInKey ? "tb:" + rate.period() : "tb";
            case LEAKY_BUCKET -> periodInKey ? "lb:" + rate.period() : "lb";
            case SLIDING_LOG -> "sl:" + rate.period();
            case SLIDING_WINDOW -> "sw:" + rate.period();
            case FIXED_WINDOW -> "fw:" + rate.period();
        };
        if (!isUnlimited() && !isShut()) {
            validate();
        }
    }

    /** Makes a sliced log, or else a concurrency bound. */
    private LimitSpec(long count, RatePeriod period, long periodMicros, boolean sliced) {
        this.rate = new Rate(count, period, count);
        this.givenCapacity = null;
        this.givenAlgorithm = null;
        this.givenZone = null;
        this.periodInKey = false;
        this.algorithm = sliced ? Algorithm.SLIDING_LOG : null;
        this.periodMicros = periodMicros;
        this.keySegment = sliced ? "ol:" + period : "cc";
        this.sliced = sliced;
    }

    /** Makes a copy that takes longer over each period. */
    private LimitSpec(LimitSpec spec, long periodMicros) {
        this.rate = spec.rate;
        this.givenCapacity = spec.givenCapacity;
        this.givenAlgorithm = spec.givenAlgorithm;
        this.givenZone = spec.givenZone;
        this.periodInKey = spec.periodInKey;
        this.algorithm = spec.algorithm;
        this.periodMicros = periodMicros;
        this.keySegment = spec.keySegment;
        this.sliced = false;
    }

    /**
     * Returns an outbound limit's budgets, with headroom: a fifth of the period, or a second if that is less. Beside each
     * rate that has no algorithm or capacity of its own is a log, which allows no more than the count in the period and its
     * headroom. A bucket that spaces calls evenly spaces them over that time.
     */
    public static List<LimitSpec> neverExceeded(List<LimitSpec> specs) {
        List<LimitSpec> all = new ArrayList<>(specs);
        for (int i = 0; i < specs.size(); i++) {
            LimitSpec spec = specs.get(i);
            if (!spec.isMetered()) {
                continue;
            }
            long headroom = Math.min(spec.periodMicros / 5, MOST_HEADROOM_MICROS);
            if (spec.givenAlgorithm == null && spec.givenCapacity == null) {
                all.add(new LimitSpec(spec.rate.count(), spec.rate.period(), spec.periodMicros + headroom, true));
            } else if (spec.algorithm == Algorithm.LEAKY_BUCKET || (spec.isBucket() && spec.size() == 1)) {
                all.set(i, new LimitSpec(spec, spec.periodMicros + headroom - headroom % spec.countUnit()));
            }
        }
        return all;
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

    /** Returns a bound on the calls in progress. {@code Long.MAX_VALUE} is none. */
    public static LimitSpec concurrent(long calls) {
        if (calls != Long.MAX_VALUE && (calls < 0 || calls > MAX_CONCURRENT)) {
            throw new IllegalArgumentException("concurrent must be from 0 to " + MAX_CONCURRENT + ", but is " + calls);
        }
        return new LimitSpec(calls, LEASE, LEASE.micros(), false);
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
        return new LimitSpec(rate, capacity, givenAlgorithm, givenZone);
    }

    LimitSpec withAlgorithm(Algorithm algorithm) {
        return new LimitSpec(rate, givenCapacity, algorithm, givenZone);
    }

    LimitSpec withZone(ZoneId zone) {
        return new LimitSpec(rate, givenCapacity, givenAlgorithm, zone);
    }

    /** Returns this with its period in its Redis key, for a bucket that would otherwise share a key with another. */
    public LimitSpec withPeriodInKey() {
        return new LimitSpec(rate, givenCapacity, givenAlgorithm, givenZone, true, algorithm);
    }

    /** Returns this as a tier of {@code base}: with its algorithm and zone, unless this names its own. */
    LimitSpec asTierOf(LimitSpec base) {
        return inheriting(base.givenAlgorithm, base.givenZone, false, null);
    }

    /** Returns this as an override of a rate. It counts as that does, unless it says otherwise, so what was used is kept. */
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
                : new LimitSpec(rate, givenCapacity, given, zone, withPeriod, counting);
    }

    /** Returns the rate. That of a concurrency bound is its count in one lease. */
    public Rate rate() {
        return rate;
    }

    /** Returns null for a concurrency bound. */
    public @Nullable Algorithm algorithm() {
        return algorithm;
    }

    public ZoneId zone() {
        return givenZone != null ? givenZone : ZoneOffset.UTC;
    }

    public @Nullable Long givenCapacity() {
        return givenCapacity;
    }

    public @Nullable Algorithm givenAlgorithm() {
        return givenAlgorithm;
    }

    public @Nullable ZoneId givenZone() {
        return givenZone;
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

    /** Returns whether its period is a day or more. */
    boolean isQuota() {
        return periodMicros >= TimeUnit.DAYS.toMicros(1);
    }

    /** Returns whether it is the log of an outbound limit, whose entries each cover a slice of time. */
    public boolean isSliced() {
        return sliced;
    }

    /** Returns whether it stores each permit. */
    public boolean isExactLog() {
        return algorithm == Algorithm.SLIDING_LOG && !sliced;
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
                        && sliced == that.sliced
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
