package dev.weir.cache.internal.core;

import dev.weir.cache.internal.local.Stamps;
import dev.weir.cache.internal.model.CacheClock;
import dev.weir.cache.internal.model.KeyLayout;
import dev.weir.cache.internal.remote.EntryStore;
import dev.weir.cache.internal.remote.InvalidationChannel;
import dev.weir.cache.internal.remote.Invalidator;
import dev.weir.cache.internal.remote.LocalInvalidator;
import dev.weir.cache.internal.remote.RedisEntryStore;
import dev.weir.cache.internal.remote.RedisInvalidator;
import dev.weir.internal.redis.RedisGateway;
import java.util.concurrent.ScheduledExecutorService;
import org.jspecify.annotations.Nullable;

/**
 * What all caches of an application share to reach other nodes.
 *
 * @param redis null where Weir runs without Redis
 */
record Backend(
        KeyLayout layout,
        Stamps stamps,
        Invalidator invalidator,
        @Nullable EntryStore redis) {
    static Backend on(RedisGateway gateway, String prefix, CacheClock clock, ScheduledExecutorService timer) {
        KeyLayout layout = new KeyLayout(prefix, gateway::isSharded);
        Stamps stamps = new Stamps(layout, clock);
        InvalidationChannel channel = new InvalidationChannel(gateway, layout, stamps);
        RedisInvalidator invalidator = new RedisInvalidator(gateway, layout, stamps, channel, timer);
        EntryStore store = new RedisEntryStore(gateway, layout, stamps, channel, invalidator, clock, timer);
        gateway.subscribe(layout.channel(), channel);
        return new Backend(layout, stamps, invalidator, store);
    }

    static Backend withoutRedis(String prefix, CacheClock clock) {
        KeyLayout layout = new KeyLayout(prefix, () -> false);
        Stamps stamps = new Stamps(layout, clock);
        return new Backend(layout, stamps, new LocalInvalidator(stamps), null);
    }
}
