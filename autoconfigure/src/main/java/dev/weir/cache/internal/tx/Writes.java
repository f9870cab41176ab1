package dev.weir.cache.internal.tx;

import dev.weir.cache.internal.local.LocalEntry;
import dev.weir.cache.internal.model.EntryAddress;
import dev.weir.cache.internal.model.InvalidationTarget;
import dev.weir.cache.internal.model.KeyLayout;
import dev.weir.cache.internal.model.Writers;
import dev.weir.cache.internal.remote.Invalidator;
import dev.weir.internal.async.CallerThread;
import dev.weir.internal.async.Futures;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import reactor.util.context.Context;
import reactor.util.context.ContextView;

/** Where one application's calls find their unit of work, and begin their writes. */
public final class Writes {

    private final Changes.Parts parts;
    private final TransactionTracker tracker;
    private final UnitOfWork none;
    private final AtomicReference<CompletableFuture<?>> slowGuard = new AtomicReference<>(Futures.DONE);

    /** A transaction or a session that Weir has not seen begin may be of any age, so it counts as begun then. */
    private final long startedNanos = System.nanoTime();

    /** {@code onInvalidation} hears what each write invalidates, and when that has been sent. */
    public Writes(
            KeyLayout layout,
            Invalidator invalidator,
            TransactionTracker tracker,
            ScheduledExecutorService timer,
            BiConsumer<Collection<InvalidationTarget>, CompletableFuture<?>> onInvalidation) {
        this.parts = new Changes.Parts(layout, invalidator, new Repeats(invalidator, timer), onInvalidation);
        this.tracker = tracker;
        this.none = new UnitOfWork(parts, null, null, List.of(), List.of(), UnitOfWork.NOW, false);
    }

    /** For a call that is to ignore its transaction. */
    public UnitOfWork none() {
        return none;
    }

    /** Call it on the caller's thread. */
    public UnitOfWork unitOf(ContextView context) {
        Transaction transaction = tracker.current(context);
        Map<Object, Object> resources = TransactionSynchronizationManager.getResourceMap();
        List<JdbcTransaction> connections = JdbcTransaction.open();
        RunningWrite write = RunningWrite.around(context);
        if (transaction == null && write == null && resources.isEmpty() && connections.isEmpty()) {
            return none;
        }
        long began = UnitOfWork.NOW;
        for (Transaction each = transaction; each != null; each = each.outer) {
            began = Math.min(began, Objects.requireNonNullElse(each.beganNanos, startedNanos));
        }
        for (JdbcTransaction each : connections) {
            began = Math.min(began, each.beganNanos);
        }
        List<BoundEntityManager> entityManagers = ThreadResources.entityManagers();
        boolean holdsConnection = transaction != null || !connections.isEmpty();
        for (BoundEntityManager manager : entityManagers) {
            began = Math.min(began, Objects.requireNonNullElse(manager.beganNanos(), startedNanos));
            holdsConnection |= manager.holdsConnection();
        }
        // With PROPAGATION_SUPPORTS, a connection or a mapper's session stays bound although there is no transaction.
        if (transaction == null && ThreadResources.databaseResources().count() > entityManagers.size()) {
            began = Math.min(began, startedNanos);
            holdsConnection = true;
        }
        return new UnitOfWork(parts, transaction, write, connections, entityManagers, began, holdsConnection);
    }

    /**
     * Whether a call may be served a local entry. It is the short form of {@link #unitOf}, for hits.
     *
     * @param canLoad whether the caller can load an entity instead, as a transaction needs its own instance to edit
     */
    public boolean mayServe(LocalEntry<?> entry, ContextView context, boolean canLoad) {
        RunningWrite write = canLoad ? RunningWrite.around(context) : null;
        if (write != null && write.reaches(entry.address())) {
            return false;
        }
        Transaction transaction = tracker.current(context);
        if ((transaction != null || JdbcTransaction.anyHasWritten())
                && !entry.address().tables().isEmpty()
                && unitOf(context).hasChanged(entry.address())) {
            return false;
        }
        if (transaction != null && transaction.hasChanged(parts, entry.address())) {
            return false;
        }
        return !canLoad || !UnitOfWork.needsOwnEntities(entry, transaction);
    }

    /** Whether a read by hand must miss, as its edits to copies of entities would be lost. A put may be the only copy. */
    public boolean mustBeLoaded(LocalEntry<?> entry) {
        return !entry.wasPut()
                && entry.holdsEntities()
                && UnitOfWork.needsOwnEntities(entry, tracker.current(Context.empty()));
    }

    /** Call it on the caller's thread, with the value that a caller who could have loaded it has got from an entry. */
    public void served(LocalEntry<?> entry, @Nullable Object value) {
        OpenInView.served(parts, entry, value);
    }

    /** Returns what the call's transaction will store at an address when it commits, or null. */
    public @Nullable LocalEntry<?> pending(Supplier<EntryAddress> address, ContextView context, boolean canLoad) {
        Transaction transaction = tracker.current(context);
        LocalEntry<?> entry = transaction == null ? null : transaction.pending(parts, address);
        if (entry == null || !canLoad) {
            return entry;
        }
        return entry.holdsEntities() || unitOf(context).isInsideWriteOf(entry.address()) ? null : entry;
    }

    /** Call it on the caller's thread. */
    public Write begin(ContextView context) {
        return new Write(parts, unitOf(context), slowGuard);
    }

    /** Invalidates by hand: when this thread's transaction ends or, if it has none, at once. */
    public CompletableFuture<?> invalidate(Collection<InvalidationTarget> targets) {
        Transaction transaction = tracker.current(Context.empty());
        if (transaction != null && transaction.suspensions() > 0) {
            // The write may have been committed already, by a transaction inside this one.
            return invalidateNowAndAtEnd(targets);
        }
        Write write = begin(Context.empty());
        write.invalidate(targets);
        return write.end(null);
    }

    /** Invalidates at once, and again when this thread's transaction ends. */
    public CompletableFuture<?> invalidateNowAndAtEnd(Collection<InvalidationTarget> targets) {
        Transaction transaction = tracker.current(Context.empty());
        Transaction open = transaction == null ? null : transaction.innermostOpen();
        boolean repeated = open != null && open.add(parts, changes -> changes.invalidate(targets));
        CompletableFuture<?> sent = invalidateNow(targets);
        if (!repeated) {
            parts.onInvalidation().accept(targets, sent);
        }
        return sent;
    }

    /** Call it before a statement that writes. It sends the guard, and does not wait for it. */
    public void write(JdbcTransaction connection, List<InvalidationTarget> tables) {
        connection.write(parts, this::repeatAtEnd, tables);
    }

    /** Has this thread's transaction, if there is one, repeat some invalidations. It waits for their guard. */
    private void repeatAtEnd(Changes changes) {
        Transaction transaction = tracker.current(Context.empty());
        Transaction open = transaction == null ? null : transaction.innermostOpen();
        if (open != null && open.add(parts, changes::repeatIn)) {
            CallerThread.await(open.allGuards());
        }
    }

    /** Invalidates at once, whatever the transaction. */
    public CompletableFuture<?> invalidateNow(Collection<InvalidationTarget> targets) {
        return parts.invalidator().invalidate(targets, Writers.ANY);
    }
}
