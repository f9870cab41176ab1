package dev.weir.internal.config;

import java.time.Duration;
import org.springframework.boot.convert.DurationStyle;
import org.springframework.util.StringUtils;

/** Reads durations as Boot does, except that a unit is required: Boot would take {@code 60} as milliseconds. */
public final class Durations {

    public static final Duration LONGEST = Duration.ofDays(3650);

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
            duration = DurationStyle.detectAndParse(compact);
        } catch (IllegalArgumentException ex) {
            throw new IllegalArgumentException(
                    "'" + text + "' is not a duration. Write a whole number and a unit: 500ms, 30s, 10m, 2h or 7d", ex);
        }
        if (duration.isNegative() || duration.compareTo(LONGEST) > 0) {
            throw new IllegalArgumentException("'" + text + "' is out of range. Give a duration from 0 to 3650d");
        }
        return duration;
    }
}
