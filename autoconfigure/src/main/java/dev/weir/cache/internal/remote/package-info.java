/** Entries, fences, leases and invalidations in Redis, or in memory for {@code store: local}. Not API. */
@NullMarked
package dev.weir.cache.internal.remote;

import org.jspecify.annotations.NullMarked;
