package dev.weir.cache.internal.spring;

import dev.weir.cache.internal.core.Loader;
import dev.weir.cache.internal.core.TypedCache;
import dev.weir.cache.internal.local.LocalKey;
import dev.weir.cache.internal.tx.InvalidationTiming;
import dev.weir.internal.async.Result;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** One key of a Spring cache. */
record Entry(TypedCache<Object> cache, LocalKey<Object> key) {

    /** Code that is written for Spring's caches expects a transaction to see what it has stored. */
    @Nullable
    Result<Object> inMemory() {
        Result<Object> hit = cache.getLocal(key);
        return hit != null ? hit : cache.getPending(key);
    }

    CompletableFuture<Result<Object>> get(Loader<Object> loader) {
        return cache.get(key, loader);
    }

    CompletableFuture<?> invalidate(InvalidationTiming timing) {
        return cache.invalidate(List.of(key), timing);
    }
}
