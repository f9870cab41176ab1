package dev.weir;

import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Lets a type of your own be a key, or part of one, for limits and caches. Declare one bean per type:
 *
 * <pre>{@code
 * @Bean
 * KeyConverter<Customer> customerKeys() {
 *     return KeyConverter.of(Customer.class, Customer::id);
 * }
 * }</pre>
 *
 * <p>The key is now {@code Customer(7)}, which is not the key {@code 7}. So an invalidation must also use a
 * {@code Customer}, and not its id, or start-up stops. A converter works for any type, and wins over the rules below.
 *
 * <h2>What can be a key with no converter</h2>
 *
 * <p>Any of these, nested up to 32 deep:
 *
 * <ul>
 *   <li>null, strings, numbers, booleans, enums and UUIDs;
 *   <li>the JDK's value types: those of {@code java.time}, {@code Date}, {@code Calendar}, {@code TimeZone},
 *       {@code Locale}, {@code Currency}, {@code Charset}, {@code URI}, {@code URL}, {@code InetAddress},
 *       {@code InetSocketAddress}, {@code Path}, {@code File}, {@code Pattern}, {@code BitSet}, {@code Class} and
 *       {@code Method};
 *   <li>arrays, lists, sets, maps, {@code Optional}, {@code Pageable}, {@code Sort} and Spring's {@code SimpleKey};
 *   <li>records, and other classes with their own {@code equals}, such as Kotlin's data classes. Fields that
 *       {@code equals} ignores are no part of the key;
 *   <li>a Kotlin {@code object}, by its name, and a value class, as what it wraps.
 * </ul>
 *
 * <p>A JPA entity cannot be a key, because its fields change and may be lazy. Use its id, or declare a converter.
 * {@code toString()} is never used, as it may give two values one key.
 *
 * <h2>What counts as the same key</h2>
 *
 * <p>Different values get different keys. So {@code null} is not {@code "null"}, and {@code ("a:b", "c")} is not
 * {@code ("a", "b:c")}. Only these count as the same:
 *
 * <ul>
 *   <li>{@code 7} and {@code 7L}, or a {@code char} and its string;
 *   <li>an array and a list, or an {@code Optional} and its content;
 *   <li>several arguments, their {@code SimpleKey} and their list, so that <code>{#a, #b}</code> names the entry of
 *       {@code find(a, b)};
 *   <li>for a limit or an invalidation, two types that differ only in their package. A cache keeps an entry for each,
 *       once a cached method declares both or the node has met both;
 *   <li>for a limit or an invalidation, Kotlin's value classes {@code UserId(7)} and {@code OrgId(7)}, and {@code 7}.
 *       A cache keeps an entry for each, unless an expression reads them as properties.
 * </ul>
 *
 * <p>A Kotlin value class that implements an interface of yours gets another key where Kotlin boxes it: when you pass
 * it as that interface, in a collection, or to the injected API. To reach the same entry there, pass what it wraps.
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
