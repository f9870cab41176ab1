package dev.weir.cache.internal.spring;

import dev.weir.cache.internal.core.Peek;
import dev.weir.cache.internal.core.TypedCache;
import dev.weir.cache.internal.local.LocalKey;
import dev.weir.cache.internal.model.InvalidationTarget;
import dev.weir.internal.async.CallerThread;
import dev.weir.internal.async.Result;
import java.util.List;
import org.jspecify.annotations.Nullable;
import reactor.util.context.ContextView;

/** One key of a Spring cache. */
record CoreKey(TypedCache<Object> cache, LocalKey<Object> key) {

    /** Code that is written for Spring's caches expects a transaction to see what it has stored. */
    @Nullable
    Result<Object> inMemory(ContextView context, boolean canLoad) {
        return cache.getLocalOrPending(key, context, canLoad);
    }

    /** Asks both levels, and waits for the answer. */
    Peek<Object> peek() {
        return CallerThread.run(thread -> cache.peek(key, thread));
    }

    /** Returns what an eviction of it invalidates. */
    List<InvalidationTarget> targets() {
        return cache.entries(key);
    }
}
