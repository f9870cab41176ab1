/** What one JVM keeps: local entries, the stamps that invalidate them, and the lookups in progress. Not API. */
@NullMarked
package dev.weir.cache.internal.local;

import org.jspecify.annotations.NullMarked;
