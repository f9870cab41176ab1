package dev.weir.cache.internal.aop;

import dev.weir.internal.aop.AdvisedMethod;
import dev.weir.internal.config.Problems;
import dev.weir.internal.key.KeyEncoder;
import dev.weir.internal.kotlin.KotlinClasses;
import java.lang.reflect.Modifier;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Date;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.Queue;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.springframework.cache.interceptor.SimpleKey;
import org.springframework.core.ResolvableType;
import org.springframework.data.domain.Pageable;
import org.springframework.util.ClassUtils;

/** Finds the invalidations whose key, by its declared type, can match no entry of their cache. */
final class KeyChecks {

    /** A key's declared type or, for an argument list, those of its parts. */
    private record KeyUse(AdvisedMethod method, String cache, List<ResolvableType> types) {

        String describe() {
            return types.stream()
                    .map(type -> type.toClass().getSimpleName())
                    .collect(Collectors.joining(", ", "(", ")"));
        }
    }

    private static final List<Class<?>> LISTS = List.of(List.class, Queue.class, SimpleKey.class, Map.Entry.class);

    /** The types of each group can give the same key. */
    private static final List<List<Class<?>>> ALIKE = List.of(
            List.of(
                    Long.class,
                    Integer.class,
                    Short.class,
                    Byte.class,
                    BigInteger.class,
                    OptionalInt.class,
                    OptionalLong.class),
            List.of(Double.class, Float.class, OptionalDouble.class),
            List.of(String.class, Character.class),
            List.of(Set.class),
            List.of(Map.class),
            List.of(Date.class),
            List.of(Pageable.class));

    private final KeyEncoder keys;
    private final Map<String, List<KeyUse>> readers = new HashMap<>();
    private final List<KeyUse> invalidations = new ArrayList<>();

    KeyChecks(KeyEncoder keys) {
        this.keys = keys;
    }

    static List<ResolvableType> argumentsOf(AdvisedMethod advised) {
        return IntStream.range(0, advised.parameterCount())
                .mapToObj(advised::parameterType)
                .toList();
    }

    void reads(AdvisedMethod advised, String cache, List<ResolvableType> key) {
        readers.computeIfAbsent(cache, first -> new ArrayList<>()).add(new KeyUse(advised, cache, key));
    }

    void invalidates(AdvisedMethod advised, String cache, List<ResolvableType> key) {
        invalidations.add(new KeyUse(advised, cache, key));
    }

    /** @param hasOtherKeys whether code or Spring's annotations may store into a cache too */
    void finish(Predicate<String> hasOtherKeys, Problems problems) {
        for (KeyUse invalidation : invalidations) {
            List<KeyUse> cached = readers.getOrDefault(invalidation.cache(), List.of());
            if (!cached.isEmpty()
                    && cached.stream().noneMatch(reader -> mayMatch(reader.types(), invalidation.types()))
                    && !hasOtherKeys.test(invalidation.cache())) {
                problems.add(
                        invalidation.method(),
                        "@Invalidates has the key %s, which can match no entry of '%s': %s has the key %s. Set key to an expression of that type, or all = true"
                                .formatted(
                                        invalidation.describe(),
                                        invalidation.cache(),
                                        cached.get(0).method(),
                                        cached.get(0).describe()));
            }
        }
    }

    private boolean mayMatch(List<ResolvableType> a, List<ResolvableType> b) {
        if (a.size() == b.size()) {
            return IntStream.range(0, a.size()).allMatch(i -> mayMatch(a.get(i), b.get(i)));
        }
        // An argument list is the same key as a list.
        return (a.size() == 1 || b.size() == 1)
                && mayMatch((a.size() == 1 ? a : b).get(0), ResolvableType.forClass(List.class));
    }

    private boolean mayMatch(ResolvableType one, ResolvableType other) {
        Class<?> a = plain(one);
        Class<?> b = plain(other);
        if (mayBe(a, b) || mayBe(b, a) || a.getSimpleName().equals(b.getSimpleName())) {
            return true;
        }
        return (keys.hasConverter(a) || keys.hasConverter(b))
                ? keys.hasConverter(a) && keys.hasConverter(b)
                : ALIKE.stream().anyMatch(group -> isIn(group, a) && isIn(group, b));
    }

    /** Whether a value that is declared as one type may be of the other. */
    private static boolean mayBe(Class<?> declared, Class<?> other) {
        return declared.isAssignableFrom(other)
                || (declared.isInterface()
                        && !declared.getName().startsWith("java.util.")
                        && !Modifier.isFinal(other.getModifiers()));
    }

    private static boolean isIn(List<Class<?>> group, Class<?> type) {
        return group.stream().anyMatch(member -> member.isAssignableFrom(type) || type.isAssignableFrom(member));
    }

    private static Class<?> plain(ResolvableType type) {
        Class<?> raw = type.toClass();
        if (raw == Optional.class) {
            return plain(type.getGeneric());
        }
        return raw.isArray() || LISTS.stream().anyMatch(list -> list.isAssignableFrom(raw))
                ? List.class
                : ClassUtils.resolvePrimitiveIfNecessary(KotlinClasses.unboxedType(raw));
    }
}
