package dev.weir.cache.internal.database;

import dev.weir.cache.internal.database.PendingWrites.TargetCall;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Collection;
import org.jspecify.annotations.Nullable;

/** Notes what the statements of one connection read and write. */
final class Statements {

    private final Connection target;
    private final TableWatcher watcher;
    final PendingWrites pending;
    private @Nullable Catalog catalog;

    Statements(Connection target, TableWatcher watcher) {
        this.target = target;
        this.watcher = watcher;
        this.pending = new PendingWrites(watcher);
    }

    /** From now until the connection is closed, it may read or write any table at any time. */
    void assumeAnyAccess() {
        pending.keepUntilClose();
        pending.add(Access.UNCLEAR, false);
        watcher.noteRead(Access.UNCLEAR, true);
    }

    SqlText of(String sql) {
        return watcher.catalogs.statement(sql);
    }

    /**
     * A mapper flushes its batch before a query, so its transaction must not be served an entry that the batch
     * outdates.
     */
    void addToBatch(SqlText statement) throws SQLException {
        if (!target.getAutoCommit()) {
            note(statement, false);
        }
    }

    @Nullable
    Object execute(Collection<SqlText> statements, TargetCall call) throws Throwable {
        boolean autoCommit = target.getAutoCommit();
        boolean writes = false;
        boolean mayCommit = false;
        for (SqlText statement : statements) {
            Access access = note(statement, autoCommit);
            writes |= access.isWrite();
            mayCommit |= statement.isUnclear || statement.controlsTransaction;
        }
        return autoCommit && (writes || mayCommit)
                ? pending.around(call, PendingWrites.End.LIKELY)
                : mayCommit ? pending.around(call, PendingWrites.End.POSSIBLE) : call.run();
    }

    private Access note(SqlText statement, boolean autoCommit) {
        Access access = accessOf(statement);
        if (statement.controlsTransaction) {
            pending.keepUntilClose();
        }
        if (!autoCommit || access.isWrite()) {
            pending.add(access, statement.changesSchema);
        }
        watcher.noteRead(access, !statement.onlyInserts());
        return access;
    }

    private Access accessOf(SqlText statement) {
        try {
            if (catalog == null || !catalog.isCurrent()) {
                catalog = watcher.catalogs.of(target);
            }
            return catalog.accessOf(statement, target);
        } catch (SQLException | RuntimeException noMetadata) {
            return Access.UNCLEAR;
        }
    }
}
