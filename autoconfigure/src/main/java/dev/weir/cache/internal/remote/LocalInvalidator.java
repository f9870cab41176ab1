package dev.weir.cache.internal.remote;

import dev.weir.cache.internal.local.Stamps;
import dev.weir.cache.internal.model.InvalidationTarget;
import dev.weir.internal.async.Futures;
import java.util.Collection;
import java.util.concurrent.CompletableFuture;

/** Invalidates where there is no Redis, and so no other node. */
public record LocalInvalidator(Stamps stamps) implements Invalidator {
    @Override
    public CompletableFuture<?> invalidate(Collection<InvalidationTarget> targets) {
        targets.forEach(target -> stamps.breakStamp(target.id()));
        return Futures.DONE;
    }

    @Override
    public CompletableFuture<?> announce(Collection<InvalidationTarget> targets) {
        return Futures.DONE;
    }

    @Override
    public int pending() {
        return 0;
    }

    @Override
    public boolean isChannelUp() {
        return true;
    }

    @Override
    public void flush() {}
}
