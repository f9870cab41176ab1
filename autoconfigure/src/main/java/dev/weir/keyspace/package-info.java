/** Scans and big-key reports that never block Redis: {@link dev.weir.keyspace.Keyspace}. */
@NullMarked
package dev.weir.keyspace;

import org.jspecify.annotations.NullMarked;
