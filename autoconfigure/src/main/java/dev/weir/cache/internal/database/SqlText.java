package dev.weir.cache.internal.database;

import java.util.ArrayDeque;
import java.util.Collections;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What the text of a statement, or of several, says about tables. It is no parser: it looks at words and their
 * neighbours.
 */
final class SqlText {

    /** Longer text is not read, and counts as unclear. */
    static final int MAX_LENGTH = 1 << 20;

    /** The statements that touch only the tables which they name. */
    private static final Set<String> CLEAR = words("select with values table insert update delete merge replace upsert"
            + " show explain describe desc set reset use savepoint release listen unlisten notify analyze vacuum");

    private static final Set<String> CONTROL = words("begin start commit rollback end abort lock unlock xa");
    private static final Set<String> AFTER_BEGIN = words("; transaction tran work isolation read");
    private static final Set<String> DDL = words("create alter drop");
    private static final Set<String> TEMPORARY = words("temp temporary local global");

    /** After these, a verb is a lock, or a part of an upsert or a merge that names no table of its own. */
    private static final Set<String> BEFORE_NO_WRITE = words("for key do then .");

    private static final Set<String> AFTER_TABLES =
            words("where group order having set limit union intersect except returning window values for");
    private static final Set<String> SUBQUERY = words("select with values");

    private static final Set<String> BEYOND_INSERT =
            words("select table update delete returning output ignore conflict");

    private enum Clause {
        NONE,
        QUERY,
        FROM
    }

    /** Every word and quoted name. Any of them may be a table. */
    final Set<String> names = new HashSet<>();

    /** Those that stand where a table must. */
    final Set<String> tables = new HashSet<>();

    /** Those that a parenthesis follows. */
    final Set<String> calls = new HashSet<>();

    /** The tables that it writes, where their place shows that. */
    final Set<String> targets = new HashSet<>();

    /** Whether it may write any table that it names. */
    boolean hasHiddenTarget;

    boolean mayDelete;

    /** Whether it gives rows. */
    boolean isQuery;

    /** Whether it may touch tables that it does not name, as a procedure or DDL does. */
    boolean isUnclear;

    boolean changesSchema;

    /** Whether it begins or ends a transaction behind the driver's back. */
    boolean controlsTransaction;

    /** The tokens, while the constructor runs. */
    private List<String> tokens = List.of();

    SqlText(String sql) {
        if (sql.length() > MAX_LENGTH) {
            isUnclear = true;
            return;
        }
        SqlTokens read = new SqlTokens(sql);
        tokens = read.all();
        scan();
        hasHiddenTarget |= read.isAmbiguous() && !targets.isEmpty();
        tokens = List.of();
    }

    private static Set<String> words(String text) {
        return Set.of(text.split(" ", -1));
    }

    private void scan() {
        Set<String> withQueries = new HashSet<>();
        Deque<Clause> outer = new ArrayDeque<>();
        Clause clause = Clause.NONE;
        boolean begins = true;
        for (int i = 0; i < tokens.size(); i++) {
            String token = at(i);
            String name = nameAt(i);
            if (name != null) {
                names.add(name);
                if (at(i + 1).equals("(")) {
                    calls.add(name);
                } else if (at(i + 1).equals("as") && at(i + 2).equals("(")) {
                    withQueries.add(name);
                }
                if (begins) {
                    classify(i);
                }
                noteWrite(i, begins);
            }
            begins = token.equals(";") || (begins && name == null);
            switch (token) {
                case "(" -> {
                    outer.push(clause);
                    clause = Clause.NONE;
                }
                case ")" -> clause = outer.isEmpty() ? Clause.NONE : outer.pop();
                case "select", "update", "delete", "merge" -> clause = Clause.QUERY;
                default -> {
                    boolean from = token.equals("from")
                            && clause != Clause.NONE
                            && !at(i - 1).equals("distinct");
                    if (from || token.equals("join") || (token.equals(",") && clause == Clause.FROM)) {
                        clause = Clause.FROM;
                        noteSource(i + 1);
                    } else if (clause == Clause.FROM && AFTER_TABLES.contains(token)) {
                        clause = Clause.QUERY;
                    }
                }
            }
        }
        // These stand where a table does, and are none: a WITH query, with or without a list of columns, and DUAL.
        tables.removeAll(withQueries);
        tables.removeAll(calls);
        tables.remove("dual");
        tables.addAll(targets);
    }

