package dev.weir.cache.internal.tx;

import dev.weir.cache.internal.model.InvalidationTarget;
import dev.weir.cache.internal.model.KeyLayout;
import dev.weir.cache.internal.model.Writers;
import dev.weir.cache.internal.remote.EntryStore;
import dev.weir.cache.internal.remote.Invalidator;
import dev.weir.internal.async.Futures;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/** Sends the puts and invalidations of one write in their order, and spends one timeout at most on an outage. */
final class Delivery {

    private final KeyLayout layout;
    private final Invalidator invalidator;
    private volatile List<InvalidationTarget> targets;
    private final String writer;
    private volatile boolean outage;

    Delivery(
            KeyLayout layout,
            Invalidator invalidator,
            List<InvalidationTarget> invalidations,
            String writer,
            boolean outage) {
        this.layout = layout;
        this.invalidator = invalidator;
        this.targets = invalidations;
        this.writer = writer;
        this.outage = outage;
    }

    List<InvalidationTarget> targets() {
        return targets;
    }

    private synchronized void add(InvalidationTarget entry) {
        targets = Stream.concat(targets.stream(), Stream.of(entry)).toList();
    }

    CompletableFuture<?> send(List<PendingPut> before, List<PendingPut> after) {
        if (before.isEmpty() && after.isEmpty()) {
            return invalidate();
        }
        boolean alone = targets.isEmpty() && before.size() == 1;
        CompletableFuture<?> first = Futures.all(
                before.stream().map(put -> send(put, put.writer(), alone)).toList());
        // A put that Redis rejects fails the call, but must not keep the invalidations from being made.
        return first.handle((done, failure) -> true)
                .thenCompose(done -> invalidate())
                .thenCompose(done -> Futures.all(
                        after.stream().map(put -> send(put, writer, true)).toList()))
                .thenCompose(done -> first);
    }

    /**
     * An overtaken put empties its key before the write's other entries are invalidated. A load could refill the key
     * from those in between, so unless the put is {@code alone}, its key is invalidated again together with them.
     */
    private CompletableFuture<?> send(PendingPut put, String as, boolean alone) {
        InvalidationTarget entry = layout.entry(put.entry().address());
        if (outage) {
            add(entry);
            return Futures.DONE;
        }
        return put.put().send(as).thenAccept(fill -> {
            if (fill == EntryStore.Fill.UNAVAILABLE) {
                outage = true;
            } else if (fill == EntryStore.Fill.SUPERSEDED && !alone && !Writers.isByHand(as)) {
                add(entry);
            }
        });
    }

    private CompletableFuture<?> invalidate() {
        if (targets.isEmpty()) {
            return Futures.DONE;
        }
        if (outage) {
            invalidator.invalidateLater(targets);
            return Futures.DONE;
        }
        return invalidator.invalidate(targets, writer);
    }
}
