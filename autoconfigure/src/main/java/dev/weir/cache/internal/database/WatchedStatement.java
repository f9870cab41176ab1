package dev.weir.cache.internal.database;

import dev.weir.cache.internal.database.PendingWrites.TargetCall;
import java.lang.reflect.Method;
import java.sql.ResultSet;
import java.sql.Statement;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Tells a statement's connection what it runs. */
final class WatchedStatement extends JdbcProxy<Statement> {

    /** Past this many different statements, a batch counts for all tables. */
    private static final int MAX_BATCHED = 1_000;

    private static final SqlText UNCLEAR = new SqlText("call");

    private final @Nullable SqlText prepared;

    private final Object connection;
    private final Set<SqlText> batch = new HashSet<>();

    WatchedStatement(Statement target, @Nullable SqlText prepared, Statements statements, Object connection) {
        super(target, statements);
        this.prepared = prepared;

        this.connection = connection;
    }

    @Override
    @Nullable
    Object handle(Object proxy, Method method, @Nullable Object[] arguments, TargetCall call) throws Throwable {
        Object result = follow(method, arguments, call);
        return result instanceof ResultSet rows && method.getReturnType() == ResultSet.class
                ? BackReferences.leadingTo(proxy, rows)
                : result;
    }

    private @Nullable Object follow(Method method, @Nullable Object[] arguments, TargetCall call) throws Throwable {
        switch (method.getName()) {
            case "execute", "executeQuery", "executeUpdate", "executeLargeUpdate" -> {
                return statements.execute(List.of(statementOf(arguments)), call);
            }
            case "addBatch" -> {
                SqlText added = batch.size() < MAX_BATCHED ? statementOf(arguments) : UNCLEAR;
                if (batch.add(added)) {
                    statements.addToBatch(added);
                }
            }
            case "executeBatch", "executeLargeBatch" -> {
                List<SqlText> all = List.copyOf(batch);
                batch.clear();
                return statements.execute(all, call);
            }
            case "getConnection" -> {
                return connection;
            }
            default -> {}
        }
        return call.run();
    }

    private SqlText statementOf(@Nullable Object[] arguments) {
        return arguments.length > 0 && arguments[0] instanceof String sql
                ? statements.of(sql)
                : Objects.requireNonNullElse(prepared, UNCLEAR);
    }
}
