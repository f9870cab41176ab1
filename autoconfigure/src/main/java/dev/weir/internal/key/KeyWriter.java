package dev.weir.internal.key;

import dev.weir.KeyConverter;
import dev.weir.internal.kotlin.KotlinClasses;
import java.lang.reflect.Field;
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
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.Set;
import java.util.StringJoiner;
import java.util.UUID;
import java.util.regex.Pattern;
import java.util.stream.BaseStream;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.interceptor.SimpleKey;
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
 * Map!&lt;[k,v],[k,v]&gt;          maps, sorted by their encoding
 * Date!…  Locale!de_AT       the JDK's other value types; see JdkKeys
 * Query(name!bob,page!1)     other classes with their own equals, by the names of their fields
 * </pre>
 *
 * It is injective because text escapes every character that has a meaning here.
 */
final class KeyWriter {

    private static final int MAX_DEPTH = 32;
    private static final Pattern READS_AS_LITERAL =
            Pattern.compile("|null|true|false|-?\\d+|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}");

    /** {@code SimpleKey} has no getter for them. */
    private static final Field SIMPLE_KEY_PARAMS =
            Objects.requireNonNull(ReflectionUtils.findField(SimpleKey.class, "params"));

    static {
        ReflectionUtils.makeAccessible(SIMPLE_KEY_PARAMS);
    }

    private KeyWriter() {}

    static boolean isWholeNumberOrUuid(@Nullable Object value) {
        return value instanceof Long
                || value instanceof Integer
                || value instanceof UUID
                || value instanceof Short
                || value instanceof Byte
                || value instanceof BigInteger;
    }

    static String encode(@Nullable Object value, KeyTypes types, int depth) {
        if (value instanceof String text) {
            return text(text);
        }
        if (value == null || isWholeNumberOrUuid(value) || value instanceof Boolean) {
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
        if (scalar != null) {
            return scalar;
        }
        boolean extendable = value instanceof Collection || value instanceof Map || value instanceof Pageable;
        List<Field> added = extendable ? KeyFields.addedBy(value.getClass()) : List.of();
        return composite(value, types, depth + 1) + (added.isEmpty() ? "" : fields(value, added, types, depth + 1));
    }

    static @Nullable Object[] parameters(Object simpleKey) {
        return (Object[]) Objects.requireNonNull(ReflectionUtils.getField(SIMPLE_KEY_PARAMS, simpleKey));
    }

    static @Nullable Object ofArguments(@Nullable Object[] arguments) {
        return arguments.length == 1 ? arguments[0] : Arrays.asList(arguments);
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
            return sorted(set, types, depth);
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
        return other(value, types, depth);
    }

    private static String other(Object value, KeyTypes types, int depth) {
        if (value instanceof Map<?, ?> map) {
            return "Map!" + sorted(map.entrySet(), types, depth);
        }
        if (value instanceof Map.Entry<?, ?> entry) {
            return composite(Arrays.asList(entry.getKey(), entry.getValue()), types, depth);
        }
        if (value.getClass() == SimpleKey.class) {
            return encode(ofArguments(parameters(value)), types, depth);
        }
        BaseStream<?, ?> optional = value instanceof OptionalInt number
                ? number.stream()
                : value instanceof OptionalLong number
                        ? number.stream()
                        : value instanceof OptionalDouble number ? number.stream() : null;
        if (optional != null) {
            Iterator<?> content = optional.iterator();
            return encode(content.hasNext() ? content.next() : null, types, depth);
        }
        String text = JdkKeys.encode(value, KeyWriter::escape);
        if (text != null) {
            return text;
        }
        if (isKeyAsUnboxed(value.getClass())) {
            return encode(KotlinClasses.unbox(value), types, depth);
        }
        if (!KeyFields.isUsable(value.getClass())) {
            throw new IllegalArgumentException(KeyTypes.refusal(value.getClass()));
        }
        return fields(value, KeyFields.of(value), types, depth);
    }

    /**
     * A value class arrives as what it wraps where it is a parameter, so it must give that key when it is boxed too. But
     * those that share an interface of the application's can stand in one place, and only their class tells them apart.
     */
    private static boolean isKeyAsUnboxed(Class<?> type) {
        return KotlinClasses.isValueClass(type)
                && Arrays.stream(type.getInterfaces())
                        .allMatch(implemented -> implemented.getName().startsWith("java."));
    }

    private static String fields(Object value, List<Field> chosen, KeyTypes types, int depth) {
        StringJoiner fields = new StringJoiner(",", name(value.getClass()) + "(", ")");
        for (Field field : chosen) {
            fields.add(escape(field.getName()) + "!" + encode(ReflectionUtils.getField(field, value), types, depth));
        }
        return fields.toString();
    }

    private static String sorted(Collection<?> values, KeyTypes types, int depth) {
        List<String> members = each(values, types, depth);
        members.sort(null);
        return "<" + String.join(",", members) + ">";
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
