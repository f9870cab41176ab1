package dev.weir.cache.internal.remote;

import dev.weir.cache.internal.model.InvalidationTarget;
import java.util.Collection;
import java.util.concurrent.CompletableFuture;

/** Makes invalidations take effect on every node. An outage fails none of its futures. */
public interface Invalidator {
    /** Completes when no later call on this node can get what the targets cover. */
    CompletableFuture<?> invalidate(Collection<InvalidationTarget> targets);

    /** Invalidates everywhere but in this node's memory. */
    CompletableFuture<?> announce(Collection<InvalidationTarget> targets);

    /** How many invalidations wait for Redis. */
    int pending();

    /** Whether this node hears other nodes' invalidations. */
    boolean isChannelUp();

    /** At shutdown, makes a last attempt to deliver what Redis has missed. */
    void flush();
}
