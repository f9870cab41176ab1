package dev.weir.cache.internal.database;

import dev.weir.cache.internal.core.CacheRegistry;
import dev.weir.cache.internal.core.Database;
import dev.weir.cache.internal.core.Load;
import dev.weir.cache.internal.model.KeyLayout;
import dev.weir.cache.internal.model.TableNames;
import dev.weir.cache.internal.tx.UnitOfWork;
import dev.weir.internal.async.CallerThread;
import dev.weir.internal.config.Names;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/**
 * Stands between one application's JDBC connections and its caches. It exists before the caches do, as migrations run
 * first.
 */
public final class TableWatcher implements Database {

    private static final Log LOG = LogFactory.getLog(TableWatcher.class);

    final Catalogs catalogs = new Catalogs(this::watchSchema, this::noteMissedWrite);

    private final Reads reads = new Reads();
    private final Set<String> warned = ConcurrentHashMap.newKeySet();
    private volatile @Nullable CacheRegistry caches;
    private boolean missedWrites;
    private volatile boolean hasDataSource;

    /** Until the mappers are known, they may cache anything. */
    private volatile List<String> cachedByMappers = List.of(TableNames.ANY);

    public void noteDataSource() {
        hasDataSource = true;
    }

    /** Connects the caches, and makes up for the writes that came before them. */
    public void start(CacheRegistry registry) {
        boolean missed;
        synchronized (this) {
            caches = registry;
            missed = missedWrites;
        }
        catalogs.forget();
        if (missed) {
            noteMissedWrite();
        }
    }

    /** Call it when all beans exist, with {@link TableNames}. */
    public void declare(List<String> named, List<String> inMapperCaches) {
        catalogs.name(named);
        catalogs.name(inMapperCaches.stream()
                .filter(table -> !table.equals(TableNames.ANY))
                .toList());
        cachedByMappers = inMapperCaches;
    }

    /** Returns null until the caches exist. */
    @Nullable
    CacheRegistry caches() {
        return caches;
    }

    /** Call it after writes that were not seen, as of a transaction that began before the caches existed. */
    public void noteMissedWrite() {
        CacheRegistry registry;
        synchronized (this) {
            registry = caches;
            missedWrites = true;
        }
        if (registry != null) {
            KeyLayout layout = registry.layout();
            CallerThread.await(
                    registry.writes().invalidateNow(List.of(layout.allTables(), layout.table(TableNames.SCHEMA))));
        }
    }

    /** Whether a database has been read, and none has this table. Takes one of {@link TableNames}. */
    public boolean lacks(String table) {
        List<Schema> schemas = catalogs.schemas();
        return !schemas.isEmpty()
                && TableNames.printable(List.of(table)).stream()
                        .anyMatch(name -> schemas.stream().noneMatch(schema -> schema.has(name)));
    }

    private BooleanSupplier watchSchema() {
        CacheRegistry registry = caches;
        return registry == null ? () -> true : registry.watchSchema();
    }

    /** Takes a statement that this thread is about to run. */
    void noteRead(Access access, boolean hasResult) {
        if (!access.reads().isEmpty()) {
            if (hasResult) {
                Load.noteSql(access.reads());
            }
            reads.noteOnThread(access.reads());
            if (access.writes().isEmpty()) {
                reads.noteForOtherThreads(access.reads());
            }
        }
    }

    @Override
    public void served(List<String> tables) {
        reads.noteForOtherThreads(tables);
    }

    @Override
    public Supplier<Collection<String>> beginLoad(UnitOfWork unit) {
        List<String> earlier = unit.remembersReads() ? reads.onThreadSince(unit.beganNanos()) : List.of();
        Supplier<List<String>> elsewhere = reads.watchOtherThreads();
        return () -> Stream.concat(earlier.stream(), elsewhere.get().stream()).toList();
    }

    @Override
    public Collection<String> readOnThisThreadSince(long nanos) {
        return reads.onThreadSince(nanos);
    }

    @Override
    public Collection<String> cachedByMappers() {
        return hasDataSource ? sourcesOf(cachedByMappers) : List.of();
    }

    /** A name that no database has may be misspelt, so it stands for any table. */
    @Override
    public Collection<String> sourcesOf(List<String> named) {
        if (!hasDataSource || named.isEmpty() || named.contains(TableNames.ANY)) {
            return named;
        }
        List<Schema> schemas = catalogs.schemas();
        Set<String> sources = new HashSet<>();
        for (String name : TableNames.printable(named)) {
            List<Schema> having =
                    schemas.stream().filter(schema -> schema.has(name)).toList();
            having.forEach(schema -> sources.addAll(schema.sourcesOf(List.of(name))));
            if (having.isEmpty()) {
                sources.add(TableNames.ANY);
            }
            if (having.isEmpty() && !schemas.isEmpty() && warned.add(name)) {
                LOG.warn("No database in use so far has the table '" + Names.printable(name)
                        + "', so a write to any table invalidates the caches that name it. Check its spelling");
            }
        }
        return sources;
    }
}
