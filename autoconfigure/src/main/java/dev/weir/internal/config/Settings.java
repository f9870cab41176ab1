package dev.weir.internal.config;

import java.lang.reflect.RecordComponent;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.BeanUtils;
import org.springframework.boot.convert.ApplicationConversionService;
import org.springframework.core.convert.ConversionFailedException;
import org.springframework.core.convert.TypeDescriptor;
import org.springframework.core.convert.converter.GenericConverter;
import org.springframework.util.ReflectionUtils;

/**
 * Merges and builds records of settings, such as a limit's or a cache's, as maps by name. A component that is null is
 * unset. So a new setting needs only its component, an attribute of that name if it has one, and the code that uses it.
 */
public final class Settings {

    /** Boot's conversions, except that a duration needs a unit. */
    public static final ApplicationConversionService CONVERSIONS = new ApplicationConversionService();

    static {
        CONVERSIONS.addConverter(new DurationConverter());
    }

    private static final class DurationConverter implements GenericConverter {
        @Override
        public Set<ConvertiblePair> getConvertibleTypes() {
            return Set.of(new ConvertiblePair(String.class, Duration.class));
        }

        @Override
        public @Nullable Object convert(@Nullable Object source, TypeDescriptor from, TypeDescriptor to) {
            if (!(source instanceof String text)) {
                return null;
            }
            return text.equalsIgnoreCase("never") && to.hasAnnotation(Durations.MayBeNever.class)
                    ? Durations.NEVER
                    : Durations.parse(text);
        }
    }

    private Settings() {}

    /** Returns the record that has these components, and no others. */
    public static <T> T of(Class<T> type, Map<String, ?> values) {
        return BeanUtils.instantiateClass(
                BeanUtils.getResolvableConstructor(type),
                Stream.of(type.getRecordComponents())
                        .map(component -> values.get(component.getName()))
                        .toArray());
    }

    /** Returns the components that are set. */
    public static Map<String, Object> asMap(Object settings) {
        Map<String, Object> values = new LinkedHashMap<>();
        for (RecordComponent component : settings.getClass().getRecordComponents()) {
            values.computeIfAbsent(
                    component.getName(), name -> ReflectionUtils.invokeMethod(component.getAccessor(), settings));
        }
        return values;
    }

    /** Returns the settings in which the first source to set a component wins. Nested records are merged too. */
    @SafeVarargs
    @SuppressWarnings("unchecked") // All the sources are of one record type.
    public static <T> T merge(T strongest, T... weaker) {
        Map<String, Object> values = asMap(strongest);
        for (T source : weaker) {
            asMap(source)
                    .forEach((name, value) -> values.merge(
                            name, value, (strong, weak) -> strong instanceof Record ? merge(strong, weak) : strong));
        }
        return of((Class<T>) strongest.getClass(), values);
    }

    /** Says why a setting's text could not be converted, and what to write instead. */
    public static String explain(ConversionFailedException failure) {
        Class<?> type = failure.getTargetType().getObjectType();
        if (type == Duration.class && failure.getCause() != null) {
            return String.valueOf(failure.getCause().getMessage());
        }
        String expected = type.isEnum()
                ? "one of "
                        + Stream.of(type.getEnumConstants())
                                .map(constant -> Names.kebab(constant.toString()))
                                .toList()
                : type == Boolean.class ? "true or false" : type == Double.class ? "a number" : "a whole number";
        return "'" + failure.getValue() + "' is not " + expected;
    }
}
