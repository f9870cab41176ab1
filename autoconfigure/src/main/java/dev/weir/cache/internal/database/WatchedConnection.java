package dev.weir.cache.internal.database;

import dev.weir.internal.aop.Call;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.Statement;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ObjectUtils;

/** Follows a connection's commits, and wraps its statements. Nothing that it does for the cache makes one of those fail. */
public final class WatchedConnection extends JdbcProxy<Connection> {

    /** How many statements this thread has had wrapped. */
    private static final ThreadLocal<int[]> WRAPPED = ThreadLocal.withInitial(() -> new int[1]);

    private final Statements statements;
    private final PendingWrites pending;

    private WatchedConnection(Connection target, TableWatcher watcher) {
        super(target);

        this.pending = new PendingWrites(watcher);
        this.statements = new Statements(target, watcher, pending);
    }

    public static Connection around(Connection target, TableWatcher watcher) {
        return (Connection) new WatchedConnection(target, watcher).newProxy();
    }

    @Override
    @Nullable
    Object handle(Object proxy, String method, @Nullable Object[] arguments, Call call) throws Throwable {
        return switch (method) {
            case "createStatement", "prepareStatement", "prepareCall" -> watch(proxy, arguments, call);
            case "commit" -> pending.around(call, PendingWrites.End.CERTAIN);
            case "rollback" -> arguments.length == 0 ? pending.around(call, PendingWrites.End.CERTAIN) : call.run();
            case "setAutoCommit" ->
                Boolean.TRUE.equals(arguments[0]) ? pending.around(call, PendingWrites.End.LIKELY) : call.run();
            case "setTransactionIsolation" -> pending.around(call, PendingWrites.End.POSSIBLE);
            case "close", "abort" -> pending.around(call, PendingWrites.End.CLOSE);
            default -> call.run();
        };
    }

    /** Where one data source wraps another, only the innermost watches, as that sees the real commit. */
    private @Nullable Object watch(Object proxy, @Nullable Object[] arguments, Call call) throws Throwable {
        int[] wrapped = WRAPPED.get();
        int before = wrapped[0];
        Object made = call.run();
        if (wrapped[0] != before || !(made instanceof Statement statement)) {
            return made;
        }
        wrapped[0]++;
        KnownStatement prepared =
                arguments.length > 0 && arguments[0] instanceof String sql ? statements.of(sql) : null;
        boolean updatesRows = ObjectUtils.containsElement(arguments, ResultSet.CONCUR_UPDATABLE);
        if (updatesRows) {
            loseSight();
        }
        return new WatchedStatement(statement, prepared, statements, proxy).newProxy();
    }

    @Override
    void loseSight() {
        statements.loseSight();
    }
}
