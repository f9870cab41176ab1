package dev.weir.cache.internal.database;

import dev.weir.cache.internal.core.CacheRegistry;
import dev.weir.cache.internal.model.InvalidationTarget;
import dev.weir.cache.internal.model.TableNames;
import dev.weir.cache.internal.tx.JdbcTransaction;
import dev.weir.internal.async.OncePerMinute;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/**
 * The tables that one connection has written since its last commit. They are invalidated by each call that may commit.
 */
final class PendingWrites {

    private static final Log LOG = LogFactory.getLog(PendingWrites.class);
    private static final OncePerMinute WARNING = new OncePerMinute();

    /** A call on the driver. */
    interface TargetCall {
        @Nullable
        Object run() throws Throwable;
    }

    /** What a call does to the connection's transaction. */
    enum End {
        /** It may commit, as DDL does on MySQL. */
        POSSIBLE,
        /** It commits, unless the connection takes part in a larger transaction. */
        LIKELY,
        CERTAIN,
        CLOSE
    }

    private final TableWatcher watcher;
    private final Set<String> written = new HashSet<>();
    private @Nullable JdbcTransaction transaction;
    private boolean wroteAll;
    private boolean changedSchema;

    /** Whether it wrote while the application was starting, and had no caches to invalidate yet. */
    private boolean wroteBeforeCaches;

    private boolean keptUntilClose;

    PendingWrites(TableWatcher watcher) {
        this.watcher = watcher;
    }

    /** Call it when commits may pass unseen. Each call that may commit then invalidates all that was written so far. */
    synchronized void keepUntilClose() {
        keptUntilClose = true;
        add(Access.NONE, false);
    }

    /** Call it before each statement of a transaction, and before any write. */
    synchronized void add(Access access, boolean changesSchema) {
        if (transaction == null) {
            transaction = new JdbcTransaction();
        }
        transaction.joinThread();
        changedSchema |= changesSchema;
        CacheRegistry caches = watcher.caches();
        if (caches == null || !access.isWrite()) {
            wroteBeforeCaches |= access.isWrite();
            return;
        }
        List<InvalidationTarget> targets = new ArrayList<>();
        if (!wroteAll && (access.writesAll() || written.size() > 2 * TableNames.MAX_TABLES)) {
            wroteAll = true;
            targets.add(caches.layout().allTables());
        }
        for (String table :
                changesSchema ? List.of(TableNames.SCHEMA) : wroteAll ? List.<String>of() : access.writes()) {
            if (written.add(table)) {
                targets.add(caches.layout().table(table));
            }
        }
        if (!targets.isEmpty()) {
            caches.writes().write(transaction, targets);
        }
    }

    /**
     * Makes a call that may commit: after the guard has reached Redis, and with the invalidation after it, whatever its
     * outcome.
     */
    @Nullable
    Object around(TargetCall call, End end) throws Throwable {
        JdbcTransaction open;
        boolean ends;
        boolean ddl;
        boolean missed;
        synchronized (this) {
            open = transaction;
            ends = end == End.CLOSE || (end != End.POSSIBLE && !keptUntilClose);
            ddl = changedSchema;
            missed = wroteBeforeCaches;
            if (ends) {
                reset();
            }
        }
        if (open == null) {
            return call.run();
        }
        quietly(open::beforeCommit);
        Throwable failure = null;
        try {
            return call.run();
        } catch (Throwable thrown) {
            failure = thrown;
            throw thrown;
        } finally {
            Throwable thrown = failure;
            if (ddl) {
                watcher.catalogs.forget();
            }
            quietly(ends ? () -> open.end(thrown, end == End.CERTAIN) : open::mayHaveCommitted);
            if (missed) {
                quietly(watcher::noteMissedWrite);
            }
        }
    }

    private void reset() {
        transaction = null;
        written.clear();
        wroteAll = false;
        changedSchema = false;
        wroteBeforeCaches = false;
        keptUntilClose = false;
    }

    /**
     * The application's commit must not fail for the cache. An invalidation that Redis refuses is kept and sent again.
     */
    private static void quietly(Runnable step) {
        try {
            step.run();
        } catch (RuntimeException failure) {
            if (WARNING.isDue()) {
                LOG.error("Redis has not taken the invalidation of a table", failure);
            }
        }
    }
}
