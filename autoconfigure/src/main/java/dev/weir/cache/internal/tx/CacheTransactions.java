package dev.weir.cache.internal.tx;

import static org.springframework.transaction.support.TransactionSynchronizationManager.bindResource;
import static org.springframework.transaction.support.TransactionSynchronizationManager.getResource;
import static org.springframework.transaction.support.TransactionSynchronizationManager.isActualTransactionActive;
import static org.springframework.transaction.support.TransactionSynchronizationManager.isCurrentTransactionReadOnly;
import static org.springframework.transaction.support.TransactionSynchronizationManager.isSynchronizationActive;
import static org.springframework.transaction.support.TransactionSynchronizationManager.registerSynchronization;
import static org.springframework.transaction.support.TransactionSynchronizationManager.unbindResourceIfPossible;

import dev.weir.cache.internal.local.LocalEntry;
import dev.weir.cache.internal.model.EntryAddress;
import dev.weir.cache.internal.model.InvalidationTarget;
import dev.weir.cache.internal.model.KeyLayout;
import dev.weir.cache.internal.remote.Invalidator;
import dev.weir.internal.async.Futures;
import java.util.Collection;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Finds the cache's part in the current thread's transaction. Spring Data brings spring-tx. */
public final class CacheTransactions {

    private final KeyLayout layout;
    private final Invalidator invalidator;

    public CacheTransactions(KeyLayout layout, Invalidator invalidator) {
        this.layout = layout;
        this.invalidator = invalidator;
    }

    /** Returns null if this thread has no transaction, or it has committed and only its callbacks are running. */
    public @Nullable CacheSynchronization join() {
        if (!isSynchronizationActive() || !isActualTransactionActive()) {
            return null;
        }
        if (getResource(this) instanceof CacheSynchronization known && !known.isCompleted()) {
            return known.isOpen() ? known : null;
        }
        // JTA may have completed the last one on another thread, which cannot unbind it from this one.
        unbindResourceIfPossible(this);
        CacheSynchronization joined = new CacheSynchronization(this, layout, invalidator);
        bindResource(this, joined);
        registerSynchronization(joined);
        return joined;
    }

    /** As {@link #join}, but null for a transaction that only reads, whose loads are like any other. */
    public @Nullable CacheSynchronization joinIfWriting() {
        return isSynchronizationActive() && (!isCurrentTransactionReadOnly() || getResource(this) != null)
                ? join()
                : null;
    }

    /** Whether this thread's transaction has invalidated or put the entry, and so must not be served it. */
    public boolean hasChanged(EntryAddress address) {
        return isSynchronizationActive()
                && getResource(this) instanceof CacheSynchronization known
                && known.isOpen()
                && known.hasChanged(address);
    }

    /** Returns what this thread's transaction will store at an address when it commits, or null. */
    public @Nullable LocalEntry<?> pending(Supplier<EntryAddress> address) {
        return isSynchronizationActive() && getResource(this) instanceof CacheSynchronization known && known.isOpen()
                ? known.pending(address.get())
                : null;
    }

    /** Outside a transaction, it invalidates at once whatever the timing. */
    public CompletableFuture<?> invalidate(Collection<InvalidationTarget> targets, InvalidationTiming timing) {
        if (targets.isEmpty()) {
            return Futures.DONE;
        }
        CacheSynchronization transaction = timing == InvalidationTiming.AT_ONCE ? null : join();
        if (transaction != null) {
            transaction.invalidate(targets);
        }
        return transaction != null && timing == InvalidationTiming.AFTER_COMMIT
                ? Futures.DONE
                : invalidator.invalidate(targets);
    }
}
