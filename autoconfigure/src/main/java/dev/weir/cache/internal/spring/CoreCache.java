package dev.weir.cache.internal.spring;

import dev.weir.cache.internal.codec.ValueCodec;
import dev.weir.cache.internal.codec.json.ValueCodecs;
import dev.weir.cache.internal.core.CacheRegistry;
import dev.weir.cache.internal.core.NamedCache;
import dev.weir.cache.internal.core.TypedCache;
import dev.weir.cache.internal.local.LocalKey;
import dev.weir.cache.internal.model.CacheDefinition;
import dev.weir.cache.internal.tx.Writes;
import dev.weir.internal.key.KeyEncoder;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ResolvableType;

/** Finds the entry of a Spring cache's key in the core. */
final class CoreCache {
    private record Opened(CacheDefinition definition, TypedCache<Object> cache, TypedCache<Object> loneLists) {}

    final String name;
    final NamedCache named;
    private final CacheRegistry registry;
    private final ValueCodecs codecs;
    private volatile @Nullable Opened opened;

    CoreCache(String name, NamedCache named, CacheRegistry registry, ValueCodecs codecs) {
        this.name = name;
        this.named = named;
        this.registry = registry;
        this.codecs = codecs;
    }

    TypedCache<Object> cache() {
        return opened().cache();
    }

    /** Where {@code @Cached} methods of this name store one type, Spring reads and writes their entries. */
    @SuppressWarnings("ReferenceEquality") // A definition is replaced when it changes, and every hit comes here.
    private Opened opened() {
        Opened known = opened;
        CacheDefinition definition = named.definition();
        if (known == null || known.definition() != definition) {
            ResolvableType type = named.soleType(name);
            ValueCodec<Object> codec = codecs.widened(type != null ? type : ResolvableType.forClass(Object.class));
            known = new Opened(
                    definition,
                    registry.openForSpring(name, codec, type != null),
                    registry.openForSpring(name, codecs.ofLoneLists(), type != null));
            opened = known;
        }
        return known;
    }

    /** Returns null if the key is unusable. Spring takes any object, so that must not fail the call. */
    @Nullable
    CoreKey of(@Nullable String scope, Object key) {
        // all() and byIds(List.of()) both encode as [], so a lone list gets its own shape to keep them apart.
        TypedCache<Object> cache = KeyEncoder.isLoneList(key) ? opened().loneLists() : cache();
        try {
            return new CoreKey(cache, cache.key(scope, key, List.of()));
        } catch (IllegalArgumentException unusable) {
            named.warnOnce("key", "leaves a call uncached: " + unusable.getMessage(), null);
            return null;
        }
    }

    boolean owns(LocalKey<?> key) {
        return key.owner() == cache() || key.owner() == opened().loneLists();
    }

    Writes writes() {
        return registry.writes();
    }
}
