/**
 * A two-level cache, in memory and on Redis: {@link dev.weir.cache.Cached}, {@link dev.weir.cache.Invalidates} and
 * {@link dev.weir.cache.Caches}.
 */
@NullMarked
package dev.weir.cache;

import org.jspecify.annotations.NullMarked;
