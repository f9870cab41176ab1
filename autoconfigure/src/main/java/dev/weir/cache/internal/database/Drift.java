package dev.weir.cache.internal.database;

import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;

/**
 * Notices DDL from outside the application. An entry keeps the tables that it was loaded with, so once a view, a
 * foreign key or a trigger has changed, it may miss writes. This remembers what each table depended on in earlier
 * catalogs.
 */
final class Drift {

    /** Past this many, a table is not remembered. */
    private static final int MAX_TABLES = 10_000;

    private final Map<String, Set<String>> sources = new ConcurrentHashMap<>();
    private final Queue<String> toCompare = new ConcurrentLinkedQueue<>();
    private final Runnable invalidateAll;

    Drift(Runnable invalidateAll) {
        this.invalidateAll = invalidateAll;
    }

    /**
     * Call it when the catalog is replaced. A hit runs no SQL, so no statement may ever name some of the tables again.
     */
    void compareAllAgain() {
        Set<String> waiting = Set.copyOf(toCompare);
        sources.keySet().stream().filter(table -> !waiting.contains(table)).forEach(toCompare::add);
    }

    boolean hasMoreToCompare() {
        return !toCompare.isEmpty();
    }

    /** Returns one table or none, so that no statement waits for many. */
    List<String> nextToCompare() {
        String table = toCompare.poll();
        return table == null ? List.of() : List.of(table);
    }

    /** Invalidates all tables if this one has come to depend on more. */
    void compare(String table, Set<String> now) {
        Set<String> before = sources.size() < MAX_TABLES ? sources.put(table, now) : sources.replace(table, now);
        if (before != null && !before.containsAll(now)) {
            invalidateAll.run();
        }
    }
}
