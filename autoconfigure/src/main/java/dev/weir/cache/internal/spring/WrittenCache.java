package dev.weir.cache.internal.spring;

import dev.weir.cache.internal.core.NamedCache;
import dev.weir.cache.internal.model.InvalidationTarget;
import dev.weir.cache.internal.tx.Writes;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What a call needs to know of one of Weir's caches that it is about to write to. */
interface WrittenCache {

    NamedCache named();

    Writes coreWrites();

    /** Returns what an eviction of the key invalidates or, with no key, a clear. */
    List<InvalidationTarget> targetsOf(@Nullable String scope, @Nullable Object key);
}
