package dev.weir.cache.internal.codec.graph;

import dev.weir.cache.CacheCodec;
import dev.weir.cache.internal.codec.UnfitException;
import dev.weir.cache.internal.codec.node.Trust;
import dev.weir.cache.internal.codec.type.Adapters;
import dev.weir.cache.internal.codec.type.ScalarCodec;
import dev.weir.cache.internal.codec.type.TypeCodec;
import dev.weir.cache.internal.codec.type.TypeCodecBuilder;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ResolvableType;
import org.springframework.util.ClassUtils;

/**
 * The values that refer to no other object: numbers, dates, enums and types with a user's codec. Each has the codec
 * that a declared type would have for it.
 */
public final class Leaves {

    /** @param id equal on two nodes only if they read the same JSON as the same value */
    record LeafCodec(String id, Class<?> type, TypeCodec codec) {}

    private static final Set<Class<?>> OPTIONALS = Set.of(OptionalInt.class, OptionalLong.class, OptionalDouble.class);
    private static final String HEADERS = "org.springframework.http.HttpHeaders";

    private final Map<Class<?>, CacheCodec<?>> plugged;
    private final Trust trusted;
    private final Map<Class<?>, Optional<LeafCodec>> byClass = new ConcurrentHashMap<>();
    private final Map<String, LeafCodec> byId = new ConcurrentHashMap<>();

    public Leaves(Map<Class<?>, CacheCodec<?>> plugged, Trust trusted) {
        this.plugged = plugged;
        this.trusted = trusted;
    }

    /** Returns null unless instances of the class are leaves. */
    @Nullable
    LeafCodec of(Class<?> type) {
        return byClass.computeIfAbsent(type, first -> storedAs(type).map(this::leaf))
                .orElse(null);
    }

    /** Throws {@link UnfitException} unless the id names a trusted class that has the same structure here. */
    LeafCodec withId(String id) {
        LeafCodec known = byId.get(id);
        if (known != null) {
            return known;
        }
        Class<?> type = trusted.toBuild(id.split(" ", 2)[0]);
        LeafCodec leaf = of(type);
        if (leaf == null || !leaf.id().equals(id)) {
            throw UnfitException.otherVersion(type);
        }
        byId.put(id, leaf);
        return leaf;
    }

    /** Returns the class, or the supertype, whose codec stores it. A user's codec comes first. */
    private Optional<Class<?>> storedAs(Class<?> type) {
        boolean isLeaf = ScalarCodec.BUILT_IN.containsKey(type)
                || Adapters.DATES.contains(type)
                || OPTIONALS.contains(type)
                || (type.isArray() && type.getComponentType().isPrimitive());
        if (isLeaf || plugged.containsKey(type)) {
            return Optional.of(type);
        }
        Stream<Class<?>> supertypes = Stream.concat(
                Stream.<Class<?>>iterate(type, Objects::nonNull, Class::getSuperclass),
                ClassUtils.getAllInterfacesForClassAsSet(type).stream());
        return supertypes
                .filter(above -> plugged.containsKey(above)
                        || above.isEnum()
                        || ScalarCodec.BUILT_IN.containsKey(above)
                        || above.getName().equals(HEADERS))
                .findFirst();
    }

    /** An enum's constants are stored by name, so one that is added later does not outdate the others. */
    private LeafCodec leaf(Class<?> type) {
        CacheCodec<?> own = plugged.get(type);
        return new LeafCodec(
                type.getName() + (own == null ? "" : " codec " + own.version()),
                type,
                new TypeCodecBuilder(plugged).exact(ResolvableType.forClass(type)));
    }
}
