/** Has Weir watch the application's {@code DataSource}s, for caches that have {@code tables}. */
@NullMarked
package dev.weir.autoconfigure.internal.boot.database;

import org.jspecify.annotations.NullMarked;
