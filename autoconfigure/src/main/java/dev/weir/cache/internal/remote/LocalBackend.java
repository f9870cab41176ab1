package dev.weir.cache.internal.remote;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.weir.cache.internal.local.LocalCache;
import dev.weir.cache.internal.local.Stamps;
import dev.weir.cache.internal.model.CacheClock;
import dev.weir.cache.internal.model.CachePolicy;
import dev.weir.cache.internal.model.CacheStats;
import dev.weir.cache.internal.model.EntryAddress;
import dev.weir.cache.internal.model.EntryInfo;
import dev.weir.cache.internal.model.InvalidationTarget;
import dev.weir.cache.internal.model.KeyLayout;
import dev.weir.internal.async.Futures;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/** The backend where Weir runs without Redis, and so knows of no other node. */
public record LocalBackend(KeyLayout layout, Stamps stamps, Invalidator invalidator, CacheClock clock)
        implements Backend, MemoryEntryStore.OtherNodes {

    public static Backend of(String prefix, CacheClock clock) {
        KeyLayout layout = new KeyLayout(prefix);
        Stamps stamps = new Stamps(layout, clock);
        return new LocalBackend(layout, stamps, new LocalInvalidator(layout, stamps), clock);
    }

    @Override
    public EntryStore remoteStore(LocalCache local, Supplier<CachePolicy> policy, CacheStats stats) {
        return memoryStore(local, policy);
    }

    @Override
    public EntryStore memoryStore(LocalCache local, Supplier<CachePolicy> policy) {
        return new MemoryEntryStore(local, policy, layout, stamps, clock, this);
    }

    @Override
    public CompletableFuture<?> announce(InvalidationTarget entry) {
        return Futures.DONE;
    }

    @Override
    public boolean mayHaveMissed(long sinceNanos) {
        return false;
    }

    @Override
    public CompletableFuture<Boolean> haveChanged(EntryAddress address, long sinceNanos) {
        return completedFuture(false);
    }

    @Override
    public void share() {}

    @Override
    public CompletableFuture<List<EntryInfo>> describe(EntryAddress address, CachePolicy policy) {
        return completedFuture(List.of());
    }

    @Override
    public void reclaim(String cacheId) {}

    @Override
    public void close() {}
}
