package dev.weir.cache.internal.database;

import com.github.benmanes.caffeine.cache.Caffeine;
import dev.weir.cache.internal.model.TableNames;
import dev.weir.internal.async.OncePerMinute;
import dev.weir.internal.config.Names;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/**
 * Finds the tables of statements in one database. It reads that database's {@link Schema} when it needs to. If that
 * fails, a statement counts for all tables.
 */
final class Catalog {

    private static final Log LOG = LogFactory.getLog(Catalog.class);
    private static final OncePerMinute WARNING = new OncePerMinute();
    /** It holds only names that a database has listed. */
    private static final Set<String> WARNED_ROUTINES = ConcurrentHashMap.newKeySet();

    /** After this long it is replaced, for DDL from outside. */
    private static final long LIFE_NANOS = TimeUnit.MINUTES.toNanos(5);

    /** After a failure to read the schema, it is left alone for this long. */
    private static final long RETRY_NANOS = TimeUnit.SECONDS.toNanos(1);

    private final BooleanSupplier unchanged;
    private final Collection<String> named;
    private final Drift drift;
    private final long madeNanos = System.nanoTime();

    /** By identity, for as long as the statement is known or prepared. */
    private final Map<SqlText, Access> resolved = Caffeine.newBuilder()
            .weakKeys()
            .executor(Runnable::run)
            .<SqlText, Access>build()
            .asMap();

    private volatile @Nullable Schema schema;
    private volatile long failedNanos = madeNanos - RETRY_NANOS;

    /**
     * @param unchanged holds until the application runs DDL
     * @param named the tables that caches name, which are looked at before any statement has them
     */
    Catalog(BooleanSupplier unchanged, Collection<String> named, Drift drift) {
        this.drift = drift;
        this.unchanged = unchanged;
        this.named = named;
    }

    /** Returns the catalog that takes this one's place, or null if DDL has been seen, which invalidated all tables. */
    @Nullable
    Catalog renewed() {
        if (!unchanged.getAsBoolean()) {
            return null;
        }
        drift.compareAllAgain();
        return new Catalog(unchanged, named, drift);
    }

    boolean isCurrent() {
        return System.nanoTime() - madeNanos < LIFE_NANOS && unchanged.getAsBoolean();
    }

    @Nullable
    Schema schema() {
        return schema;
    }

    /** Call it just before the connection runs the statement. */
    Access accessOf(SqlText text, Connection connection) {
        Access known = resolved.get(text);
        if (known != null && !drift.hasMoreToCompare()) {
            return known;
        }

        // SET TRANSACTION and LOCK must be first in their transaction, so the catalog is not read for them.
        if (!text.isUnclear && !text.mayTouchTables()) {
            return Access.NONE;
        }
        if (text.isUnclear || System.nanoTime() - failedNanos < RETRY_NANOS) {
            return Access.UNCLEAR;
        }
        try {
            return resolve(text, connection);
        } catch (SQLException | RuntimeException failure) {
            failedNanos = System.nanoTime();
            if (WARNING.isDue()) {
                LOG.warn("A statement counts as a write to all tables, as the database's catalog could not be read: "
                        + failure);
            }
            return Access.UNCLEAR;
        }
    }

    private Access resolve(SqlText text, Connection connection) throws SQLException {

        Schema known = schema;
        if (known == null) {
            known = Metadata.ask(connection, Schema::new);
            schema = known;
        }
        if (!known.undescribed(named).isEmpty()) {
            describe(known, named, connection);
        }
        describe(known, drift.nextToCompare(), connection);
        describe(known, known.tablesIn(text), connection);
        Access access = accessOf(text, known);
        resolved.put(text, access);
        return access;
    }

    private void describe(Schema known, Collection<String> tables, Connection connection) throws SQLException {
        for (List<String> next = known.undescribed(tables); !next.isEmpty(); next = known.undescribed(tables)) {
            List<String> names = next;
            Metadata.ask(connection, metadata -> {
                for (String name : names) {
                    known.describe(name, metadata);
                }
                return true;
            });
        }
        tables.forEach(table -> drift.compare(table, known.sourcesOf(List.of(table))));
    }

    private static Access accessOf(SqlText text, Schema known) {
        Set<String> tables = known.tablesIn(text);
        List<String> targets = known.targetsOf(text.hasHiddenTarget ? tables : text.targets);
        if (targets == null
                || targets.size() > TableNames.MAX_TABLES
                || (text.hasHiddenTarget && targets.isEmpty())
                || callsWritingRoutine(text, known)) {
            return Access.UNCLEAR;
        }
        List<String> writes = new ArrayList<>(targets);
        if (text.mayDelete) {
            targets.forEach(table -> writes.add(TableNames.deletesOf(table)));
        }
        if (!targets.isEmpty()) {
            writes.add(TableNames.ANY);
        }
        Set<String> reads = known.sourcesOf(tables);
        boolean any = known.callsRoutine(text) || reads.size() > TableNames.MAX_TABLES;
        return new Access(any ? List.of(TableNames.ANY) : List.copyOf(reads), List.copyOf(writes), false);
    }

    private static boolean callsWritingRoutine(SqlText text, Schema known) {
        String routine = known.writingRoutineIn(text).orElse(null);
        if (routine != null && WARNED_ROUTINES.add(routine)) {
            LOG.warn("Each call of the database's function '" + Names.printable(routine)
                    + "' invalidates all caches that have tables, as it may write to any."
                    + " If it writes nothing, declare it STABLE or READS SQL DATA");
        }
        return routine != null;
    }
}
