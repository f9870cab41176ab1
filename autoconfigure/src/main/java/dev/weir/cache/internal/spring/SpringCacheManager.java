package dev.weir.cache.internal.spring;

import dev.weir.cache.WeirCacheManager;
import dev.weir.cache.internal.codec.json.ValueCodecs;
import dev.weir.cache.internal.core.CacheRegistry;
import dev.weir.cache.internal.core.NamedCache;
import dev.weir.cache.internal.model.CachePolicies;
import dev.weir.cache.internal.model.CacheSettings;
import dev.weir.internal.async.Continuations;
import dev.weir.internal.config.Names;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import org.springframework.cache.Cache;
import org.springframework.util.function.SingletonSupplier;

/** The {@link WeirCacheManager} bean. */
public final class SpringCacheManager implements WeirCacheManager {

    /**
     * What the caches work with.
     *
     * @param springs the settings that Spring's own cache properties give */
    public record Core(
            CacheRegistry registry,
            CachePolicies policies,
            ValueCodecs codecs,
            Continuations continuations,
            CacheSettings springs) {}

    private final Supplier<Core> core;
    private final RecentMisses recent = new RecentMisses();
    private final Map<String, SpringCache> caches = new ConcurrentHashMap<>();
    private final List<BiConsumer<String, NamedCache>> listeners = new ArrayList<>();

    /** The core is fetched on first use, as JPA waits for this bean and a user's key converter may need a repository. */
    public SpringCacheManager(Supplier<Core> core) {
        this.core = SingletonSupplier.of(core);
    }

    @Override
    public Cache getCache(String name) {
        SpringCache cache = open(name);
        CacheCall call = CacheCall.current();
        if (call != null) {
            call.resolved(name, cache.named());
        }
        return cache;
    }

    @Override
    public Collection<String> getCacheNames() {
        return caches.keySet().stream().sorted().toList();
    }

    /** Tells the listener of every cache, once: those there are, and each later one as it is created. */
    public synchronized void onCache(BiConsumer<String, NamedCache> listener) {
        listeners.add(listener);
        caches.forEach((name, cache) -> listener.accept(name, cache.named()));
    }

    SpringCache open(String name) {
        SpringCache known = caches.get(name);
        return known != null ? known : create(name, core.get());
    }

    private synchronized SpringCache create(String name, Core parts) {
        SpringCache cache = caches.get(name);
        if (cache != null) {
            return cache;
        }
        if (caches.size() >= CacheRegistry.MAX_CACHES) {
            throw new IllegalArgumentException(
                    "Cannot open the cache '" + Names.printable(name) + "': " + CacheRegistry.TOO_MANY_CACHES);
        }
        parts.policies().problems().throwIfAny();
        NamedCache named = parts.registry().declare(name);
        named.redefine(known -> known.openedBySpring(parts.policies().resolve(name, parts.springs(), null)));
        CoreCache entries = new CoreCache(name, named, parts.registry(), parts.codecs());
        cache = new SpringCache(
                new CacheReads(entries, recent, parts.continuations()), new CacheWrites(entries, recent));
        caches.put(name, cache);
        listeners.forEach(listener -> listener.accept(name, named));
        return cache;
    }
}
