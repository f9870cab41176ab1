package dev.weir.cache.internal.remote;

import dev.weir.cache.internal.model.EntryAddress;
import dev.weir.cache.internal.model.InvalidationTarget;
import java.util.Collection;
import java.util.concurrent.CompletableFuture;

/** Makes invalidations take effect on every node. An outage fails none of its futures. */
public interface Invalidator {

    /**
     * Stands in Redis for an invalidation that is yet to be made.
     *
     * @param inTime completes when Redis has answered. It gives false if that took a timeout, and never fails
     * @param release call it once the invalidation is made, or is not needed
     */
    record Guard(CompletableFuture<Boolean> inTime, Runnable release) {}

    /**
     * Invalidates all the targets together. It completes when no later call on this node can get what they cover.
     *
     * @param writer one of {@link Writers}, or the token of the puts that follow
     */
    CompletableFuture<?> invalidate(Collection<InvalidationTarget> targets, String writer);

    /** The same without waiting for Redis, for a caller that has spent a timeout already. */
    void invalidateLater(Collection<InvalidationTarget> targets);

    /** Has other nodes invalidate the targets, should this one stop before it releases the guard. */
    Guard guard(Collection<InvalidationTarget> targets);

    /** Whether a write that will invalidate the entry may be in progress on any node. */
    CompletableFuture<Boolean> isGuarded(EntryAddress address);

    /** How many invalidations wait for Redis. */
    int pending();

    /** Whether this node hears other nodes' invalidations. */
    boolean isChannelUp();
}
