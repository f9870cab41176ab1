package dev.weir.cache.internal.spring;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.weir.internal.async.Result;
import dev.weir.internal.config.Names;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.Cache;
import org.springframework.cache.Cache.ValueWrapper;
import org.springframework.cache.support.NullValue;
import org.springframework.util.ClassUtils;

/**
 * Spring's {@link Cache}. Each method serves Spring's interceptor if a {@link CacheCall} uses it, and other code if
 * not.
 */
record SpringCache(CacheReads reads, CacheWrites writes) implements Cache, ServedCache {

    @Override
    public CoreCache entries() {
        return reads.entries();
    }

    @Override
    public String getName() {
        return reads.entries().name;
    }

    @Override
    public Object getNativeCache() {
        return this;
    }

    @Override
    public @Nullable ValueWrapper get(Object key) {
        return reads.get(key, reader());
    }

    @Override
    @SuppressWarnings("unchecked") // Without a type, the caller vouches for it.
    public <T> @Nullable T get(Object key, @Nullable Class<T> type) {
        if (type != null) {
            entries().trust(type);
        }
        AtomicReference<@Nullable Object> mistyped = new AtomicReference<>();
        ValueWrapper hit = reads.getByHand(key, entry -> {
            boolean suits = type == null || ClassUtils.isAssignableValue(type, entry.value());
            // A method may have loaded a value of its own type under this key, which is no mistake of the caller's.
            if (!suits && entry.wasPut()) {
                mistyped.set(entry.value());
            }
            return suits;
        });
        Object other = mistyped.get();
        if (hit == null && other != null && type != null) {
            throw new IllegalStateException("Cached value is not of required type [" + type.getName() + "], but a "
                    + other.getClass().getName());
        }
        return hit == null ? null : (T) hit.get();
    }

    @Override
    @SuppressWarnings("unchecked") // Spring's contract leaves the type to the caller.
    public <T> @Nullable T get(Object key, Callable<T> valueLoader) {
        Result<Object> result = reads.get(key, valueLoader, reader());
        if (result.error() instanceof Error fatal) {
            throw fatal;
        }
        if (result.error() != null) {
            throw new ValueRetrievalException(key, valueLoader, result.error());
        }
        return (T) result.value();
    }

    @Override
    public CompletableFuture<?> retrieve(Object key) {
        return reads.retrieve(key, reader());
    }

    @Override
    @SuppressWarnings("unchecked") // Spring's contract leaves the type to the caller.
    public <T> CompletableFuture<T> retrieve(Object key, Supplier<CompletableFuture<T>> valueLoader) {
        return reads.retrieve(key, valueLoader, reader())
                .thenCompose(found -> found.error() != null
                        ? CompletableFuture.failedFuture(found.error())
                        : completedFuture((T) found.value()));
    }

    @Override
    public void put(Object key, @Nullable Object value) {
        writes.put(key, plain(value), CacheCall.using(getName()));
    }

    @Override
    public @Nullable ValueWrapper putIfAbsent(Object key, @Nullable Object value) {
        return CacheReads.wrap(writes.putIfAbsent(key, plain(value)));
    }

    @Override
    public void evict(Object key) {
        writes.evict(key, false, CacheCall.current());
    }

    /** Returns true only if this node's memory had the entry. Spring allows false where presence is not known. */
    @Override
    public boolean evictIfPresent(Object key) {
        return writes.evict(key, true, CacheCall.current());
    }

    @Override
    public void clear() {
        writes.clear(false, CacheCall.current());
    }

    @Override
    public boolean invalidate() {
        writes.clear(true, CacheCall.current());
        return false;
    }

    @Override
    public String toString() {
        return "Cache '" + Names.printable(getName()) + "'";
    }

    /** Spring's own caches store a null as this, and give one back for it. */
    private static @Nullable Object plain(@Nullable Object value) {
        return value instanceof NullValue ? null : value;
    }

    private @Nullable CacheCall reader() {
        CacheCall call = CacheCall.using(getName());
        return call != null && call.method.reads() ? call : null;
    }
}
