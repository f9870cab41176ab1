package dev.weir.cache.internal.codec.node;

import dev.weir.cache.internal.codec.UnfitException;
import dev.weir.cache.internal.codec.type.Containers;
import dev.weir.cache.internal.codec.type.HashSpread;
import dev.weir.internal.config.Names;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.util.CollectionUtils;
import org.springframework.util.LinkedCaseInsensitiveMap;

/** A plain list, set or map, as its members in order. It comes back read-only if it was. */
final class ContainerNode extends NodeCodec {
    private enum Kind {
        LIST,
        SET,
        MAP,
        CONCURRENT_MAP,
        CASE_INSENSITIVE_MAP
    }

    static final List<ContainerNode> ALL = Stream.of(Kind.values())
            .flatMap(kind -> Stream.of(new ContainerNode(kind, false), new ContainerNode(kind, true)))
            .toList();

    private static final Set<Class<?>> PLAIN =
            Set.of(ArrayList.class, HashSet.class, LinkedHashSet.class, HashMap.class, LinkedHashMap.class);
    private static final Pattern READ_ONLY = Pattern.compile(
            "java\\.util\\.(ImmutableCollections\\$.*|Collections\\$(Unmodifiable|Empty|Singleton|Copies).*)"
                    + "|kotlin\\.(collections\\.builders\\..*|enums\\.EnumEntriesList)");

    private static final Pattern GUAVA_VIEW =
            Pattern.compile("com\\.google\\.common\\.collect\\.(Lists|Sets|Maps|Collections2)\\$.*");

    private final Kind kind;

    private ContainerNode(Kind kind, boolean readOnly) {
        super((readOnly ? "read-only-" : "") + Names.kebab(kind), readOnly);
        this.kind = kind;
    }

    /** Returns null unless a plain container can stand in for any instance of the class. */
    static @Nullable ContainerNode of(Class<?> type) {
        if (type == LinkedCaseInsensitiveMap.class) {
            return find(Kind.CASE_INSENSITIVE_MAP, false);
        }
        if (type == ConcurrentHashMap.class) {
            // Its serial form holds sixteen locks.
            return find(Kind.CONCURRENT_MAP, false);
        }
        Kind kind =
                Map.class.isAssignableFrom(type) ? Kind.MAP : Set.class.isAssignableFrom(type) ? Kind.SET : Kind.LIST;
        boolean readOnly = READ_ONLY.matcher(type.getName()).matches();
        boolean isView = type.getName().startsWith("java.") && !Serializable.class.isAssignableFrom(type);
        boolean plain = readOnly
                || isView
                || PLAIN.contains(type)
                || GUAVA_VIEW.matcher(type.getName()).matches()
                // A collection that is filled in double braces.
                || (type.isAnonymousClass()
                        && PLAIN.contains(type.getSuperclass())
                        && type.getDeclaredMethods().length == 0)
                || type.getName().equals("java.util.Arrays$ArrayList")
                || type.getName().startsWith("org.hibernate.collection.");
        boolean fits = (kind == Kind.MAP || Collection.class.isAssignableFrom(type))
                && Stream.of(SortedSet.class, SortedMap.class, Queue.class)
                        .noneMatch(other -> other.isAssignableFrom(type));
        return plain && fits ? find(kind, readOnly) : null;
    }

    private static ContainerNode find(Kind kind, boolean readOnly) {
        return ALL.stream()
                .filter(node -> node.kind == kind && node.isUnchangeable() == readOnly)
                .findFirst()
                .orElseThrow();
    }

    /** Whether a wrapper hides a set or map that ignores letter case, which a plain one would not. */
    static boolean hidesOwnRules(Object container) {
        Set<?> keys = PLAIN.contains(container.getClass()) || container.getClass() == LinkedCaseInsensitiveMap.class
                ? Set.of()
                : keysOf(container);
        return !keys.isEmpty()
                && keys.iterator().next() instanceof String
                && Containers.ignoresCase(keys::contains, new HashSet<>(keys));
    }

    /** Throws unless a set or map finds its members, whose hash codes may have changed as a cycle was closed. */
    static void requireMembersFound(Object container) {
        if (!findsMembers(container)) {
            throw UnfitException.changed();
        }
    }

    private static boolean findsMembers(Object container) {
        Set<?> keys = keysOf(container);
        return keys.stream().allMatch(keys::contains);
    }

    @Override
    public boolean isSettled(Object built) {
        return findsMembers(built);
    }

    /** Returns -1 for anything but a collection or a map. */
    static int sizeOf(Object container) {
        return container instanceof Map<?, ?> map
                ? map.size()
                : container instanceof Collection<?> items ? items.size() : -1;
    }

    private static Set<?> keysOf(Object container) {
        return container instanceof Map<?, ?> map ? map.keySet() : container instanceof Set<?> set ? set : Set.of();
    }

    @Override
    public @Nullable Object[] parts(Object value, Writing writing) {
        if (!(value instanceof Map<?, ?> map)) {
            return ((Collection<?>) value).toArray();
        }
        List<@Nullable Object> parts = new ArrayList<>(2 * map.size());
        map.forEach((key, mapped) -> Collections.addAll(parts, key, mapped));
        return parts.toArray();
    }

    @Override
    public Shell allocate(int count) {
        if (isMap()) {
            Map<@Nullable Object, @Nullable Object> map = newMap(count / 2);
            return new Shell(isUnchangeable() ? Collections.unmodifiableMap(map) : map, parts -> {
                map.clear();
                requireSpread(parts, 2);
                for (int i = 0; i < parts.length; i += 2) {
                    map.put(parts[i], parts[i + 1]);
                }
            });
        }
        if (kind == Kind.SET) {
            Set<@Nullable Object> set = CollectionUtils.newLinkedHashSet(count);
            return new Shell(isUnchangeable() ? Collections.unmodifiableSet(set) : set, parts -> {
                requireSpread(parts, 1);
                refill(set, parts);
            });
        }
        List<@Nullable Object> list = new ArrayList<>(count);
        return new Shell(isUnchangeable() ? Collections.unmodifiableList(list) : list, parts -> refill(list, parts));
    }

    @SuppressWarnings("unchecked") // A key that is no text fails the fill, which is a miss.
    private Map<@Nullable Object, @Nullable Object> newMap(int size) {
        Map<?, ?> map = switch (kind) {
            case CONCURRENT_MAP -> new ConcurrentHashMap<>(size);
            case CASE_INSENSITIVE_MAP -> new LinkedCaseInsensitiveMap<>(size);
            default -> CollectionUtils.newLinkedHashMap(size);
        };
        return (Map<@Nullable Object, @Nullable Object>) map;
    }

    private static void refill(Collection<@Nullable Object> members, @Nullable Object[] parts) {
        members.clear();
        Collections.addAll(members, parts);
    }

    private static void requireSpread(@Nullable Object[] parts, int step) {
        if (parts.length > step * HashSpread.MAX_EQUAL) {
            HashSpread spread = new HashSpread();
            for (int i = 0; i < parts.length; i += step) {
                spread.add(parts[i]);
            }
        }
    }

    @Override
    public boolean hashes(int part) {
        return kind == Kind.SET || (isMap() && part % 2 == 0);
    }

    private boolean isMap() {
        return kind != Kind.LIST && kind != Kind.SET;
    }

    @Override
    public void verify(Object original, @Nullable Object[] parts, Object built) {
        if (sizeOf(original) != sizeOf(built)) {
            throw UnfitException.changed();
        }
        requireMembersFound(built);
    }
}
