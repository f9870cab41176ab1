package dev.weir.cache.internal.core;

import dev.weir.cache.internal.tx.UnitOfWork;
import java.util.Collection;
import java.util.List;
import java.util.function.Supplier;

/**
 * What loads need to know of the database, beside the SQL that their own threads run. Tables are {@link TableNames}.
 */
public interface Database {

    /** For an application whose {@code DataSource}s are not watched. The methods here are its answers. */
    Database UNWATCHED = new Database() {};

    /** Returns the tables that a user has named, and those whose writes change them, as through a view or a cascade. */
    default Collection<String> sourcesOf(List<String> named) {
        return named;
    }

    /**
     * Call it on the load's thread, and the result once, when the load has ended. That gives the tables which the load
     * may have read with no SQL of its own.
     */
    default Supplier<Collection<String>> beginLoad(UnitOfWork unit) {
        return List::of;
    }

    /** Takes a {@link System#nanoTime()}. */
    default Collection<String> readOnThisThreadSince(long nanos) {
        return List.of();
    }

    /** Returns the tables that a second-level cache may answer any load for. */
    default Collection<String> cachedByMappers() {
        return List.of();
    }

    /** Takes the tables of a cached value that this thread has got. */
    default void served(List<String> tables) {}
}
