package dev.weir.cache.internal.api;

import com.github.benmanes.caffeine.cache.Caffeine;
import dev.weir.cache.Cache;
import dev.weir.cache.Caches;
import dev.weir.cache.internal.codec.json.ValueCodecs;
import dev.weir.cache.internal.core.CacheRegistry;
import dev.weir.cache.internal.local.RecentMisses;
import dev.weir.cache.internal.model.CachePolicies;
import dev.weir.cache.internal.model.InvalidationTarget;
import dev.weir.internal.aop.Call;
import dev.weir.internal.async.CallerThread;
import dev.weir.internal.config.Names;
import dev.weir.internal.key.KeyEncoder;
import java.lang.reflect.Type;
import java.util.List;
import java.util.Map;
import org.springframework.core.ParameterizedTypeReference;
import org.springframework.core.ResolvableType;

/** The {@link Caches} bean. */
public final class InjectedCaches implements Caches {

    /** Names that code makes at run time are refused past this many. */
    private static final int MAX_CACHES = 1_000;

    private record Handle(String name, Type type) {}

    private final CacheRegistry registry;
    private final CachePolicies policies;
    private final ValueCodecs codecs;
    private final KeyEncoder keys;
    private final RecentMisses misses = new RecentMisses();
    private final Map<Handle, Cache<?>> handles =
            Caffeine.newBuilder().maximumSize(10_000).<Handle, Cache<?>>build().asMap();

    public InjectedCaches(CacheRegistry registry, CachePolicies policies, ValueCodecs codecs, KeyEncoder keys) {
        this.registry = registry;
        this.policies = policies;
        this.codecs = codecs;
        this.keys = keys;
    }

    @Override
    public <V> Cache<V> get(String name, Class<V> type) {
        return handle(name, type);
    }

    @Override
    public <V> Cache<V> get(String name, ParameterizedTypeReference<V> type) {
        return handle(name, type.getType());
    }

    @Override
    public void invalidateTag(String tag) {
        String encoded = keys.encode(tag);
        invalidate(registry.tagScopes(Call.NO_ARGUMENTS).stream()
                .map(scope -> registry.tag(scope, encoded))
                .toList());
    }

    @Override
    public void invalidateTable(String table) {
        invalidate(registry.table(table));
    }

    @Override
    public void invalidateAll() {
        misses.forget(key -> true);
        invalidate(registry.everything());
    }

    private void invalidate(List<InvalidationTarget> targets) {
        CallerThread.await(registry.writes().invalidate(targets));
    }

    @SuppressWarnings("unchecked") // A handle's type is part of its key.
    private <V> Cache<V> handle(String name, Type type) {
        Handle handle = new Handle(name, type);
        Cache<?> known = handles.get(handle);
        if (known == null) {
            known = open(name, type);
            handles.put(handle, known);
        }
        return (Cache<V>) known;
    }

    private Cache<?> open(String name, Type type) {
        String why = Names.whyInvalid(name);
        if (why == null && registry.find(name) == null && registry.caches().size() >= MAX_CACHES) {
            why = "there are " + MAX_CACHES + " caches already. Put what varies in the key, not in the name";
        }
        if (why != null) {
            throw new IllegalArgumentException("Cannot open a cache: " + why);
        }
        policies.problems().throwIfAny();
        return new InjectedCache<>(
                registry.declare(name), registry.open(name, codecs.of(ResolvableType.forType(type)), true), misses);
    }
}
