package dev.weir.limit.internal.rate;

import dev.weir.internal.config.Durations;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.time.temporal.ChronoUnit;
import java.util.concurrent.TimeUnit;

/**
 * A rate's period, in the largest unit that measures it exactly, so that {@code 60s} equals {@code 1m}.
 *
 * @param unit from milliseconds to years
 */
public record RatePeriod(long amount, ChronoUnit unit) {

    private static final Duration LONGEST = Duration.ofDays(366);
    private static final LocalDate FIRST_MONDAY = LocalDate.of(1970, 1, 5);
    private static final ChronoUnit[] EXACT_UNITS = {
        ChronoUnit.WEEKS, ChronoUnit.DAYS, ChronoUnit.HOURS, ChronoUnit.MINUTES, ChronoUnit.SECONDS
    };

    static RatePeriod of(long amount, ChronoUnit unit) {
        if (amount < 1 || amount > LONGEST.dividedBy(unit.getDuration())) {
            throw new IllegalArgumentException("the period must be from 1ms to a year");
        }
        if (unit == ChronoUnit.MONTHS || unit == ChronoUnit.YEARS) {
            return new RatePeriod(amount, unit);
        }
        long millis = amount * unit.getDuration().toMillis();
        for (ChronoUnit larger : EXACT_UNITS) {
            if (millis % larger.getDuration().toMillis() == 0) {
                return new RatePeriod(millis / larger.getDuration().toMillis(), larger);
            }
        }
        return new RatePeriod(millis, ChronoUnit.MILLIS);
    }

    long micros() {
        return amount * TimeUnit.MICROSECONDS.convert(Durations.length(unit));
    }

    /** Returns whether it is a day or more. */
    boolean isQuota() {
        return micros() >= TimeUnit.DAYS.toMicros(1);
    }

    boolean isCalendar() {
        return unit.isDateBased();
    }

    /** Returns the four boundaries of the calendar window that holds an instant and of its two neighbours. */
    public long[] boundariesMicros(Instant now, ZoneId zone) {
        LocalDate origin = unit == ChronoUnit.WEEKS ? FIRST_MONDAY : LocalDate.EPOCH;
        long window = Math.floorDiv(unit.between(origin, LocalDate.ofInstant(now, zone)), amount);
        long[] boundaries = new long[4];
        for (int i = 0; i < boundaries.length; i++) {
            LocalDate day = origin.plus((window + i - 1) * amount, unit);
            boundaries[i] = TimeUnit.SECONDS.toMicros(day.atStartOfDay(zone).toEpochSecond());
        }
        return boundaries;
    }

    /**
     * Returns the form that is part of a Redis key: {@code 90s}, {@code 1m}, {@code 1d}, {@code 1w}, {@code 1mo},
     * {@code 1y}.
     */
    @Override
    public String toString() {
        return amount
                + switch (unit) {
                    case YEARS -> "y";
                    case MONTHS -> "mo";
                    case WEEKS -> "w";
                    case DAYS -> "d";
                    case HOURS -> "h";
                    case MINUTES -> "m";
                    case SECONDS -> "s";
                    default -> "ms";
                };
    }
}
