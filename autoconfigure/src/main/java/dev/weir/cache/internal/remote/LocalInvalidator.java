package dev.weir.cache.internal.remote;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.weir.cache.internal.local.Stamps;
import dev.weir.cache.internal.model.EntryAddress;
import dev.weir.cache.internal.model.InvalidationTarget;
import dev.weir.cache.internal.model.KeyLayout;
import dev.weir.cache.internal.model.Writers;
import dev.weir.internal.async.Futures;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;

/** Invalidates where there is no Redis, and so no other node. */
record LocalInvalidator(KeyLayout layout, Stamps stamps, Map<Object, List<InvalidationTarget>> guarded)
        implements Invalidator {

    LocalInvalidator(KeyLayout layout, Stamps stamps) {
        this(layout, stamps, new ConcurrentHashMap<>());
    }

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
        Object write = new Object();
        guarded.put(write, List.copyOf(targets));
        return new Guard(completedFuture(true), () -> guarded.remove(write));
    }

    @Override
    public CompletableFuture<Boolean> isGuarded(EntryAddress address) {
        List<String> ids = layout.targetIds(address);
        return completedFuture(
                guarded.values().stream().flatMap(List::stream).anyMatch(target -> ids.contains(target.id())));
    }

    @Override
    public int pending() {
        return 0;
    }

    @Override
    public boolean isChannelUp() {
        return true;
    }
}
