package dev.weir.cache.internal.core;

import dev.weir.cache.internal.remote.Read;
import dev.weir.internal.async.Result;
import org.jspecify.annotations.Nullable;

/** What a read that loads nothing has found: a value or, for a put that may follow, the fence of its miss. */
public final class Peek<V> {
    private final @Nullable Result<V> hit;
    final @Nullable Read miss;

    Peek(@Nullable Result<V> hit, @Nullable Read miss) {
        this.hit = hit;
        this.miss = miss;
    }

    /** Null on a miss. */
    public @Nullable Result<V> hit() {
        return hit;
    }
}
