package dev.weir.cache.internal.core;

import dev.weir.cache.internal.local.LocalCache;
import dev.weir.cache.internal.local.LocalKey;
import dev.weir.cache.internal.local.Stamps;
import dev.weir.cache.internal.model.CacheClock;
import dev.weir.cache.internal.model.CacheSettings.Store;
import dev.weir.cache.internal.model.KeyLayout;
import dev.weir.cache.internal.remote.EntryStore;
import dev.weir.cache.internal.remote.Invalidator;
import dev.weir.cache.internal.remote.MemoryEntryStore;
import org.jspecify.annotations.Nullable;

/**
 * Gives each key of one cache its store.
 *
 * @param redis null where Weir runs without Redis
 */
record EntryStores(
        NamedCache cache,
        @Nullable EntryStore redis,
        LocalCache local,
        KeyLayout layout,
        Stamps stamps,
        Invalidator invalidator,
        CacheClock clock) {
    boolean isLocal() {
        return cache.policy().store() == Store.LOCAL;
    }

    EntryStore of(LocalKey<?> key) {
        return redis == null || isLocal()
                ? new MemoryEntryStore<>(key, local, layout, stamps, invalidator, clock)
                : redis;
    }
}
