package dev.weir.cache.internal.spring;

import com.github.benmanes.caffeine.cache.Caffeine;
import dev.weir.cache.WeirCacheManager;
import dev.weir.cache.internal.model.Home;
import dev.weir.cache.internal.parent.Inherited;
import dev.weir.cache.internal.parent.Parent;
import dev.weir.internal.config.MisconfigurationException;
import dev.weir.internal.config.Names;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.Cache;
import org.springframework.cache.support.NoOpCache;
import org.springframework.cache.transaction.TransactionAwareCacheDecorator;

/**
 * Serves the caches of one parent. It asks the parent on each call, as Spring would, since the answer may depend on the
 * caller.
 */
public final class SpringCacheManager implements WeirCacheManager {

    private static final Log LOG = LogFactory.getLog(SpringCacheManager.class);

    /**
     * Bounds {@link #served}, which has a cache for each tenant. One that is dropped is opened again when it is needed.
     */
    private static final int MOST_REMEMBERED = 20_000;

    /** @param cache the parent's, without Spring's decorators */
    private record Given(String name, @Nullable Cache cache) {}

    /** It has either Weir's cache, or why the parent's stays. */
    private record Served(
            Given given,
            @Nullable SpringCache weirs,
            @Nullable String whyNot) {}

    private final SpringCaches caches;
    private final Supplier<Optional<Parent>> parent;
    private final BooleanSupplier listed;
    private final Map<Given, Served> served = Caffeine.newBuilder()
            .maximumSize(MOST_REMEMBERED)
            .executor(Runnable::run)
            .<Given, Served>build()
            .asMap();

    /** The first answer for each name, which is the only one unless there are tenants. */
    private final Map<String, Served> first = new ConcurrentHashMap<>();

    /** {@code listed} is false if another bean stands for this manager, as Boot's endpoint wants each cache once. */
    public SpringCacheManager(SpringCaches caches, Supplier<Optional<Parent>> parent, BooleanSupplier listed) {
        this.caches = caches;
        this.parent = parent;
        this.listed = listed;
    }

    @Override
    public Cache getCache(String name) {
        Cache cache = find(name);
        if (cache == null) {
            throw new IllegalArgumentException(
                    "Cannot find cache named '" + Names.printable(name) + "' in the application's CacheManager");
        }
        return cache;
    }

    /** Returns null where the application's own manager does. */
    public @Nullable Cache find(String name) {
        Cache cache = resolve(name);
        CacheCall call = CacheCall.current();
        if (call != null && cache instanceof SpringCache weirs) {
            call.resolved(name, weirs.entries());
        }
        return cache;
    }

    @Override
    public Collection<String> getCacheNames() {
        return listed.getAsBoolean() ? names() : List.of();
    }

    /**
     * Lists the parent's names and, unless the parent has code of its own, Weir's. Boot opens each at start-up, with no
     * tenant, which that code may not expect.
     */
    public Collection<String> names() {
        Parent known = parent();
        return Stream.concat(
                        known == null ? Stream.empty() : known.manager().getCacheNames().stream(),
                        known == null || known.isPlain() ? caches.names() : Stream.empty())
                .distinct()
                .sorted()
                .toList();
    }

    /** Overrides a method that Spring Framework 6 lacks. */
    @SuppressWarnings("MissingOverride")
    public void resetCaches() {
        caches.clearAll();
    }

    @Nullable
    Parent parent() {
        return parent.get().orElse(null);
    }

    @Nullable
    Home homeOf(String name) {
        return resolve(name) instanceof SpringCache weirs ? weirs.entries().home() : null;
    }

    @Nullable
    Cache resolve(String name) {
        Parent known = parent();
        boolean isOwn = known != null && known.origin() == Parent.Origin.APPLICATION;
        Cache given = known == null ? null : known.manager().getCache(name);
        if (!caches.isEnabled()) {
            // With Weir off an @Invalidates does nothing, so its cache must hold nothing.
            return isOwn && !caches.isInvalidatedByWeir(name) ? given : new NoOpCache(name);
        }
        Cache bare = undecorated(given);
        if ((bare == null && isOwn) || bare instanceof SpringCache || bare instanceof NoOpCache) {
            return bare;
        }
        SpringCache weirs = serve(name, bare).weirs();
        return weirs != null ? weirs : given;
    }

    /** Opens a cache at start-up, unless the parent needs a request for that. Returns why it stays there, or null. */
    @Nullable
    String tryToOpen(String name) {
        try {
            Cache cache = undecorated(resolve(name));
            if (cache instanceof SpringCache weirs) {
                weirs.entries().home();
                return null;
            }
            return cache == null || cache instanceof NoOpCache
                    ? null
                    : serve(name, cache).whyNot();
        } catch (MisconfigurationException weirs) {
            throw weirs;
        } catch (RuntimeException needsARequest) {
            LOG.debug("The cache '" + Names.printable(name) + "' is opened on first use", needsARequest);
            return null;
        }
    }

    /** Weir follows transactions itself. */
    private static @Nullable Cache undecorated(@Nullable Cache cache) {
        return cache instanceof TransactionAwareCacheDecorator decorator
                        && cache.getClass() == TransactionAwareCacheDecorator.class
                ? undecorated(decorator.getTargetCache())
                : cache;
    }

    private Served serve(String name, @Nullable Cache cache) {
        Served known = first.get(name);
        if (known != null && known.given().cache() == cache) {
            return known;
        }
        Given given = new Given(name, cache);
        known = served.get(given);
        if (known == null) {
            // Opening may create beans, so it holds no lock of the map.
            Served opened = open(given);
            known = Objects.requireNonNullElse(served.putIfAbsent(given, opened), opened);
            if (first.size() < SpringCaches.MOST_NAMES_COUNTED) {
                first.putIfAbsent(name, known);
            }
        }
        return known;
    }

    private Served open(Given given) {
        Parent known = parent();
        Cache cache = given.cache();
        Inherited inherited = Inherited.NOTHING;
        if (known != null && cache != null) {
            String whyNot = caches.core().takeover().whyNot(known, given.name(), cache);
            if (whyNot != null) {
                caches.noteStays(given.name(), whyNot);
                return new Served(given, null, whyNot);
            }
            inherited = Inherited.from(given.name(), cache);
            if (known.origin() == Parent.Origin.NOT_CHOSEN) {
                inherited = Inherited.only(inherited.settings());
            }
        }
        return new Served(given, caches.open(given.name(), inherited, () -> homeOf(given.name())), null);
    }
}
