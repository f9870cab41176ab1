package dev.weir.cache.internal.tx;

import dev.weir.cache.internal.local.LocalEntry;
import dev.weir.cache.internal.model.EntryAddress;
import dev.weir.internal.async.Futures;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.support.TransactionSynchronization;

/**
 * One transaction, thread-bound or reactive, and the changes that wait for its end. All applications in a JVM share it,
 * as they share Spring's.
 */
final class Transaction {

    /**
     * The one that was suspended for this. If it has another transaction manager, code inside this can still write to
     * it.
     */
    final @Nullable Transaction outer;

    /** Null for a reactive transaction. */
    final @Nullable Thread thread;

    /** A {@link System#nanoTime()}, or null if Weir has not seen it begin. */
    final @Nullable Long beganNanos;

    private final boolean readOnly;
    private final Map<Changes.Parts, Changes> changes = new ConcurrentHashMap<>();
    private final AtomicInteger suspensions = new AtomicInteger();
    private volatile boolean suspended;
    private volatile boolean commitWasTried;
    private volatile boolean ended;
    private volatile boolean committed;

    Transaction(@Nullable Transaction outer, @Nullable Thread thread, @Nullable Long beganNanos, boolean readOnly) {
        this.outer = outer == null ? null : outer.innermostOpen();
        this.thread = thread;
        this.beganNanos = beganNanos;
        this.readOnly = readOnly;
        if (outer != null) {
            outer.suspensions.incrementAndGet();
        }
    }

    /** Returns this one or, once only its callbacks are running, the nearest that has not ended. */
    @Nullable
    Transaction innermostOpen() {
        return !ended ? this : outer == null ? null : outer.innermostOpen();
    }

    /** Whether what is read now may not be committed yet. */
    boolean writes() {
        return (!ended && (!readOnly || changes.values().stream().anyMatch(Changes::isWrite)))
                || (outer != null && outer.writes());
    }

    /** Whether edits to the entities that it loads now are written. */
    boolean flushesEntities() {
        return !readOnly && !suspended && !ended;
    }

    boolean hasFailed() {
        return ended && !committed;
    }

    boolean isSuspended() {
        return suspended;
    }

    /** If this grows during a call, the call has run code outside this transaction. */
    int suspensions() {
        return suspensions.get();
    }

    void setSuspended(boolean now) {
        suspended = now;
        suspensions.incrementAndGet();
    }

    boolean hasChanged(Changes.Parts application, EntryAddress address) {
        Changes own = ended || suspended ? null : changes.get(application);
        return own != null && own.reach(address);
    }

    @Nullable
    LocalEntry<?> pending(Changes.Parts application, Supplier<EntryAddress> address) {
        Changes own = ended || suspended ? null : changes.get(application);
        return own == null ? null : own.pending(address.get());
    }

    /** Adds to its changes. Returns false, and does nothing, if it has ended. */
    synchronized boolean add(Changes.Parts application, Consumer<Changes> change) {
        if (!ended) {
            change.accept(changes.computeIfAbsent(application, parts -> new Changes(parts, true)));
        }
        return !ended;
    }

    /** Completes when the commit may go ahead. */
    CompletableFuture<?> beforeCommit() {
        commitWasTried = true;
        return allGuards();
    }

    CompletableFuture<?> allGuards() {
        return Futures.all(changes.values().stream().map(Changes::allGuards).toList());
    }

    /** Any waiting value may have been read from the writes that were undone. */
    void savepointRollback() {
        changes.values().forEach(Changes::dropValues);
    }

    /**
     * Inside a JTA transaction that it did not begin, Spring reports a commit before the real one. So if Weir has not
     * seen the beginning, it only invalidates now, and does the rest on completion.
     */
    CompletableFuture<?> afterCommit() {
        return beganNanos != null
                ? afterCompletion(TransactionSynchronization.STATUS_COMMITTED)
                : Futures.all(
                        changes.values().stream().map(Changes::invalidateEarly).toList());
    }

    /** Invalidates whatever the outcome, as JPA reports a commit whose reply was lost as a rollback. */
    CompletableFuture<?> afterCompletion(int status) {
        synchronized (this) {
            if (ended) {
                return Futures.DONE;
            }
            committed = status == TransactionSynchronization.STATUS_COMMITTED;
            ended = true;
        }
        boolean inDoubt = !committed && (commitWasTried || status == TransactionSynchronization.STATUS_UNKNOWN);
        List<CompletableFuture<?>> sent = new ArrayList<>();
        changes.forEach((application, own) -> {
            if (committed) {
                own.invalidateEdited();
            } else {
                own.dropValues();
            }
            if (outer != null) {
                boolean outerWrites = outer.writes();
                outer.add(application, outers -> {
                    if (outerWrites) {
                        own.deferValuesTo(outers);
                    }
                    own.repeatIn(outers);
                });
            }
            sent.add(own.send(inDoubt));
        });
        return Futures.all(sent);
    }
}
