package dev.weir.testing;

import dev.weir.cache.Cache;
import dev.weir.cache.Cached;
import dev.weir.cache.Caches;
import dev.weir.cache.Invalidates;
import java.util.function.Supplier;
import org.springframework.cache.annotation.CacheEvict;
import org.springframework.cache.annotation.CachePut;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.Caching;
import org.springframework.cache.annotation.EnableCaching;
import reactor.core.publisher.Mono;

/**
 * The three ways to use the cache, behind one interface. Each has a cache of rows and a cache of views, and runs the work
 * that its caller brings. It uses only what every release since 0.2.0 offers.
 */
public enum Front {
    CACHED(WithCached.class),
    CACHEABLE(WithCacheable.class),
    FROM_CODE(FromCode.class);

    private final Class<? extends Service> type;

    Front(Class<? extends Service> type) {
        this.type = type;
    }

    public static App.Builder addTo(App.Builder application) {
        return application
                .with(Enabled.class, WithCached.class, WithCacheable.class, FromCode.class)
                .properties(
                        "weir.spring-cache.enabled=true",
                        "weir.defaults.cache.ttl=10m",
                        "weir.defaults.cache.local-ttl=10m");
    }

    public Service on(App app) {
        return app.get(type);
    }

    public interface Service {
        String row(long id, Supplier<String> load);

        String view(long id, Supplier<String> load);

        /** Invalidates the id's view and its row, by key. */
        String write(long id, Supplier<String> work);

        /** The same by a tag or, where the front has none, by a clear. */
        String writeGroup(long id, Supplier<String> work);
    }

    public interface ReactiveService {
        Mono<String> row(long id, Mono<String> load);

        Mono<String> write(long id, Mono<String> work);
    }

    @EnableCaching(proxyTargetClass = true)
    static class Enabled {}

    public static class WithCached implements Service, ReactiveService {
        @Override
        @Cached(name = "cached-rows", key = "#id", tags = "#id")
        public String row(long id, Supplier<String> load) {
            return load.get();
        }

        @Override
        @Cached(name = "cached-rows", key = "#id", tags = "#id")
        public Mono<String> row(long id, Mono<String> load) {
            return load;
        }

        @Override
        @Cached(name = "cached-views", key = "#id", tags = "#id")
        public String view(long id, Supplier<String> load) {
            return load.get();
        }

        @Override
        @Invalidates(name = "cached-views", key = "#id")
        @Invalidates(name = "cached-rows", key = "#id")
        public String write(long id, Supplier<String> work) {
            return work.get();
        }

        @Override
        @Invalidates(name = "cached-views", key = "#id")
        @Invalidates(name = "cached-rows", key = "#id")
        public Mono<String> write(long id, Mono<String> work) {
            return work;
        }

        @Override
        @Invalidates(tags = "#id")
        public String writeGroup(long id, Supplier<String> work) {
            return work.get();
        }
    }

    public static class WithCacheable implements Service, ReactiveService {
        @Override
        @Cacheable(cacheNames = "rows", key = "#id")
        public String row(long id, Supplier<String> load) {
            return load.get();
        }

        @Override
        @Cacheable(cacheNames = "rows", key = "#id")
        public Mono<String> row(long id, Mono<String> load) {
            return load;
        }

        @Override
        @Cacheable(cacheNames = "views", key = "#id")
        public String view(long id, Supplier<String> load) {
            return load.get();
        }

        @Override
        @CacheEvict(
                cacheNames = {"views", "rows"},
                key = "#id")
        public String write(long id, Supplier<String> work) {
            return work.get();
        }

        @Override
        @CacheEvict(
                cacheNames = {"views", "rows"},
                key = "#id")
        public Mono<String> write(long id, Mono<String> work) {
            return work;
        }

        @Override
        @CacheEvict(
                cacheNames = {"views", "rows"},
                allEntries = true)
        public String writeGroup(long id, Supplier<String> work) {
            return work.get();
        }

        @CacheEvict(
                cacheNames = {"views", "rows"},
                key = "#id",
                beforeInvocation = true)
        public String evictAndWrite(long id, Supplier<String> work) {
            return work.get();
        }

        @Caching(
                put = @CachePut(cacheNames = "rows", key = "#id"),
                evict = @CacheEvict(cacheNames = "views", key = "#id"))
        public String put(long id, Supplier<String> work) {
            return work.get();
        }
    }

    /** Two calls of its own do not take effect together, so it invalidates the row first. */
    public static class FromCode implements Service {
        private final Cache<String> rows;
        private final Cache<String> views;

        FromCode(Caches caches) {
            rows = caches.get("code-rows", String.class);
            views = caches.get("code-views", String.class);
        }

        @Override
        public String row(long id, Supplier<String> load) {
            return rows.get(id, load);
        }

        @Override
        public String view(long id, Supplier<String> load) {
            return views.get(id, load);
        }

        @Override
        public String write(long id, Supplier<String> work) {
            try {
                return work.get();
            } finally {
                rows.invalidate(id);
                views.invalidate(id);
            }
        }

        @Override
        public String writeGroup(long id, Supplier<String> work) {
            try {
                return work.get();
            } finally {
                rows.invalidateAll();
                views.invalidateAll();
            }
        }
    }
}
