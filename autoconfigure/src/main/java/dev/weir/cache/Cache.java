package dev.weir.cache;

import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One named cache, read as one type. It shares entries with the {@link Cached} methods of that name and value type, and
 * keeps {@linkplain dev.weir.cache the same promises}, in transactions and scopes too. Get one from {@link Caches}; it
 * is thread-safe. Weir implements this interface, and may add methods to it.
 *
 * <p>A key is anything that {@link Cached#key} may give. The key of a method with several arguments is a {@code List}
 * of them. An unusable key throws {@link IllegalArgumentException}.
 *
 * <p>Methods block for Redis, at most for {@code weir.redis.timeout}, and do not fail when it is down. On an event
 * loop, use the annotations. Two calls take effect one after the other. So if one cached value is made of another,
 * invalidate the inner one first, or both in one transaction.
 *
 * @param <V> the type of the values
 */
public interface Cache<V> {

    /**
     * Returns the cached value, or else runs the loader on this thread and stores its result. One caller across all
     * nodes loads while the others wait. An exception from the loader is thrown as it is, and is not cached.
     *
     * @return null only if a loader gave null or null was put, now or within the cache's {@code null-ttl}
     */
    @Nullable
    V get(@Nullable Object key, Supplier<? extends @Nullable V> loader);

    /**
     * Returns the cached value; empty on a miss, for a cached null, and when Redis is down. A caller whose edits to JPA
     * entities would be written gets no loaded value that holds one.
     */
    Optional<V> getIfPresent(@Nullable Object key);

    /**
     * Replaces the entry on every node, and defeats loads that are under way. In a transaction this is done after the
     * commit. Where the value cannot be stored, the entry is removed instead. The new entry has no tags, so a method
     * that declares tags does not read it.
     *
     * <p>Of puts that overlap, the last one wins. But if this thread's {@link #getIfPresent} has missed the key in the
     * last two minutes, and in the same request, the value is taken to have been loaded since. It is then not stored if
     * the key was invalidated or written in between.
     */
    void put(@Nullable Object key, @Nullable V value);

    /**
     * Removes the entry on every node, whatever type it was stored as. In a transaction this is done when that ends.
     */
    void invalidate(@Nullable Object key);

    /**
     * Clears this cache (the current scope of it, if it has one) on every node, at a cost that does not grow with its
     * size. In a transaction this is done when that ends.
     */
    void invalidateAll();
}
