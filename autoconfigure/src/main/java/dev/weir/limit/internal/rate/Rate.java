package dev.weir.limit.internal.rate;

import dev.weir.internal.config.Durations;
import dev.weir.internal.config.Names;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;
import java.time.temporal.ChronoUnit;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Whole permits per period. A fraction lengthens the period: {@code 2.5/s} is 5 in 2 seconds.
 *
 * @param burst the count as written, rounded up
 */
public record Rate(long count, RatePeriod period, long burst) {

    static final long MAX_COUNT = 1_000_000_000_000L;
    static final Rate UNLIMITED = new Rate(Long.MAX_VALUE, RatePeriod.of(1, ChronoUnit.SECONDS), Long.MAX_VALUE);

    private static final Pattern FORM = Pattern.compile(
            "\\h*(\\d[\\d_]{0,19}(?:\\.\\d{1,6})?)\\h*(?:/|per)\\h*(\\d{0,12})\\h*([a-z]+)\\h*",
            Pattern.CASE_INSENSITIVE);

    static Rate of(long count, RatePeriod period) {
        if (count < 0 || count > MAX_COUNT) {
            throw new IllegalArgumentException("the count must be from 0 to " + MAX_COUNT);
        }
        return new Rate(count, period, count);
    }

    public static Rate parse(String text) {
        if (text.strip().equalsIgnoreCase("unlimited")) {
            return UNLIMITED;
        }
        try {
            Matcher parts = FORM.matcher(text.strip());
            if (!parts.matches()) {
                throw new IllegalArgumentException(
                        "write a count and a period, such as 100/1m, 5/10s, 0.5/s or 1000/day, or 'unlimited'");
            }
            long periods = parts.group(2).isEmpty() ? 1 : Long.parseLong(parts.group(2));
            return of(new BigDecimal(parts.group(1).replace("_", "")), periods, unit(parts.group(3)));
        } catch (IllegalArgumentException ex) {
            throw new IllegalArgumentException("'" + Names.printable(text) + "' is not a rate: " + ex.getMessage(), ex);
        }
    }

    private static Rate of(BigDecimal count, long periods, ChronoUnit unit) {
        BigInteger scale = BigInteger.TEN.pow(count.scale());
        BigInteger common = count.unscaledValue().gcd(scale);
        long whole = count.unscaledValue()
                .divide(common)
                .min(BigInteger.valueOf(Long.MAX_VALUE))
                .longValue();
        Rate rate = of(whole, RatePeriod.of(periods * scale.divide(common).longValue(), unit));
        return new Rate(
                rate.count, rate.period, count.setScale(0, RoundingMode.CEILING).longValue());
    }

    private static ChronoUnit unit(String word) {
        if (word.equals("M")) {
            throw new IllegalArgumentException("M could be minutes or months. Write 'm' or 'month'");
        }
        ChronoUnit unit = Durations.unit(word.toLowerCase(Locale.ROOT));
        if (unit == null) {
            throw new IllegalArgumentException("the unit must be ms, s, m, h, day, week, month or year");
        }
        return unit;
    }

    @Override
    public String toString() {
        return equals(UNLIMITED) ? "unlimited" : count + "/" + period;
    }
}
