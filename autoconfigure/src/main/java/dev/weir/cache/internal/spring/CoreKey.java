package dev.weir.cache.internal.spring;

import dev.weir.cache.internal.core.Loader;
import dev.weir.cache.internal.core.TypedCache;
import dev.weir.cache.internal.local.LocalKey;
import dev.weir.internal.async.Result;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import reactor.util.context.ContextView;

/** One key of a Spring cache. */
record CoreKey(TypedCache<Object> cache, LocalKey<Object> key) {

    /** Code that is written for Spring's caches expects a transaction to see what it has stored. */
    @Nullable
    Result<Object> inMemory(ContextView context, boolean canLoad) {
        return cache.getLocalOrPending(key, context, canLoad);
    }

    CompletableFuture<Result<Object>> get(Loader<Object> loader) {
        return cache.get(key, loader);
    }
}
