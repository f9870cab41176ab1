package dev.weir.internal.key;

import static dev.weir.internal.key.KeyText.digits;
import static dev.weir.internal.key.KeyText.escape;
import static dev.weir.internal.key.KeyText.text;

import dev.weir.KeyConverter;
import dev.weir.internal.kotlin.KotlinClasses;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.RecordComponent;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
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
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.interceptor.SimpleKey;
import org.springframework.data.domain.Pageable;
import org.springframework.data.domain.Sort;
import org.springframework.util.ObjectUtils;
import org.springframework.util.ReflectionUtils;

/** Writes one key in the format that this package describes. A detailed writer adds the key's details. */
final class KeyWriter {

    private static final int MAX_DEPTH = 32;

    /** {@code SimpleKey} has no getter for them. */
    private static final Field SIMPLE_KEY_PARAMS =
            Objects.requireNonNull(ReflectionUtils.findField(SimpleKey.class, "params"));

    static {
        ReflectionUtils.makeAccessible(SIMPLE_KEY_PARAMS);
    }

    /** A record's component. {@code field} is null if it cannot be read. */
    private record Component(Method accessor, @Nullable Field field) {}

    private static final ClassValue<List<Component>> COMPONENTS = new ClassValue<>() {
        @Override
        protected List<Component> computeValue(Class<?> record) {
            return Stream.of(record.getRecordComponents()).map(KeyWriter::open).toList();
        }
    };

    private final KeyTypes types;
    private final boolean detailed;
    private boolean leftOut;

    KeyWriter(KeyTypes types, boolean detailed) {
        this.types = types;
        this.detailed = detailed;
    }

    String write(@Nullable Object value) {
        return encode(value, 0);
    }

    /** Whether a detailed writer would have written more. */
    boolean hasLeftOut() {
        return leftOut;
    }

    /** Notes that the key has a detail here, and returns whether to write it. */
    private boolean writesDetail() {
        leftOut = true;
        return detailed;
    }

    static boolean isWholeNumberOrUuid(@Nullable Object value) {
        return value instanceof Long
                || value instanceof Integer
                || value instanceof UUID
                || value instanceof Short
                || value instanceof Byte
                || value instanceof BigInteger;
    }

