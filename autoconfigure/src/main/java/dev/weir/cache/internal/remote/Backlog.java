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

/** The invalidations for one partition that Redis has not confirmed. */
final class Backlog {

    /** The bound for all partitions together. Past it, single entries and tags are replaced by clears. */
    private static final int MAX_PENDING = 10_000;

    static final int MAX_TARGETS_PER_SCRIPT = 500;

    private final KeyLayout layout;
    private final AtomicInteger pendingEverywhere;
    private final Function<List<InvalidationTarget>, CompletableFuture<?>> sender;
    /** With a sequence number, so that a target which is added again during its delivery is sent again. */
    private final Map<InvalidationTarget, Long> missed = new LinkedHashMap<>();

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

    synchronized void add(Collection<InvalidationTarget> targets) {
        long now = ++sequence;
        targets.forEach(target -> missed.put(target, now));
        if (pendingEverywhere.get() - size + missed.size() > MAX_PENDING) {
            List<InvalidationTarget> clears =
                    missed.keySet().stream().map(layout::widen).distinct().toList();
            missed.clear();
            clears.forEach(clear -> missed.put(clear, now));
        }
        recount();
    }

    /** Completes when the backlog is empty, and fails as soon as one script does. Callers share a delivery. */
    CompletableFuture<?> deliver() {
        CompletableFuture<@Nullable Void> started;
        synchronized (this) {
            if (delivery != null) {
                return delivery;
            }
            started = new CompletableFuture<>();
            delivery = started;
        }
        sendNext(started);
        return started;
    }

    @SuppressWarnings("FutureReturnValueIgnored")
    private void sendNext(CompletableFuture<@Nullable Void> started) {
        Map<InvalidationTarget, Long> batch = nextBatch();
        if (batch.isEmpty()) {
            started.complete(null);
            return;
        }
        sender.apply(List.copyOf(batch.keySet())).whenComplete((reply, failure) -> {
            settle(batch, failure == null);
            if (failure == null) {
                sendNext(started);
            } else {
                started.completeExceptionally(failure);
            }
        });
    }

    private synchronized Map<InvalidationTarget, Long> nextBatch() {
        Map<InvalidationTarget, Long> batch = new LinkedHashMap<>();
        missed.entrySet().stream()
                .limit(MAX_TARGETS_PER_SCRIPT)
                .forEach(entry -> batch.put(entry.getKey(), entry.getValue()));
        if (batch.isEmpty()) {
            delivery = null;
        }
        return batch;
    }

    private synchronized void settle(Map<InvalidationTarget, Long> batch, boolean delivered) {
        if (delivered) {
            batch.forEach(missed::remove);
            recount();
        } else {
            delivery = null;
        }
    }

    private void recount() {
        pendingEverywhere.addAndGet(missed.size() - size);
        size = missed.size();
    }
}
