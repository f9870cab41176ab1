package dev.weir.cache.internal.spring;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.weir.cache.internal.core.NamedCache;
import dev.weir.cache.internal.model.InvalidationTarget;
import dev.weir.cache.internal.tx.Writes;
import dev.weir.internal.async.Result;
import dev.weir.internal.config.Names;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.Cache;
import org.springframework.cache.Cache.ValueWrapper;
import org.springframework.util.ClassUtils;

/** Spring's {@link Cache}. Each method serves Spring's interceptor if a {@link CacheCall} uses it, and other code if not. */
record SpringCache(CacheReads reads, CacheWrites writes) implements Cache, WrittenCache {

    @Override
    public NamedCache named() {
        return reads.entries().named;
    }

    @Override
    public Writes coreWrites() {
        return reads.entries().writes();
    }

    @Override
    public List<InvalidationTarget> targetsOf(@Nullable String scope, @Nullable Object key) {
        return writes.targetsOf(scope, key);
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
        ValueWrapper hit = reads.get(key, null);
        Object value = hit == null ? null : hit.get();
        if (value != null && type != null && !ClassUtils.isAssignableValue(type, value)) {
            throw new IllegalStateException("Cached value is not of required type [" + type.getName() + "], but a "
                    + value.getClass().getName());
        }
        return (T) value;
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
        writes.put(key, value, CacheCall.using(getName()));
    }

    @Override
    public @Nullable ValueWrapper putIfAbsent(Object key, @Nullable Object value) {
        return reads.putIfAbsent(key, value);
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

    private @Nullable CacheCall reader() {
        CacheCall call = CacheCall.using(getName());
        return call != null && call.method.reads() ? call : null;
    }
}
