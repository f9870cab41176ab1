package dev.weir.cache.internal.database;

import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.ResultSet;
import java.sql.Statement;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.support.AopUtils;
import org.springframework.util.ObjectUtils;

/**
 * Follows a connection's commits, and wraps its statements. Nothing that it does for the cache makes one of those fail.
 */
public final class WatchedConnection extends JdbcProxy<Connection> {

    /** Counts the statements that this thread has wrapped. If it grows during a call, an inner proxy has done so. */
    private static final ThreadLocal<int[]> WRAPPED = ThreadLocal.withInitial(() -> new int[1]);

    private final Statements statements;
    private final PendingWrites pending;

    private WatchedConnection(Connection target, TableWatcher watcher) {
        super(target);
        this.pending = new PendingWrites(watcher);
        this.statements = new Statements(target, watcher, pending);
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
        return switch (method.getName()) {
            case "createStatement", "prepareStatement", "prepareCall" -> watch(proxy, method, arguments, call);
            case "getMetaData" -> leadingBackTo(proxy, call.run());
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
        KnownStatement prepared =
                arguments.length > 0 && arguments[0] instanceof String sql ? statements.of(sql) : null;
        boolean updatesRows = ObjectUtils.containsElement(arguments, ResultSet.CONCUR_UPDATABLE);
        if (updatesRows) {
            onDriverAccess();
        }
        return new WatchedStatement(statement, prepared, statements, proxy).newProxy(method.getReturnType());
    }

    private static Object leadingBackTo(Object connection, @Nullable Object metadata) {
        return Proxy.newProxyInstance(
                WatchedConnection.class.getClassLoader(),
                new Class<?>[] {DatabaseMetaData.class},
                (proxy, method, arguments) -> method.getName().equals("getConnection")
                        ? connection
                        : AopUtils.invokeJoinpointUsingReflection(metadata, method, arguments));
    }

    @Override
    void onDriverAccess() {
        statements.assumeAnyAccess();
    }
}
