/** Entries, fences, leases and invalidations in Redis. Not API. */
@NullMarked
package dev.weir.cache.internal.remote;

import org.jspecify.annotations.NullMarked;
