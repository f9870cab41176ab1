/**
 * The <b>parent</b> is the {@code CacheManager} that would serve the application without Weir. Applications keep their
 * tenants, environments and TTLs there, so Weir asks it for the cache on each call. {@code Takeover} decides whether Weir
 * can serve that cache with the same results, and {@code Inherited} reads its identity and its settings.
 */
@NullMarked
package dev.weir.cache.internal.parent;

import org.jspecify.annotations.NullMarked;
