/**
 * The <b>parent</b> is the {@code CacheManager} that would serve the application without Weir: the only one, the {@code
 * Primary} one, a {@code CachingConfigurer}'s or Boot's. Applications keep their tenants, environments and TTLs there,
 * so that bean stays, behind a proxy, and Weir asks it for the cache on each call. {@code Takeover} decides whether
 * Weir can serve that cache with the same results, and {@code Inherited} reads its identity and its settings. Not API.
 *
 * <h2>What Weir inherits</h2>
 *
 * <ul>
 *   <li>From a {@code RedisCache}, also a transaction-aware one: its key prefix as its identity, its TTL or {@code
 *       TtlFunction}, its time to idle and its rule for nulls.
 *   <li>From a {@code CaffeineCache} or a {@code ConcurrentMapCache}: its name, its expiry, its rule for nulls, and its
 *       size as {@code local-size}.
 *   <li>Applications whose {@code RedisCache}s have one key prefix share that cache, whatever their {@code
 *       weir.key-prefix}. That needs a choice of Redis: a manager of their own, {@code spring.cache.type}, any {@code
 *       spring.cache.redis.*}, or a bean that configures Boot's manager.
 *   <li>A clear also reaches the caches whose prefix continues its own by up to three parts, as {@code roles:} does
 *       {@code roles:7:}.
 *   <li>{@code weir.caches.<name>} wins, by the name in the annotation, for all tenants. The parent wins over {@code
 *       weir.defaults.cache}. A name that a {@code @Cached} method has inherits no settings.
 *   <li>Where nobody has set a TTL, a loaded value lives 60 s, and one that was put stays until it is evicted.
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
 *
 * <h2>What stops start-up</h2>
 *
 * <ul>
 *   <li>A name such as {@code dept#30d}, unless the application's manager or {@code weir.caches[dept#30d].ttl} gives it
 *       a TTL.
 *   <li>A name in Weir's annotations that is another cache to Spring, or that stays with its manager.
 *   <li>A {@code @Cached} name with no {@code scope}, not even {@code none}, where the parent picks caches or
 *       keys by code of its own. Weir's annotations ask the parent only for a name that one of Spring's has too, so
 *       such a name needs no scope.
 * </ul>
 */
@NullMarked
package dev.weir.cache.internal.parent;

import org.jspecify.annotations.NullMarked;
