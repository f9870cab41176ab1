package dev.weir.cache.internal.database;

import java.util.Collections;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Code that the database runs when a table is written: a trigger, or a rule of PostgreSQL.
 *
 * @param mayWrite the names in its code that may be tables which it writes; null if it may write any
 */
record Trigger(String table, @Nullable Set<String> mayWrite) {

    /** With these words, code runs SQL that its text does not show. */
    private static final Set<String> RUNS_OTHER_SQL = Set.of("execute", "exec", "call", "truncate");

    /** Takes null for code that the database does not show, or that is not SQL. */
    static Trigger of(String table, @Nullable String code, Predicate<SqlText> callsWritingRoutine) {
        if (code == null || code.length() > SqlText.MAX_LENGTH) {
            return new Trigger(table, null);
        }
        SqlText text = new SqlText(code);
        if (callsWritingRoutine.test(text) || !Collections.disjoint(text.names, RUNS_OTHER_SQL)) {
            return new Trigger(table, null);
        }
        return new Trigger(table, text.hasHiddenTarget ? text.names : text.targets);
    }
}
