package dev.weir.internal.key;

import dev.weir.KeyConverter;
import java.lang.reflect.Modifier;
import java.lang.reflect.RecordComponent;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.ZoneId;
import java.time.temporal.TemporalAccessor;
import java.time.temporal.TemporalAmount;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.interceptor.SimpleKey;
import org.springframework.core.ResolvableType;
import org.springframework.data.domain.Pageable;
import org.springframework.data.domain.Sort;
import org.springframework.util.ClassUtils;

/** Knows which types can be keys. */
record KeyTypes(List<KeyConverter<?>> converters, TypeNames names) {

    private static final List<Class<?>> SIMPLE = Stream.<Class<?>>concat(
                    JdkKeys.types(),
                    Stream.of(
                            String.class,
                            Character.class,
                            Boolean.class,
                            Byte.class,
                            Short.class,
                            Integer.class,
                            Long.class,
                            Float.class,
                            Double.class,
                            BigInteger.class,
                            BigDecimal.class,
                            UUID.class,
                            Enum.class,
                            Pageable.class,
                            Sort.class,
                            SimpleKey.class,
                            OptionalInt.class,
                            OptionalLong.class,
                            OptionalDouble.class,
                            Map.Entry.class))
            .toList();

    /** Returns the most specific converter for a class. Of two for one type, the first wins. */
    @Nullable
    KeyConverter<?> converterFor(Class<?> type) {
        KeyConverter<?> best = null;
        for (KeyConverter<?> converter : converters) {
            Class<?> declared = converter.type();
            if (declared.isAssignableFrom(type)
                    && (best == null || (best.type() != declared && best.type().isAssignableFrom(declared)))) {
                best = converter;
            }
        }
        return best;
    }

    static boolean isTime(Class<?> type) {
        return type.getPackageName().equals("java.time")
                && (TemporalAccessor.class.isAssignableFrom(type)
                        || TemporalAmount.class.isAssignableFrom(type)
                        || ZoneId.class.isAssignableFrom(type));
    }

    static String refusal(Class<?> type) {
        return type.getName() + " cannot be a key. Use a property that identifies it (such as #product.id),"
                + " give it an equals method if it is no JPA entity, or declare a KeyConverter bean for it";
    }

    @Nullable
    String whyUnusable(ResolvableType declared) {
        return whyUnusable(declared, new HashSet<>());
    }

    private @Nullable String whyUnusable(ResolvableType declared, Set<Class<?>> records) {
        Class<?> type = ClassUtils.resolvePrimitiveIfNecessary(declared.toClass());
        // So all nodes notice two declared types of one name, whichever keys they get.
        names.meet(type);
        if (converterFor(type) != null || isTime(type) || SIMPLE.stream().anyMatch(s -> s.isAssignableFrom(type))) {
            return null;
        }
        if (type.isArray()) {
            return whyUnusable(declared.getComponentType(), records);
        }
        if (type == Optional.class) {
            return whyUnusable(declared.getGeneric(), records);
        }
        if (Collection.class.isAssignableFrom(type)) {
            return whyUnusable(declared.asCollection().getGeneric(), records);
        }
        if (Map.class.isAssignableFrom(type)) {
            String why = whyUnusable(declared.asMap().getGeneric(0), records);
            return why != null ? why : whyUnusable(declared.asMap().getGeneric(1), records);
        }
        if (type.isRecord()) {
            return records.add(type) ? whyComponentsUnusable(declared, records) : null;
        }
        return KeyFields.isUsable(type) || mayHaveUsableSubtype(type) ? null : refusal(type);
    }

    private @Nullable String whyComponentsUnusable(ResolvableType record, Set<Class<?>> records) {
        for (RecordComponent component : record.toClass().getRecordComponents()) {
            String why = whyUnusable(ResolvableType.forType(component.getGenericType(), record), records);
            if (why != null) {
                return why;
            }
        }
        return null;
    }

    /** If a subtype could be a key, each value is checked at run time. No framework's interface has such a subtype. */
    private boolean mayHaveUsableSubtype(Class<?> type) {
        if (converters.stream().map(KeyConverter::type).anyMatch(type::isAssignableFrom)
                || SIMPLE.stream().anyMatch(type::isAssignableFrom)
                || type == Iterable.class
                || type.getPackageName().equals("java.time.temporal")) {
            return true;
        }
        boolean foreign = type.getName().matches("(java|jakarta|reactor|org\\.springframework)\\..*");
        return Modifier.isAbstract(type.getModifiers()) && !foreign;
    }
}
