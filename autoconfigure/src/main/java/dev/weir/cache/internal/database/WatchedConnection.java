package dev.weir.cache.internal.database;

import dev.weir.cache.internal.database.PendingWrites.TargetCall;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.Statement;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ObjectUtils;

/**
 * Follows a connection's commits, and wraps its statements. Nothing that it does for the cache makes one of those fail.
 */
public final class WatchedConnection extends JdbcProxy<Connection> {

    /** Counts the statements that this thread has wrapped. If it grows during a call, an inner proxy has done so. */
    private static final ThreadLocal<int[]> WRAPPED = ThreadLocal.withInitial(() -> new int[1]);

    private WatchedConnection(Connection target, TableWatcher watcher) {
        super(target, new Statements(target, watcher));
    }

    /** Returns a proxy of the declared type. */
    public static Object around(Connection target, Class<?> declared, TableWatcher watcher) {
        return new WatchedConnection(target, watcher).newProxy(declared);
    }

    /** Returns the pool's own connection, if this is a proxy of one. */
    public static @Nullable Object unwrap(@Nullable Object object) {
        return object instanceof Proxy && Proxy.getInvocationHandler(object) instanceof WatchedConnection watched
                ? watched.target
                : object;
    }

    @Override
    @Nullable
    Object handle(Object proxy, Method method, @Nullable Object[] arguments, TargetCall call) throws Throwable {
        PendingWrites pending = statements.pending;
        return switch (method.getName()) {
            case "createStatement", "prepareStatement", "prepareCall" -> watch(proxy, method, arguments, call);
            case "getMetaData" -> BackReferences.leadingTo(proxy, Objects.requireNonNull(call.run()));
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
    private @Nullable Object watch(Object proxy, Method method, @Nullable Object[] arguments, TargetCall call)
            throws Throwable {
        int[] wrapped = WRAPPED.get();
        int before = wrapped[0];
        Object made = call.run();
        if (wrapped[0] != before || !(made instanceof Statement statement)) {
            return made;
        }
        wrapped[0]++;
        SqlText prepared = arguments.length > 0 && arguments[0] instanceof String sql ? statements.of(sql) : null;
        if (ObjectUtils.containsElement(arguments, ResultSet.CONCUR_UPDATABLE)) {
            statements.assumeAnyAccess();
        }
        return new WatchedStatement(statement, prepared, statements, proxy).newProxy(method.getReturnType());
    }
}
