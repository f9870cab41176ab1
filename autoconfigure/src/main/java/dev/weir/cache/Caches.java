package dev.weir.cache;

import org.springframework.core.ParameterizedTypeReference;

/**
 * The bean that gives code the caches behind {@link Cached}. Weir implements this interface, and may add methods to it.
 *
 * <pre>{@code
 * Cache<Product> products = caches.get("products", Product.class);
 * Product product = products.get(id, () -> load(id));
 * }</pre>
 *
 * <p>With {@code weir.enabled=false} it can still be injected: every read then loads, and nothing is stored.
 */
public interface Caches {

    /**
     * Returns the cache of this name. Its settings come from {@code weir.caches.<name>}, the {@link Cached} methods of
     * that name and {@code weir.defaults.cache}. The call is cheap, but a cache is kept for good: put what varies in
     * the key, not in the name.
     *
     * @param type the values' type; to share entries with a method, its return type without {@code Optional},
     *     {@code CompletableFuture} or {@code Mono}
     * @throws IllegalArgumentException if the name is unusable, or is new and there are 1,000 caches already
     */
    <V> Cache<V> get(String name, Class<V> type);

    /** As {@link #get(String, Class)}, for a generic type such as {@code List<Product>}. */
    <V> Cache<V> get(String name, ParameterizedTypeReference<V> type);

    /**
     * Removes the entries that carry this {@linkplain Cached#tags tag} from every cache, on every node. In a cache with
     * a scope, only the current scope is touched. In a transaction this is done when that ends.
     */
    void invalidateTag(String tag);

    /**
     * Removes the entries that depend on a {@linkplain Cached#tables table}, in every cache and scope and on every
     * node. Call it after a write by another application, by hand, or through R2DBC. In a transaction this is done when
     * that ends.
     *
     * @param table as it is written in SQL; letter case, quotes and a schema make no difference
     * @throws IllegalArgumentException if that is no name of a table
     */
    void invalidateTable(String table);

    /**
     * Clears every cache of the application, in every scope and on every node: between tests, for instance. Where your
     * own {@code CacheManager} gives each tenant a {@code RedisCache}, it reaches only those that this node has met.
     */
    void invalidateAll();
}
