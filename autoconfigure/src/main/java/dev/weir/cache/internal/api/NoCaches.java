package dev.weir.cache.internal.api;

import dev.weir.cache.Cache;
import dev.weir.cache.Caches;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ParameterizedTypeReference;

/** What is injected with {@code weir.enabled=false}: every read loads, and nothing is stored. */
public final class NoCaches implements Caches {

    @Override
    public <V> Cache<V> get(String name, Class<V> type) {
        return new Empty<>();
    }

    @Override
    public <V> Cache<V> get(String name, ParameterizedTypeReference<V> type) {
        return new Empty<>();
    }

    @Override
    public void invalidateTag(String tag) {}

    @Override
    public void invalidateTable(String table) {}

    @Override
    public void invalidateAll() {}

    private static final class Empty<V> implements Cache<V> {

        @Override
        public @Nullable V get(@Nullable Object key, Supplier<? extends @Nullable V> loader) {
            return loader.get();
        }

        @Override
        public Optional<V> getIfPresent(@Nullable Object key) {
            return Optional.empty();
        }

        @Override
        public void put(@Nullable Object key, @Nullable V value) {}

        @Override
        public void invalidate(@Nullable Object key) {}

        @Override
        public void invalidateAll() {}
    }
}
