package dev.weir.cache.internal;

import static org.springframework.transaction.support.TransactionSynchronizationManager.bindResource;
import static org.springframework.transaction.support.TransactionSynchronizationManager.getResource;
import static org.springframework.transaction.support.TransactionSynchronizationManager.isActualTransactionActive;
import static org.springframework.transaction.support.TransactionSynchronizationManager.isCurrentTransactionReadOnly;
import static org.springframework.transaction.support.TransactionSynchronizationManager.isSynchronizationActive;
import static org.springframework.transaction.support.TransactionSynchronizationManager.registerSynchronization;
import static org.springframework.transaction.support.TransactionSynchronizationManager.unbindResourceIfPossible;

import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.support.TransactionSynchronization;

/** The cache's work that waits for the commit of one thread-bound transaction. Spring Data brings spring-tx. */
final class Transaction implements TransactionSynchronization {

    /** Past this, invalidations become clears. */
    static final int MAX_INVALIDATIONS = 10_000;
    /** Past this, loaded values are not stored and puts become invalidations. */
    static final int MAX_VALUES = 1_000;

    private record Write(Address address, Supplier<CompletableFuture<?>> send, Runnable dropped) {}

    private final Engine engine;
    private final Map<String, Target> invalidations = new HashMap<>();
    private final Map<String, Write> puts = new LinkedHashMap<>();
    private final List<Write> fills = new ArrayList<>();
    private boolean settled;
    private volatile boolean completed;

    private Transaction(Engine engine) {
        this.engine = engine;
    }

    /** This thread's transaction; null if it has none, or that has committed and only its callbacks are running. */
    static @Nullable Transaction join(Engine engine) {
        if (!isSynchronizationActive() || !isActualTransactionActive()) {
            return null;
        }
        if (getResource(engine) instanceof Transaction known && !known.completed) {
            return known.settled ? null : known;
        }
        // JTA may have completed the last one on another thread, which cannot unbind it from this one.
        unbindResourceIfPossible(engine);
        Transaction joined = new Transaction(engine);
        bindResource(engine, joined);
        registerSynchronization(joined);
        return joined;
    }

    /** As {@link #join}, but null for a transaction that only reads, whose loads are like any other. */
    static @Nullable Transaction joinIfWriting(Engine engine) {
        return isSynchronizationActive() && (!isCurrentTransactionReadOnly() || getResource(engine) != null)
                ? join(engine)
                : null;
    }

    static boolean hasInvalidated(Engine engine, Address address) {
        return isSynchronizationActive()
                && getResource(engine) instanceof Transaction known
                && !known.settled
                && known.covers(address);
    }

    /** Whether this transaction has invalidated or put the entry, and so must neither read nor fill it. */
    boolean covers(Address address) {
        return puts.containsKey(address.key()) || isInvalidated(address);
    }

    private boolean isInvalidated(Address address) {
        return !invalidations.isEmpty()
                && engine.layout.watched(address).stream().anyMatch(invalidations::containsKey);
    }

    void invalidate(Collection<Target> targets) {
        targets.forEach(target -> invalidations.put(target.id(), target));
        if (invalidations.size() > MAX_INVALIDATIONS) {
            List<Target> clears =
                    invalidations.values().stream().map(engine.layout::widen).toList();
            invalidations.clear();
            clears.forEach(clear -> invalidations.put(clear.id(), clear));
        }
    }

    void put(Address address, Supplier<CompletableFuture<?>> send) {
        Write put = new Write(address, send, () -> invalidate(List.of(engine.layout.entry(address))));
        if (puts.size() + fills.size() < MAX_VALUES) {
            puts.put(address.key(), put);
        } else {
            put.dropped().run();
        }
    }

    void fill(Address address, Supplier<CompletableFuture<?>> send, Runnable dropped) {
        if (puts.size() + fills.size() < MAX_VALUES) {
            fills.add(new Write(address, send, dropped));
        } else {
            dropped.run();
        }
    }

    /** Before the application's own callbacks, so that they read what was committed. */
    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE;
    }

    @Override
    public void suspend() {
        unbindResourceIfPossible(engine);
    }

    @Override
    public void resume() {
        bindResource(engine, this);
    }

    /** Any value held here may stem from the writes that were undone. */
    @Override
    public void savepointRollback(Object savepoint) {
        dropValues();
    }

    @Override
    public void afterCommit() {
        settled = true;
        List<CompletableFuture<?>> sent = new ArrayList<>();
        for (Write fill : fills) {
            if (covers(fill.address())) {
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
        sent.add(engine.invalidator.invalidate(invalidations.values()));
        new CallerThread().await(Futures.all(sent));
    }

    /** This alone is called when the transaction was joined during another {@code afterCommit}. */
    @Override
    public void afterCompletion(int status) {
        completed = true;
        unbindResourceIfPossible(engine);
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
    }
}
