package dev.weir.cache.internal.codec.type;

import dev.weir.cache.internal.codec.UnfitException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.LinkedList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.Set;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.PriorityBlockingQueue;
import java.util.function.IntFunction;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.CollectionFactory;
import org.springframework.util.CollectionUtils;
import org.springframework.util.LinkedCaseInsensitiveMap;
import org.springframework.util.LinkedMultiValueMap;
import org.springframework.util.MultiValueMap;

/** What is known of the JDK's collections and maps: which class a declared type is read as, and which cannot be. */
public final class Containers {

    private static final Set<Class<?>> IMMUTABLE = Stream.of(
                    List.of(), List.of(1), Set.of(), Set.of(1), Map.of(), Map.of(1, 1))
            .map(Object::getClass)
            .collect(Collectors.toUnmodifiableSet());

    private static final Pattern PLAIN_BEHIND_CLASS = Pattern.compile("java|org\\.spring");
    private static final Pattern PLAIN_BEHIND_INTERFACE =
            Pattern.compile("java|org\\.spring|org\\.hibernate\\.|kotlin|com\\.google\\.common\\.");

    private Containers() {}

    /** Makes collections of the declared type that keep their order, or null if the type is not a known one. */
    static @Nullable IntFunction<Collection<@Nullable Object>> collections(Class<?> declared, Class<?> element) {
        if (isOneOf(declared, List.class, ArrayList.class, Collection.class)) {
            return ArrayList::new;
        } else if (isOneOf(declared, Set.class, HashSet.class, LinkedHashSet.class)
                || declared.getName().equals("java.util.SequencedSet")) {
            return CollectionUtils::newLinkedHashSet;
        } else if (isOneOf(declared, Queue.class, Deque.class)) {
            return size -> CollectionFactory.createCollection(LinkedList.class, size);
        } else if (isOneOf(declared, SortedSet.class, NavigableSet.class, TreeSet.class, EnumSet.class)
                || isOneOf(declared, LinkedList.class, ArrayDeque.class, CopyOnWriteArrayList.class)) {
            return size -> CollectionFactory.createCollection(declared, element, size);
        }
        return null;
    }

    /** Makes maps of the declared type that keep their order, or null if the type is not a known one. */
    static @Nullable IntFunction<Map<@Nullable Object, @Nullable Object>> maps(Class<?> declared, Class<?> key) {
        if (isOneOf(declared, Map.class, HashMap.class, LinkedHashMap.class)
                || declared.getName().equals("java.util.SequencedMap")) {
            return CollectionUtils::newLinkedHashMap;
        } else if (isOneOf(declared, ConcurrentMap.class, ConcurrentHashMap.class)) {
            return ConcurrentHashMap::new;
        } else if (isOneOf(declared, SortedMap.class, NavigableMap.class, TreeMap.class, EnumMap.class)
                || isOneOf(declared, MultiValueMap.class, LinkedMultiValueMap.class)) {
            return size -> CollectionFactory.createMap(declared, key, size);
        }
        return null;
    }

    /** Refuses a container whose own rules of order or equality would be lost. */
    static void requirePlain(Class<?> declared, Object container) {
        // Any other class may have more than its members, as a page of results has its total.
        Pattern plain = declared.isInterface() ? PLAIN_BEHIND_INTERFACE : PLAIN_BEHIND_CLASS;

        if (!declared.isInstance(container)
                || !plain.matcher(container.getClass().getName()).lookingAt()) {
            TypeCodec.requireExactly(declared, container);
        }
        if ((container instanceof SortedSet<?> set && set.comparator() != null)
                || (container instanceof SortedMap<?, ?> map && map.comparator() != null)
                || container instanceof PriorityQueue
                || container instanceof PriorityBlockingQueue
                || container instanceof IdentityHashMap
                || container instanceof LinkedCaseInsensitiveMap) {
            throw ownRules(container);
        }
    }

    /** Refuses a container that ignores letter case behind a wrapper, where {@link #requirePlain} cannot see it. */
    static void requireSameCaseRule(Object container, Predicate<String> finds, Set<?> readBack) {
        if (ignoresCase(finds, readBack)) {
            throw ownRules(container);
        }
    }

    /** Whether a container finds one of its keys in another letter case, and a plain set of the same keys does not. */
    public static boolean ignoresCase(Predicate<String> finds, Set<?> plain) {
        for (Object key : plain) {
            if (!(key instanceof String text)) {
                return false;
            }
            String upper = text.toUpperCase(Locale.ROOT);
            String otherCase = upper.equals(text) ? text.toLowerCase(Locale.ROOT) : upper;
            if (!plain.contains(otherCase)) {
                return finds.test(otherCase);
            }
        }
        return false;
    }

    private static UnfitException ownRules(Object container) {
        return new UnfitException(
                "is a " + container.getClass().getSimpleName() + " with its own comparator or lookup rules");
    }

    static boolean isImmutable(Object container) {
        return IMMUTABLE.contains(container.getClass());
    }

    /** Whether a container that was read back promises no order, as after a record's {@code Set.copyOf}. */
    static boolean isUnordered(Object container) {
        return !(container instanceof List)
                && (isImmutable(container)
                        || isOneOf(container.getClass(), HashSet.class, HashMap.class, ConcurrentHashMap.class));
    }

    private static boolean isOneOf(Class<?> type, Class<?>... candidates) {
        return List.of(candidates).contains(type);
    }
}
