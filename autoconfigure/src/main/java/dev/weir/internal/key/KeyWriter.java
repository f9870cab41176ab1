package dev.weir.internal.key;

import dev.weir.KeyConverter;
import java.lang.reflect.Method;
import java.lang.reflect.RecordComponent;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.MathContext;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.data.domain.Pageable;
import org.springframework.data.domain.Sort;
import org.springframework.util.ObjectUtils;
import org.springframework.util.ReflectionUtils;

/**
 * The key format, which is stored in Redis and so never changes.
 *
 * <pre>
 * null  true  42  0b0e…-…     null, booleans, whole numbers of any width, UUIDs
 * text  '42'  a%20b  %u00e9   text; quoted when empty or when it would read as one of the above
 * Color!RED  LocalDate!…      enums, java.time and fractions: the type's name without its package, then the value
 * Point(1,2)  User.Id(7)      records, and types with a converter
 * [a,b]  &lt;a,b&gt;               lists and arrays in order; sets, sorted by their encoding
 * </pre>
 *
 * It is injective because text escapes every character that has a meaning here.
 */
final class KeyWriter {

    private static final int MAX_DEPTH = 32;
    private static final Pattern READS_AS_LITERAL =
            Pattern.compile("|null|true|false|-?\\d+|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}");

    private KeyWriter() {}

    static String encode(@Nullable Object value, KeyTypes types, int depth) {
        if (value instanceof String text) {
            return text(text);
        }
        if (value == null
                || value instanceof Long
                || value instanceof Integer
                || value instanceof UUID
                || value instanceof Boolean
                || value instanceof Short
                || value instanceof Byte
                || value instanceof BigInteger) {
            return String.valueOf(value);
        }
        if (depth > MAX_DEPTH) {
            throw new IllegalArgumentException(
                    "A key may nest " + MAX_DEPTH + " levels deep. This one is deeper, or contains itself");
        }
        var converter = types.converterFor(value.getClass());
        if (converter != null) {
            return name(converter.type()) + "(" + encode(identity(converter, value), types, depth + 1) + ")";
        }
        String scalar = scalar(value);
        return scalar != null ? scalar : composite(value, types, depth + 1);
    }

    private static <T> @Nullable Object identity(KeyConverter<T> converter, Object value) {
        return converter.convert(converter.type().cast(value));
    }

    private static @Nullable String scalar(Object value) {
        if (value instanceof Character character) {
            return text(character.toString());
        }
        if (value instanceof Enum<?> constant) {
            return name(constant.getDeclaringClass()) + "!" + escape(constant.name());
        }
        if (value instanceof Double || value instanceof Float) {
            return "Double!" + digits(((Number) value).doubleValue());
        }
        if (value instanceof BigDecimal number) {
            return "BigDecimal!" + number;
        }
        if (value instanceof ZoneId zone) {
            return "ZoneId!" + escape(zone.getId());
        }
        return KeyTypes.isTime(value.getClass())
                ? value.getClass().getSimpleName() + "!" + escape(value.toString())
                : null;
    }

    private static String composite(Object value, KeyTypes types, int depth) {
        if (value instanceof Optional<?> optional) {
            return encode(optional.orElse(null), types, depth);
        }
        if (value instanceof Set<?> set) {
            List<String> members = each(set, types, depth);
            members.sort(null);
            return "<" + String.join(",", members) + ">";
        }
        if (value instanceof Collection<?> list) {
            return "[" + String.join(",", each(list, types, depth)) + "]";
        }
        if (value.getClass().isArray()) {
            return composite(Arrays.asList(ObjectUtils.toObjectArray(value)), types, depth);
        }
        if (value instanceof Pageable page) {
            List<?> parts = page.isPaged()
                    ? List.of(page.getOffset(), page.getPageSize(), page.getSort())
                    : List.of(page.getSort());
            return "Pageable!" + composite(parts, types, depth);
        }
        if (value instanceof Sort sort) {
            return "Sort!" + composite(sort.stream().map(KeyWriter::order).toList(), types, depth);
        }
        if (value instanceof Record) {
            String components = String.join(",", each(components(value), types, depth));
            return name(value.getClass()) + "(" + components + ")";
        }
        throw new IllegalArgumentException(KeyTypes.refusal(value.getClass()));
    }

    private static String name(Class<?> type) {
        Class<?> outer = type.getEnclosingClass();
        return (outer == null ? "" : name(outer) + ".") + escape(type.getSimpleName());
    }

    private static List<String> each(Collection<?> values, KeyTypes types, int depth) {
        List<String> encoded = new ArrayList<>(values.size());
        for (Object value : values) {
            encoded.add(encode(value, types, depth));
        }
        return encoded;
    }

    private static List<?> order(Sort.Order order) {
        return List.of(
                order.getProperty(),
                order.getDirection().name(),
                order.isIgnoreCase(),
                order.getNullHandling().name());
    }

    private static List<@Nullable Object> components(Object record) {
        List<@Nullable Object> values = new ArrayList<>();
        for (RecordComponent component : record.getClass().getRecordComponents()) {
            Method accessor = component.getAccessor();
            ReflectionUtils.makeAccessible(accessor);
            values.add(ReflectionUtils.invokeMethod(accessor, record));
        }
        return values;
    }

    /** Formats a number the same on every JDK, which {@code Double.toString} does not. */
    private static String digits(double number) {
        if (!Double.isFinite(number) || number == 0) {
            return Double.toString(number);
        }
        BigDecimal exact = new BigDecimal(number);
        BigDecimal brief = exact.round(new MathContext(15));
        return (brief.doubleValue() == number ? brief : exact.round(new MathContext(17)))
                .stripTrailingZeros()
                .toString();
    }

    private static String text(String text) {
        return mayReadAsLiteral(text) && READS_AS_LITERAL.matcher(text).matches() ? "'" + text + "'" : escape(text);
    }

    /** A quick test that saves most text the regular expression. */
    private static boolean mayReadAsLiteral(String text) {
        return switch (text) {
            case "", "null", "true", "false" -> true;
            default -> text.length() == 36 || (text.charAt(0) <= '9' && text.indexOf('.') < 0);
        };
    }

    private static String escape(String text) {
        int plain = 0;
        while (plain < text.length() && isPlain(text.charAt(plain))) {
            plain++;
        }
        if (plain == text.length()) {
            return text;
        }
        StringBuilder out = new StringBuilder(text.length() + 16).append(text, 0, plain);
        for (int i = plain; i < text.length(); i++) {
            char c = text.charAt(i);
            if (isPlain(c)) {
                out.append(c);
            } else if (c < 0x80) {
                HexFormat.of().toHexDigits(out.append('%'), (byte) c);
            } else {
                out.append("%u").append(HexFormat.of().toHexDigits(c));
            }
        }
        return out.toString();
    }

    private static boolean isPlain(char c) {
        return (c >= 'a' && c <= 'z')
                || (c >= '0' && c <= '9')
                || (c >= 'A' && c <= 'Z')
                || ".-_:@/+=~".indexOf(c) >= 0;
    }
}
