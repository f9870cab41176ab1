package dev.weir;

import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Lets a type of your own be a key, or part of one, for limits and caches. Declare one bean per type:
 *
 * <pre>{@code
 * @Bean
 * KeyConverter<Locale> localeKeys() {
 *     return KeyConverter.of(Locale.class, Locale::toLanguageTag);
 * }
 * }</pre>
 *
 * <p>Strings, numbers, booleans, enums, UUIDs, {@code java.time} values, records, arrays, lists, sets,
 * {@code Pageable} and {@code Sort} need no converter. {@code toString()} is never used, as it may give two values
 * one key.
 *
 * @param <T> the type to convert, with its subtypes
 */
public interface KeyConverter<T> {

    /** Returns the type that this converts. Its name, without the package, becomes part of the key. */
    Class<T> type();

    /**
     * Returns what identifies {@code value}, as anything that can be a key. It must be the same on every node, and
     * differ for values that must not share a budget or an entry.
     */
    @Nullable
    Object convert(T value);

    /** Returns a converter that identifies each value of {@code type} by what {@code identity} gives for it. */
    static <T> KeyConverter<T> of(Class<T> type, Function<? super T, ? extends @Nullable Object> identity) {
        return new KeyConverter<>() {
            @Override
            public Class<T> type() {
                return type;
            }

            @Override
            public @Nullable Object convert(T value) {
                return identity.apply(value);
            }
        };
    }
}
