package dev.weir.cache.internal.codec.type;

import dev.weir.cache.internal.codec.UnfitException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.net.URI;
import java.nio.charset.Charset;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.MonthDay;
import java.time.OffsetDateTime;
import java.time.OffsetTime;
import java.time.Period;
import java.time.Year;
import java.time.YearMonth;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.util.Arrays;
import java.util.Collections;
import java.util.Currency;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.stream.Collectors;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;

/** A value that is one JSON token: a number, a boolean, or text that the type's own parser reads exactly. */
public final class ScalarCodec<T> extends TypeCodec {

    public static final Map<Class<?>, TypeCodec> BUILT_IN = builtIn();

    private final Class<T> type;
    private final BiConsumer<JsonGenerator, T> writer;
    private final Function<JsonParser, T> reader;

    private ScalarCodec(Class<T> type, BiConsumer<JsonGenerator, T> writer, Function<JsonParser, T> reader) {
        super(type != byte[].class);
        this.type = type;
        this.writer = writer;
        this.reader = reader;
    }

    private static Map<Class<?>, TypeCodec> builtIn() {
        ScalarCodec<?>[] all = {
            text(String.class, Function.identity()),
            new ScalarCodec<>(Boolean.class, JsonGenerator::writeBoolean, JsonParser::getBooleanValue),
            new ScalarCodec<>(Integer.class, JsonGenerator::writeNumber, JsonParser::getIntValue),
            new ScalarCodec<>(Long.class, JsonGenerator::writeNumber, JsonParser::getLongValue),
            new ScalarCodec<>(Short.class, JsonGenerator::writeNumber, JsonParser::getShortValue),
            new ScalarCodec<>(Byte.class, (out, value) -> out.writeNumber(value.intValue()), JsonParser::getByteValue),
            // Read as text, because NaN and the infinities are written as strings.
            new ScalarCodec<>(Double.class, JsonGenerator::writeNumber, in -> Double.valueOf(in.getString())),
            new ScalarCodec<>(Float.class, JsonGenerator::writeNumber, in -> Float.valueOf(in.getString())),
            new ScalarCodec<>(
                    BigDecimal.class,
                    (out, value) -> {
                        requireReadable(value.unscaledValue());
                        out.writeNumber(value);
                    },
                    JsonParser::getDecimalValue),
            new ScalarCodec<>(
                    BigInteger.class,
                    (out, value) -> {
                        requireReadable(value);
                        out.writeNumber(value);
                    },
                    in -> {
                        // An exponent would turn a few bytes into any number of digits.
                        expect(in.currentToken(), JsonToken.VALUE_NUMBER_INT);
                        return in.getBigIntegerValue();
                    }),
            new ScalarCodec<>(byte[].class, JsonGenerator::writeBinary, JsonParser::getBinaryValue),
            text(Character.class, text -> text.charAt(0)),
            text(UUID.class, UUID::fromString),
            text(URI.class, URI::create),
            text(Currency.class, Currency::getInstance),
            text(Charset.class, Charset::forName),
            text(Locale.class, Locale::toLanguageTag, Locale::forLanguageTag),
            text(Instant.class, Instant::parse),
            text(Duration.class, Duration::parse),
            text(Period.class, Period::parse),
            text(LocalDate.class, LocalDate::parse),
            text(LocalTime.class, LocalTime::parse),
            text(LocalDateTime.class, LocalDateTime::parse),
            text(OffsetTime.class, OffsetTime::parse),
            text(OffsetDateTime.class, OffsetDateTime::parse),
            text(ZonedDateTime.class, ZonedDateTime::parse),
            text(Year.class, text -> Year.of(Integer.parseInt(text))),
            text(YearMonth.class, YearMonth::parse),
            text(MonthDay.class, MonthDay::parse),
            text(ZoneOffset.class, ZoneOffset::of),
            text(ZoneId.class, ZoneId::of)
        };
        Map<Class<?>, TypeCodec> codecs = new LinkedHashMap<>();
        for (ScalarCodec<?> codec : all) {
            codecs.put(codec.type, codec);
        }
        return Collections.unmodifiableMap(codecs);
    }

    /** Writing out a number that is too long to be read back would take seconds. */
    private static void requireReadable(BigInteger number) {
        if (number.bitLength() * Math.log10(2) > JsonBytes.MAX_DIGITS + 1) {
            throw new UnfitException("is a number of more than " + JsonBytes.MAX_DIGITS + " digits");
        }
    }

    static <T> TypeCodec ofEnum(Class<T> type) {
        Function<T, String> name = constant -> ((Enum<?>) constant).name();
        Map<String, T> constants =
                Arrays.stream(type.getEnumConstants()).collect(Collectors.toMap(name, Function.identity()));
        return text(type, name, text -> Objects.requireNonNull(constants.get(text), "no such constant"));
    }

    private static <T> ScalarCodec<T> text(Class<T> type, Function<String, T> parse) {
        return text(type, Object::toString, parse);
    }

    private static <T> ScalarCodec<T> text(Class<T> type, Function<T, String> print, Function<String, T> parse) {
        return new ScalarCodec<>(type, (out, value) -> out.writeString(print.apply(value)), in -> {
            expect(in.currentToken(), JsonToken.VALUE_STRING);
            return parse.apply(in.getString());
        });
    }

    @Override
    void writeValue(Object value, Output out) {
        if (!type.isInstance(value)) {
            requireExactly(type, value);
        }
        writer.accept(out.json(), type.cast(value));
    }

    @Override
    Object readValue(JsonParser in) {
        return reader.apply(in);
    }

    @Override
    void compareValues(Object original, Object readBack) {
        if (original.getClass() != readBack.getClass() || !Objects.deepEquals(original, readBack)) {
            throw UnfitException.changed();
        }
    }

    @Override
    Object copyValue(Object value) {
        return ((byte[]) value).clone();
    }
}
