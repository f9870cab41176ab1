package dev.weir.cache.internal.model;

import dev.weir.internal.aop.Call;
import dev.weir.internal.config.Durations;
import dev.weir.internal.expression.AttributeReader;
import dev.weir.internal.expression.Expr;
import java.time.Duration;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.ZonedDateTime;
import java.time.temporal.ChronoField;
import java.time.temporal.TemporalAccessor;
import java.util.Collections;
import java.util.Date;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;

/**
 * Reads an entry's life from its value.
 *
 * @param cap the cache's {@code ttl}, or null if none is set
 */
public record TtlFrom(Expr expression, @Nullable Duration cap) {

    private static final List<Class<?>> TYPES =
            List.of(Duration.class, Instant.class, Number.class, OffsetDateTime.class, ZonedDateTime.class, Date.class);
    private static final String EXPECTED = " must give a Duration, an Instant or a number of seconds, but gives ";

    /** Returns the expression, or null if it is unset or has a mistake. A put has no arguments, so it may use none. */
    public static @Nullable Expr parse(AttributeReader reader, String attribute, @Nullable String text) {
        Expr expr = reader.expression(attribute, text, Expr.Stage.AFTER_RETURN);
        if (expr == null) {
            return null;
        }
        Class<?> type = ClassUtils.resolvePrimitiveIfNecessary(expr.type().toClass());
        if (expr.uses(Expr.Input.METHOD)) {
            reader.mistake(attribute + " \"" + text
                    + "\" may use #result and beans, but no parameter, as it also applies to a put");
        } else if (TYPES.stream().noneMatch(known -> known.isAssignableFrom(type) || type.isAssignableFrom(known))) {
            reader.mistake(attribute + " \"" + text + "\"" + EXPECTED + expr.type());
        }
        return expr;
    }

    public String text() {
        return expression.text();
    }

    /** Returns 0 for a value that has expired, and {@code byDefault} where the expression gives null. */
    @SuppressWarnings("JavaUtilDate") // Tokens often hold one.
    long millis(Object value, Instant now, Duration byDefault) {
        Object given = expression.value(Call.NO_ARGUMENTS.finished(value, null));
        Duration life;
        if (given == null) {
            life = byDefault;
        } else if (given instanceof Duration duration) {
            life = duration;
        } else if (given instanceof Number seconds) {
            life = Duration.ofMillis((long) (seconds.doubleValue() * 1000));
        } else if (given instanceof Date date) {
            life = Duration.ofMillis(date.getTime() - now.toEpochMilli());
        } else if (given instanceof TemporalAccessor time && time.isSupported(ChronoField.INSTANT_SECONDS)) {
            life = Duration.between(now, Instant.from(time));
        } else {
            throw new IllegalArgumentException(
                    expression + EXPECTED + given.getClass().getName());
        }
        return life.isNegative()
                ? 0
                : Collections.min(List.of(life, cap != null ? cap : Durations.LONGEST))
                        .toMillis();
    }
}
