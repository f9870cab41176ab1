package dev.weir.cache.internal.remote;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.weir.cache.internal.local.Stamps;
import dev.weir.cache.internal.model.InvalidationTarget;
import dev.weir.cache.internal.model.Writers;
import dev.weir.internal.async.Futures;
import java.util.Collection;
import java.util.concurrent.CompletableFuture;

/** Invalidates where there is no Redis, and so no other node. */
record LocalInvalidator(Stamps stamps) implements Invalidator {

    @Override
    public CompletableFuture<?> invalidate(Collection<InvalidationTarget> targets, String writer) {
        stamps.invalidate(targets, writer);
        return Futures.DONE;
    }

    @Override
    public void invalidateLater(Collection<InvalidationTarget> targets) {
        stamps.invalidate(targets, Writers.ANY);
    }

    @Override
    public Guard guard(Collection<InvalidationTarget> targets) {
        return new Guard(completedFuture(true), () -> {});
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
