package dev.weir.cache.internal.tx;

import static org.springframework.transaction.support.TransactionSynchronizationManager.bindResource;
import static org.springframework.transaction.support.TransactionSynchronizationManager.unbindResourceIfPossible;

import dev.weir.cache.internal.local.LocalEntry;
import dev.weir.cache.internal.model.EntryAddress;
import dev.weir.cache.internal.model.InvalidationTarget;
import dev.weir.cache.internal.model.KeyLayout;
import dev.weir.cache.internal.remote.Invalidator;
import dev.weir.internal.async.CallerThread;
import dev.weir.internal.async.Futures;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.support.TransactionSynchronization;

/** The cache's work that waits for the commit of one thread-bound transaction. */
public final class CacheSynchronization implements TransactionSynchronization {

    /** Past this, invalidations become clears. */
    private static final int MAX_INVALIDATIONS = 10_000;
    /** Past this, loaded values are not stored and puts become invalidations. */
    private static final int MAX_VALUES = 1_000;

    private record Write(LocalEntry<?> entry, Supplier<CompletableFuture<?>> send, Runnable dropped) {
        EntryAddress address() {
            return entry.address();
        }
    }

    /** A put that followed an invalidation of its key, whose fence the commit's invalidation will therefore remove. */
    private record LatePut(Write write, Supplier<CompletableFuture<?>> sendAnew) {}

    private final Object resourceKey;
    private final KeyLayout layout;
    private final Invalidator invalidator;
    private final Map<String, InvalidationTarget> invalidations = new HashMap<>();
    private final Map<String, Write> puts = new LinkedHashMap<>();
    private final Map<String, LatePut> latePuts = new LinkedHashMap<>();
    private final List<Write> fills = new ArrayList<>();
    private boolean settled;
    private volatile boolean completed;

    CacheSynchronization(Object resourceKey, KeyLayout layout, Invalidator invalidator) {
        this.resourceKey = resourceKey;
        this.layout = layout;
        this.invalidator = invalidator;
    }

    /** Whether it still collects work: false from the commit on. */
    boolean isOpen() {
        return !settled;
    }

    boolean isCompleted() {
        return completed;
    }

    /** Whether this transaction has invalidated or put the entry, and so must neither read nor fill it. */
    public boolean hasChanged(EntryAddress address) {
        return puts.containsKey(address.key()) || isInvalidated(address);
    }

    /** Returns the value that this transaction will store at its commit, unless that has been invalidated since. */
    @Nullable
    LocalEntry<?> pending(EntryAddress address) {
        LatePut late = latePuts.get(address.key());
        Write write = late != null ? late.write() : puts.get(address.key());
        for (int i = fills.size() - 1; write == null && i >= 0; i--) {
            write = fills.get(i).address().key().equals(address.key()) ? fills.get(i) : null;
        }
        return write != null
                        && write.address().shape().equals(address.shape())
                        && (late != null || !isInvalidated(address))
                        && write.entry().isValidFor(address.tags())
                ? write.entry()
                : null;
    }

    private boolean isInvalidated(EntryAddress address) {
        return !invalidations.isEmpty() && layout.targetIds(address).stream().anyMatch(invalidations::containsKey);
    }

    void invalidate(Collection<InvalidationTarget> targets) {
        targets.forEach(target -> invalidations.put(target.id(), target));
        if (!latePuts.isEmpty()) {
            Set<String> ids = targets.stream().map(InvalidationTarget::id).collect(Collectors.toSet());
            latePuts.values()
                    .removeIf(late ->
                            layout.targetIds(late.write().address()).stream().anyMatch(ids::contains));
        }
        if (invalidations.size() > MAX_INVALIDATIONS) {
            List<InvalidationTarget> clears =
                    invalidations.values().stream().map(layout::widen).toList();
            invalidations.clear();
            clears.forEach(clear -> invalidations.put(clear.id(), clear));
        }
    }

    /** Takes the write behind the fence that the put has, and one that takes a new fence first. */
    public void put(LocalEntry<?> entry, Supplier<CompletableFuture<?>> send, Supplier<CompletableFuture<?>> sendAnew) {
        EntryAddress address = entry.address();
        Write put = new Write(entry, send, () -> invalidate(List.of(layout.entry(address))));
        if (puts.size() + fills.size() < MAX_VALUES) {
            puts.put(address.key(), put);
            if (isInvalidated(address)) {
                latePuts.put(address.key(), new LatePut(put, sendAnew));
            }
        } else {
            put.dropped().run();
        }
    }

    public void fill(LocalEntry<?> entry, Supplier<CompletableFuture<?>> send, Runnable dropped) {
        if (puts.size() + fills.size() < MAX_VALUES) {
            fills.add(new Write(entry, send, dropped));
        } else {
            dropped.run();
        }
    }

    /** Runs before the application's own commit callbacks, so that they do not read the old entries. */
    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE;
    }

    @Override
    public void suspend() {
        unbindResourceIfPossible(resourceKey);
    }

    @Override
    public void resume() {
        bindResource(resourceKey, this);
    }

    /** Drops the waiting values, as any of them may have been read from the writes that were undone. */
    @Override
    public void savepointRollback(Object savepoint) {
        dropValues();
    }

    @Override
    public void afterCommit() {
        settled = true;
        List<CompletableFuture<?>> sent = new ArrayList<>();
        for (Write fill : fills) {
            if (hasChanged(fill.address())) {
                fill.dropped().run();
            } else {
                sent.add(fill.send().get());
            }
        }
        for (Write put : puts.values()) {
            if (!isInvalidated(put.address())) {
                sent.add(put.send().get());
            }
        }
        // Another's invalidation since the put still beats it. That must be seen before this one breaks the same
        // stamps.
        List<LatePut> late = latePuts.values().stream()
                .filter(put -> put.write().entry().isValidFor(List.of()))
                .toList();
        sent.add(invalidator
                .invalidate(invalidations.values())
                .thenCompose(done -> Futures.all(
                        late.stream().map(put -> put.sendAnew().get()).toList())));
        CallerThread.await(Futures.all(sent));
    }

    /** Also does the commit's work if this was registered too late for it, during another {@code afterCommit}. */
    @Override
    public void afterCompletion(int status) {
        completed = true;
        unbindResourceIfPossible(resourceKey);
        if (settled) {
            return;
        }
        if (status != STATUS_COMMITTED) {
            dropValues();
        }
        if (status != STATUS_ROLLED_BACK) {
            afterCommit();
        }
        settled = true;
    }

    private void dropValues() {
        fills.forEach(fill -> fill.dropped().run());
        fills.clear();
        puts.values().forEach(put -> put.dropped().run());
        puts.clear();
        latePuts.clear();
    }
}
