package dev.weir.cache.internal.remote;

import dev.weir.cache.internal.model.InvalidationTarget;
import dev.weir.cache.internal.model.KeyLayout;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The invalidations for one partition that Redis has not confirmed. A node keeps 10,000 in all. Past that, keys become
 * a clear of their cache, and tags a clear of all caches.
 */
final class Backlog {
    /** The bound for all partitions together. */
    private static final int MAX_PENDING = 10_000;

    /** It has a sequence number, so that a target which is added again during its delivery is sent again. */
    private record Missed(InvalidationTarget target, long sequence) {}

    private final KeyLayout layout;
    private final AtomicInteger pendingEverywhere;

    private final Function<List<InvalidationTarget>, CompletableFuture<?>> sender;

    private final Map<String, Missed> byId = new LinkedHashMap<>();

    private long sequence;
    private volatile int size;
    private @Nullable CompletableFuture<@Nullable Void> delivery;

    Backlog(
            KeyLayout layout,
            AtomicInteger pendingEverywhere,
            Function<List<InvalidationTarget>, CompletableFuture<?>> sender) {
        this.layout = layout;
        this.pendingEverywhere = pendingEverywhere;
        this.sender = sender;
    }

    boolean isEmpty() {
        return size == 0;
    }

    synchronized boolean hasAny(List<String> targetIds) {
        return targetIds.stream().anyMatch(byId::containsKey);
    }

    synchronized void add(Collection<InvalidationTarget> targets) {
        long now = ++sequence;
        targets.forEach(target -> byId.put(target.id(), new Missed(target, now)));
        if (pendingEverywhere.get() - size + byId.size() > MAX_PENDING) {
            List<InvalidationTarget> clears =
                    layout.widen(byId.values().stream().map(Missed::target).toList());
            byId.clear();
            clears.forEach(clear -> byId.put(clear.id(), new Missed(clear, now)));
        }
        recount();
    }

    /** Completes when the backlog is empty, and fails if a script does. Callers share a delivery. */
    CompletableFuture<?> deliver() {
        CompletableFuture<@Nullable Void> started;
        synchronized (this) {
            if (delivery != null) {
                return delivery;
            }
            started = new CompletableFuture<>();
            delivery = started;
        }
        sendAll(started);
        return started;
    }

    @SuppressWarnings("FutureReturnValueIgnored")
    private void sendAll(CompletableFuture<@Nullable Void> started) {
        List<Missed> all = takeStock();
        if (all.isEmpty()) {
            started.complete(null);
            return;
        }
        sender.apply(all.stream().map(Missed::target).toList()).whenComplete((done, failure) -> {
            if (failure == null) {
                remove(all);
                sendAll(started);
            } else {
                endDelivery();
                started.completeExceptionally(failure);
            }
        });
    }

    private synchronized List<Missed> takeStock() {
        if (byId.isEmpty()) {
            endDelivery();
        }
        return List.copyOf(byId.values());
    }

    private synchronized void endDelivery() {
        delivery = null;
    }

    private synchronized void remove(List<Missed> delivered) {
        delivered.forEach(missed -> byId.remove(missed.target.id(), missed));
        recount();
    }

    private void recount() {
        pendingEverywhere.addAndGet(byId.size() - size);
        size = byId.size();
    }
}
