package dev.weir.cache.internal.remote;

import dev.weir.cache.internal.local.LocalCache;
import dev.weir.cache.internal.local.Stamps;
import dev.weir.cache.internal.model.CachePolicy;
import dev.weir.cache.internal.model.CacheStats;
import dev.weir.cache.internal.model.EntryAddress;
import dev.weir.cache.internal.model.EntryInfo;
import dev.weir.cache.internal.model.KeyLayout;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/** What all caches of an application share to keep entries and to reach other nodes. */
public interface Backend extends AutoCloseable {

    KeyLayout layout();

    Stamps stamps();

    Invalidator invalidator();

    /** Returns a cache's store in Redis or, where there is none, in memory. */
    EntryStore remoteStore(LocalCache local, Supplier<CachePolicy> policy, CacheStats stats);

    EntryStore memoryStore(LocalCache local, Supplier<CachePolicy> policy);

    /**
     * Call it before a shared cache is used. Until then, Redis need not allow their keys and their channel. It may
     * block.
     */
    void share();

    /** Describes what Redis has under an address. It fails in an outage. */
    CompletableFuture<List<EntryInfo>> describe(EntryAddress address, CachePolicy policy);

    /** Frees, in the background, the memory of a cleared cache's entries. */
    void reclaim(String cacheId);

    @Override
    void close();
}
