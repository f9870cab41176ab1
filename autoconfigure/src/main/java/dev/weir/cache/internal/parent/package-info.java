/**
 * The <b>parent</b> is the {@code CacheManager} that would serve the application without Weir: the only one, the {@code
 * Primary} one, a {@code CachingConfigurer}'s or Boot's. Applications keep their tenants, environments and TTLs there,
 * so that bean stays, behind a proxy, and Weir asks it for the cache on each call. {@code Takeover} decides whether
 * Weir can serve that cache with the same results, and {@code Inherited} reads its identity and its settings. Not API.
 *
 * <p>{@code docs/spring-cache.md} says what is inherited, and what stops start-up. Beyond that:
 *
 * <ul>
 *   <li>A clear also reaches the caches whose prefix continues its own by up to three parts, as {@code roles:} does
 *       {@code roles:7:}.
 *   <li>A name that a {@code @Cached} method has inherits no settings.
 *   <li>An inherited cache has no {@code jitter}, and takes values of up to 8 MB.
 *   <li>A cache that was in memory keeps two kinds of value there, shared and not copied: one that holds a class of
 *       {@code java.util.concurrent}, such as a counter, and one that cannot be stored. The first kind counts as put.
 *   <li>A node counts 500 names one by one, and further ones together as {@code (other names)}. A tenant that the
 *       parent adds is no name.
 *   <li>{@code Caches.invalidateAll()} and the endpoint reach the tenants that the node has met, up to 10,000 for each
 *       name.
 * </ul>
 *
 * With {@code weir.enabled=false}, an application's own manager serves by itself. Boot's stores nothing, and nor does a
 * cache that an {@code @Invalidates} names.
 */
@NullMarked
package dev.weir.cache.internal.parent;

import org.jspecify.annotations.NullMarked;
