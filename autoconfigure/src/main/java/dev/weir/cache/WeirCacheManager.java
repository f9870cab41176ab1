package dev.weir.cache;

import org.springframework.cache.CacheManager;

/**
 * Weir's caches as Spring's {@link CacheManager}. With {@code weir.spring-cache.enabled=true} it serves the
 * application's caches, so {@code @Cacheable} and its siblings get the promises of {@link Cached}, and one name is one
 * cache for both. The application's own manager stays, and decides each cache's identity and expiry.
 *
 * <p>A manager or resolver of your own can inject it, with or without that property:
 *
 * <pre>{@code
 * CacheManager cacheManager(WeirCacheManager weir) {
 *     return new CompositeCacheManager(legacyManager(), weir);
 * }
 * }</pre>
 *
 * <p>It follows transactions by itself, so do not wrap it in a {@code TransactionAwareCacheManagerProxy}. Weir implements
 * this interface, and may add methods to it.
 */
public interface WeirCacheManager extends CacheManager {
    /**
     * Returns the cache of this name, which may be any text. Its settings come from {@code weir.caches.<name>}.
     *
     * @throws IllegalArgumentException if the application's own manager has no such cache
     */
    @Override
    org.springframework.cache.Cache getCache(String name);
}
