package dev.weir.cache.internal.core;

import dev.weir.cache.internal.local.LocalCache;
import dev.weir.cache.internal.local.LocalKey;
import dev.weir.cache.internal.model.CacheClock;
import dev.weir.cache.internal.model.EntryAddress;
import dev.weir.cache.internal.remote.EntryStore;
import dev.weir.cache.internal.remote.MemoryEntryStore;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Gives each key of one cache its store. */
record EntryStores(NamedCache cache, Backend backend, LocalCache local, CacheClock clock) {
    EntryStore of(LocalKey<?> key) {
        EntryStore redis = backend.redis();
        return redis == null || cache.policy().storesLocally()
                ? new MemoryEntryStore<>(key, local, backend.layout(), backend.stamps(), backend.invalidator(), clock)
                : redis;
    }

    int partitionOf(EntryAddress address) {
        return backend.layout().partitionOf(address);
    }

    /** Invalidates one entry now, whatever transaction this thread has. */
    CompletableFuture<?> invalidate(EntryAddress address) {
        return backend.invalidator().invalidate(List.of(backend.layout().entry(address)));
    }
}
