package dev.weir.cache.internal.tx;

import dev.weir.cache.internal.codec.Entities;
import dev.weir.cache.internal.codec.type.LazyLoading;
import dev.weir.cache.internal.local.LocalEntry;
import dev.weir.cache.internal.model.EntryAddress;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The transaction and the {@code EntityManager}s that one call runs in. What it reads may be as old as they are. */
public final class UnitOfWork {

    /** The {@link #beganNanos()} of a call that reads the database as it is. */
    public static final long NOW = Long.MAX_VALUE;

    private final Changes.Parts parts;
    private final @Nullable Transaction transaction;
    private final @Nullable RunningWrite write;
    private final List<JdbcTransaction> connections;
    private final List<BoundEntityManager> entityManagers;
    private final Thread thread = Thread.currentThread();
    private final long beganNanos;
    private final boolean holdsConnection;
    private Set<Object> readOnlyEntities = Set.of();

    UnitOfWork(
            Changes.Parts parts,
            @Nullable Transaction transaction,
            @Nullable RunningWrite write,
            List<JdbcTransaction> connections,
            List<BoundEntityManager> entityManagers,
            long beganNanos,
            boolean holdsConnection) {
        this.parts = parts;
        this.transaction = transaction;
        this.write = write;
        this.connections = connections;
        this.entityManagers = entityManagers;
        this.beganNanos = beganNanos;
        this.holdsConnection = holdsConnection;
    }

    /** The {@link System#nanoTime()} at which the oldest of them began, or {@link #NOW}. */
    public long beganNanos() {
        return beganNanos;
    }

    public boolean isOlderThanCall() {
        return beganNanos != NOW;
    }

    public boolean holdsConnection() {
        return holdsConnection;
    }

    /** Whether what it reads may not be committed yet, so that its values wait for the commit. */
    public boolean writes() {
        return (transaction != null && transaction.writes()) || hasWrittenSql();
    }

    /** Whether a load on another thread would leave a transaction that writes. */
    public boolean writesOnThisThread() {
        return (transaction != null && transaction.thread != null && transaction.writes()) || hasWrittenSql();
    }

    private boolean hasWrittenSql() {
        return !connections.isEmpty() && connections.stream().anyMatch(JdbcTransaction::hasWritten);
    }

    /** Whether a caller that can load must do so, as its edits to a copy of the entry's entities would be lost. */
    public boolean needsOwnEntities(LocalEntry<?> entry) {
        return needsOwnEntities(entry, transaction);
    }

    static boolean needsOwnEntities(LocalEntry<?> entry, @Nullable Transaction transaction) {
        return (transaction != null && transaction.flushesEntities())
                ? entry.holdsEntities()
                : OpenInView.needsOwnEntities(entry, transaction != null);
    }

    public boolean flushesEntities() {
        return transaction != null && transaction.flushesEntities();
    }

    /**
     * Whether its transaction has invalidated or put the entry, or written one of its tables, and so must neither read
     * nor fill it.
     */
    public boolean hasChanged(EntryAddress address) {
        return (transaction != null && transaction.hasChanged(parts, address))
                || (!address.tables().isEmpty()
                        && (connections.stream().anyMatch(each -> each.hasChanged(address)) || mayFlushEdits()));
    }

    /** Whether it is made inside a method that is going to invalidate the entry. A caller that can load must do so. */
    public boolean isInsideWriteOf(EntryAddress address) {
        return write != null && write.reaches(address);
    }

    /** An edit to an entity is a write that no SQL has shown yet, and a query would flush it first. */
    private boolean mayFlushEdits() {
        return flushesEntities()
                && thread.equals(Thread.currentThread())
                && entityManagers.stream().anyMatch(BoundEntityManager::mayHaveEdits);
    }

    /**
     * Whether a load on this thread may get what was read before it, from a persistence context or a mapper's session.
     */
    public boolean remembersReads() {
        if (!isOlderThanCall() || !thread.equals(Thread.currentThread())) {
            return false;
        }
        // Nothing is known of a transaction that the application manages by hand.
        return ThreadResources.databaseResources()
                                .filter(name -> !name.endsWith(".ConnectionHolder"))
                                .count()
                        > entityManagers.size()
                || entityManagers.stream().anyMatch(BoundEntityManager::mayHaveEntities)
                || (transaction == null && !connections.isEmpty());
    }

    /**
     * Whether a load on this thread could read what no commit will write: edits to entities outside a read-write
     * transaction, or the state of one that has failed. Ask before the load.
     */
    public boolean hasUnsavedState() {
        if (transaction != null && transaction.hasFailed()) {
            return true;
        }
        if (entityManagers.isEmpty() || flushesEntities() || !thread.equals(Thread.currentThread())) {
            return false;
        }
        readOnlyEntities = Collections.newSetFromMap(new IdentityHashMap<>());
        return entityManagers.stream().anyMatch(manager -> manager.hasEdits(readOnlyEntities));
    }

    /**
     * Whether a loaded value holds a read-only entity from before the load. Hibernate cannot tell if that was edited.
     */
    public boolean mayHoldUnsavedEntity(@Nullable Object value) {
        return !readOnlyEntities.isEmpty()
                && Entities.in(value).stream().map(LazyLoading::unproxied).anyMatch(readOnlyEntities::contains);
    }

    /** Sends a fill after the outermost commit, or else runs {@code dropped}. */
    public void fillAtCommit(LocalEntry<?> entry, Supplier<CompletableFuture<?>> send, Runnable dropped) {
        if (!add(changes -> changes.fill(new Changes.PendingFill(entry, send, dropped)))) {
            dropped.run();
        }
    }

    /** Invalidates an entry at the commit, if the entities that its value was made of have been edited by then. */
    public void invalidateIfEdited(EntryAddress address, BooleanSupplier edited) {
        add(changes -> changes.invalidateIfEdited(address, edited));
    }

    private boolean add(Consumer<Changes> change) {
        Transaction open = transaction == null ? null : transaction.innermostOpen();
        return open != null && open.add(parts, change);
    }

    @Nullable
    Transaction transaction() {
        return transaction;
    }
}