    private String encode(@Nullable Object value, int depth) {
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
        if (value instanceof LabelledKey labelled) {
            String key = encode(labelled.key(), depth);
            return writesDetail() ? escape(labelled.label()) + "(" + key + ")" : key;
        }
        var converter = types.converterFor(value.getClass());
        if (converter != null) {
            return name(converter.type()) + "(" + encode(identity(converter, value), depth + 1) + ")";
        }
        String scalar = scalar(value);
        if (scalar != null) {
            return scalar;
        }
        String composite = composite(value, depth + 1);
        if (!(value instanceof Collection
                || value instanceof Map
                || value instanceof Pageable
                || value instanceof Sort)) {
            return composite;
        }
        KeyFields.Chosen added = KeyFields.addedBy(value.getClass());
        boolean adds = !added.always().isEmpty() || (!added.details().isEmpty() && writesDetail());
        return adds ? composite + fields(value, added, depth + 1) : composite;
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

    private @Nullable String scalar(Object value) {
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

    private String composite(Object value, int depth) {
        if (value instanceof Optional<?> optional) {
            return encode(optional.orElse(null), depth);
        }
        if (value instanceof Set<?> set) {
            return sorted(set, depth);
        }
        if (value instanceof Collection<?> list) {
            return "[" + String.join(",", each(list, depth)) + "]";
        }
        if (value.getClass().isArray()) {
            return composite(Arrays.asList(ObjectUtils.toObjectArray(value)), depth);
        }
        if (value instanceof Pageable page) {
            List<?> parts = page.isPaged()
                    ? List.of(page.getOffset(), page.getPageSize(), page.getSort())
                    : List.of(page.getSort());
            return "Pageable!" + composite(parts, depth);
        }
        if (value instanceof Sort sort) {
            return "Sort!" + composite(sort.stream().map(this::order).toList(), depth);
        }
        if (value instanceof Record) {
            String components = String.join(",", each(components(value), depth));
            return name(value.getClass()) + "(" + components + ")";
        }
        return other(value, depth);
    }

    private String other(Object value, int depth) {
        if (value instanceof Map<?, ?> map) {
            return "Map!" + sorted(map.entrySet(), depth);
        }
        if (value instanceof Map.Entry<?, ?> entry) {
            return composite(Arrays.asList(entry.getKey(), entry.getValue()), depth);
        }
        if (value.getClass() == SimpleKey.class) {
            return encode(ofArguments(parameters(value)), depth);
        }
        if (value instanceof OptionalInt number) {
            return encode(number.isPresent() ? number.getAsInt() : null, depth);
        }
        if (value instanceof OptionalLong number) {
            return encode(number.isPresent() ? number.getAsLong() : null, depth);
        }
        if (value instanceof OptionalDouble number) {
            return encode(number.isPresent() ? number.getAsDouble() : null, depth);
        }
        String text = JdkKeys.encode(value);
        if (text != null) {
            return text;
        }
        if (isKeyAsUnboxed(value.getClass())) {
            return encode(new LabelledKey(value.getClass().getName(), KotlinClasses.unbox(value)), depth);
        }
        if (!KeyFields.isUsable(value.getClass())) {
            throw new IllegalArgumentException(KeyTypes.refusal(value.getClass()));
        }
        return fields(value, KeyFields.of(value), depth);
    }

    /**
     * Kotlin passes a value class as the value that it wraps, so a boxed one must give the same key. The exception is
     * one that implements an interface of the application's: a parameter of that interface can take several such
     * classes, which must stay apart.
     */
    private static boolean isKeyAsUnboxed(Class<?> type) {
        return KotlinClasses.isValueClass(type)
                && Arrays.stream(type.getInterfaces())
                        .allMatch(implemented -> implemented.getName().startsWith("java."));
    }

    private String fields(Object value, KeyFields.Chosen chosen, int depth) {
        boolean withDetails = !chosen.details().isEmpty() && writesDetail();
        StringJoiner fields = new StringJoiner(",", name(value.getClass()) + "(", ")");
        for (Field field : withDetails ? chosen.all() : chosen.always()) {
            fields.add(escape(field.getName()) + "!" + encode(ReflectionUtils.getField(field, value), depth));
        }
        return fields.toString();
    }

    private String sorted(Collection<?> values, int depth) {
        List<String> members = each(values, depth);
        members.sort(null);
        return "<" + String.join(",", members) + ">";
    }

    private String name(Class<?> type) {
        return escape(types.names().isAmbiguous(type) && writesDetail() ? type.getName() : TypeNames.of(type));
    }

    private List<String> each(Collection<?> values, int depth) {
        List<String> encoded = new ArrayList<>(values.size());
        for (Object value : values) {
            encoded.add(encode(value, depth));
        }
        return encoded;
    }

    private List<?> order(Sort.Order order) {
        List<Object> parts = new ArrayList<>(List.of(
                order.getProperty(),
                order.getDirection().name(),
                order.isIgnoreCase(),
                order.getNullHandling().name()));
        if (order.getClass() != Sort.Order.class && writesDetail()) {
            parts.add(order.getClass());
        }
        return parts;
    }

    private List<@Nullable Object> components(Object record) {
        List<@Nullable Object> values = new ArrayList<>();
        for (Component component : COMPONENTS.get(record.getClass())) {
            Object shown = ReflectionUtils.invokeMethod(component.accessor, record);
            // An accessor may mask a component, and equals compares the field.
            Object held = component.field == null ? shown : ReflectionUtils.getField(component.field, record);
            values.add(!Objects.deepEquals(shown, held) && writesDetail() ? held : shown);
        }
        return values;
    }

    private static Component open(RecordComponent component) {
        Method accessor = component.getAccessor();
        ReflectionUtils.makeAccessible(accessor);
        Field field = ReflectionUtils.findField(component.getDeclaringRecord(), component.getName());
        return new Component(accessor, field != null && field.trySetAccessible() ? field : null);
    }
}
