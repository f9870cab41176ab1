package dev.weir.cache.internal.core;

import dev.weir.cache.internal.model.TableNames;
import dev.weir.cache.internal.model.Tables;
import dev.weir.cache.internal.tx.UnitOfWork;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/**
 * The tables that a value depends on.
 *
 * @param tables sorted {@link TableNames}
 * @param sinceNanos the {@link System#nanoTime()} after which a write to one of them outdates the value
 * @param endedNanos when a load that was watched ended; {@link UnitOfWork#NOW} for any other
 * @param isComplete false if {@code auto} has seen nothing of what the load read. The tables are then those that it may
 *     have read
 */
record TablesRead(List<String> tables, long sinceNanos, long endedNanos, boolean isComplete) {

    static final TablesRead NONE = new TablesRead(List.of(), UnitOfWork.NOW, UnitOfWork.NOW, true);

    /** Adds what this thread has read since the load, as storing a value can make its lazy parts load. */
    TablesRead withLaterReads(Database database, Tables setting) {
        Collection<String> later =
                endedNanos == UnitOfWork.NOW ? List.of() : database.readOnThisThreadSince(endedNanos);
        return later.isEmpty()
                ? this
                : new TablesRead(
                        bounded(Stream.concat(tables.stream(), later.stream()).toList(), setting.required()),
                        sinceNanos,
                        endedNanos,
                        true);
    }

    /** Past the bound on an entry's tables, they are replaced by any table. */
    static List<String> bounded(Collection<String> tables, List<String> required) {
        Set<String> sorted = new TreeSet<>(tables);
        sorted.remove(TableNames.WATCHED);
        if (sorted.contains(TableNames.ANY) || sorted.size() + required.size() > TableNames.MAX_TABLES) {
            sorted = new TreeSet<>(List.of(TableNames.ANY));
        }
        sorted.addAll(required);
        return List.copyOf(sorted);
    }
}
