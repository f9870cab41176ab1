package dev.weir.internal.config;

import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.convert.DurationStyle;
import org.springframework.util.StringUtils;

/**
 * Reads durations as Boot does, and also as {@code 10 minutes} or {@code 1h30m}. A unit is required, where Boot would
 * take {@code 60} as milliseconds.
 */
public final class Durations {

    public static final Duration LONGEST = Duration.ofDays(3650);

    /** Stands for the word {@code never}. It is longer than any other duration. */
    public static final Duration NEVER = Duration.ofDays(36_500);

    /** Marks a setting that also takes the word {@code never}. */
    @Retention(RetentionPolicy.RUNTIME)
    public @interface MayBeNever {}

    private static final Pattern PART = Pattern.compile("(\\d{1,10})([a-z]+)");
    private static final Pattern PARTS = Pattern.compile("(" + PART + "){1,8}");

    private Durations() {}

    /**
     * Returns a duration between zero and ten years.
     *
     * @throws IllegalArgumentException with a message that gives the fix
     */
    public static Duration parse(String text) {
        String compact = StringUtils.trimAllWhitespace(text);
        if (compact.matches("[+-]?0*[1-9]\\d*")) {
            throw new IllegalArgumentException(
                    "'%1$s' has no unit. Write %1$sms, %1$ss, %1$sm, %1$sh or %1$sd".formatted(compact));
        }
        Duration duration;
        try {
            duration = ofParts(compact.toLowerCase(Locale.ROOT)).orElseGet(() -> DurationStyle.detectAndParse(compact));
        } catch (IllegalArgumentException ex) {
            throw new IllegalArgumentException(
                    "'" + Names.printable(text)
                            + "' is not a duration. Write a whole number and a unit: 500ms, 30s, 10m, 2h or 7d",
                    ex);
        }
        if (duration.isNegative() || duration.compareTo(LONGEST) > 0) {
            throw new IllegalArgumentException("'" + text + "' is out of range. Give a duration from 0 to 3650d");
        }
        return duration;
    }

    /** Returns the unit that a word in lower case names, or null. */
    public static @Nullable ChronoUnit unit(String word) {
        return switch (word) {
            case "ms", "milli", "millis", "millisecond", "milliseconds" -> ChronoUnit.MILLIS;
            case "s", "sec", "secs", "second", "seconds" -> ChronoUnit.SECONDS;
            case "m", "min", "mins", "minute", "minutes" -> ChronoUnit.MINUTES;
            case "h", "hr", "hrs", "hour", "hours" -> ChronoUnit.HOURS;
            case "d", "day", "days" -> ChronoUnit.DAYS;
            case "w", "week", "weeks" -> ChronoUnit.WEEKS;
            case "mo", "month", "months" -> ChronoUnit.MONTHS;
            case "y", "yr", "yrs", "year", "years" -> ChronoUnit.YEARS;
            default -> null;
        };
    }

    /** Returns a unit's length, with a month as 30 days and a year as 365. */
    public static Duration length(ChronoUnit unit) {
        return switch (unit) {
            case MONTHS -> Duration.ofDays(30);
            case YEARS -> Duration.ofDays(365);
            default -> unit.getDuration();
        };
    }

    private static Optional<Duration> ofParts(String text) {
        if (!PARTS.matcher(text).matches()) {
            return Optional.empty();
        }
        Duration sum = Duration.ZERO;
        for (Matcher part = PART.matcher(text); part.find(); ) {
            ChronoUnit unit = unit(part.group(2));
            if (unit == null) {
                return Optional.empty();
            }
            sum = sum.plus(length(unit).multipliedBy(Long.parseLong(part.group(1))));
        }
        return Optional.of(sum);
    }

    /** Writes a duration as people type it, such as {@code 1h30m}. */
    public static String format(Duration duration) {
        String text = duration.toDays() + "d" + duration.toHoursPart() + "h" + duration.toMinutesPart() + "m"
                + duration.toSecondsPart() + "s" + duration.toMillisPart() + "ms";
        return duration.toMillis() == 0 ? "0s" : text.replaceAll("(?<!\\d)0[a-z]+", "");
    }

    /** Rounds up to a millisecond, so that a wait is never too short. */
    public static Duration ofMicrosRoundedUp(long micros) {
        return Duration.ofMillis((micros + 999) / 1000);
    }
}