    /** Takes the first word of a statement. */
    private void classify(int i) {
        String word = at(i);
        String next = at(i + 1);
        if (CONTROL.contains(word)) {
            controlsTransaction = true;
            isUnclear |= word.equals("begin") && !AFTER_BEGIN.contains(next);
        } else if (word.equals("set")) {
            controlsTransaction |= tokens.contains("autocommit");
            isUnclear |= next.equals("statement");
        } else {
            isUnclear |= !CLEAR.contains(word) && !(word.equals("call") && next.equals("next"));
            changesSchema |= word.equals("rename");
            isQuery |= SUBQUERY.contains(word) || word.equals("table");
        }
    }

    private void noteWrite(int i, boolean isFirst) {
        if (BEFORE_NO_WRITE.contains(at(i - 1)) || (!isFirst && at(i + 1).equals("("))) {
            // A merge may delete after its THEN, which its own verb has noted.
            return;
        }
        String word = at(i);
        switch (word) {
            case "into" -> target(i + 1);
            case "insert" ->
                hasHiddenTarget |= !at(i + 1).equals("into") && !at(i + 2).equals("into");
            case "merge", "replace", "upsert" -> {
                boolean into = at(i + 1).equals("into");
                mayDelete |= into || isFirst;
                hasHiddenTarget |= !into && isFirst;
            }
            case "update" -> {
                int after = target(i + 1);
                int alias = at(after).equals("as") ? after + 1 : after;
                hasHiddenTarget |= !at(after).equals("set")
                        && !(nameAt(alias) != null && at(alias + 1).equals("set"));
            }
            case "delete" -> {
                mayDelete = true;
                hasHiddenTarget |= !at(i + 1).equals("from") || Set.of(",", ".").contains(at(target(i + 2)));
            }
            default -> {
                // SQL Server needs no semicolon before these.
                isUnclear |=
                        DDL.contains(word) || word.equals("truncate") || word.equals("exec") || word.equals("execute");
                changesSchema |= DDL.contains(word) && !TEMPORARY.contains(at(i + 1));
            }
        }
    }

    /** Notes the table that is written, and returns the position after it. */
    private int target(int from) {
        int last = lastPart(at(from).equals("only") ? from + 1 : from);
        String name = nameAt(last);
        if (name != null) {
            targets.add(name);
        }
        hasHiddenTarget |= name == null && !at(last).equals("@");
        return last + 1;
    }

    private void noteSource(int from) {
        int first = from;
        while (at(first).equals("(") || at(first).equals("only") || at(first).equals("lateral")) {
            first++;
        }
        int last = lastPart(first);
        String name = nameAt(last);
        if (name != null && !SUBQUERY.contains(at(last)) && !at(last + 1).equals("(")) {
            tables.add(name);
        }
    }

    /** Passes over a catalog and a schema. */
    private int lastPart(int first) {
        int last = first;
        while (at(last + 1).equals(".")
                && (nameAt(last + 2) != null || at(last + 2).equals("."))) {
            last += nameAt(last + 2) != null ? 2 : 1;
        }
        return last;
    }

    private @Nullable String nameAt(int i) {
        String token = at(i);
        if (token.startsWith(SqlTokens.QUOTED)) {
            return token.length() > 1 ? token.substring(1) : null;
        }
        return SqlTokens.isInWord(token.charAt(0)) ? token : null;
    }

    private String at(int i) {
        return i >= 0 && i < tokens.size() ? tokens.get(i) : ";";
    }

    /** Whether it adds rows, and tells its caller nothing of those that were there. */
    boolean onlyInserts() {
        return !isUnclear && names.contains("insert") && Collections.disjoint(names, BEYOND_INSERT);
    }

    boolean mayTouchTables() {
        return isQuery || hasHiddenTarget || !tables.isEmpty() || !calls.isEmpty();
    }
}
