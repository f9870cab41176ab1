package dev.weir.cache.internal.remote;

import dev.weir.cache.internal.local.Stamps;
import dev.weir.cache.internal.model.CacheClock;
import dev.weir.cache.internal.model.KeyLayout;
import org.jspecify.annotations.Nullable;

/**
 * What all caches of an application share to keep entries and to reach other nodes.
 *
 * @param redis null where Weir runs without Redis, and so knows of no other node
 */
public record Backend(
        KeyLayout layout,
        Stamps stamps,
        CacheClock clock,
        @Nullable RedisBackend redis,
        Invalidator invalidator) {

    public Backend(KeyLayout layout, Stamps stamps, CacheClock clock, @Nullable RedisBackend redis) {
        this(layout, stamps, clock, redis, redis == null ? new LocalInvalidator(layout, stamps) : redis.invalidator);
    }
}
