/**
 * Invalidation from the database: watches the application's JDBC calls, and turns them into reads and writes of tables.
 *
 * <p>A table has a version, as a tag has. A statement's text gives names ({@code SqlTokens}, {@code SqlText}), and the
 * database's {@code Catalog} makes them tables ({@code Access}). Wherever either is unsure, it counts too many.
 *
 * <p>A write is guarded when its statement begins, and invalidated when its connection commits
 * ({@code WatchedConnection}). It names only the tables that it writes directly. A read names every table whose writes
 * can change what it gives, through views, cascades, triggers and row security ({@code Schema}). So a writer need not
 * know of a view that was made after it started.
 */
@NullMarked
package dev.weir.cache.internal.database;

import org.jspecify.annotations.NullMarked;
