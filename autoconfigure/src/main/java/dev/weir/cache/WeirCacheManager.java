package dev.weir.cache;

import org.springframework.cache.CacheManager;

/**
 * Weir's caches as Spring's {@link CacheManager}. With {@code weir.spring-cache.enabled=true} it serves the
 * application's caches, so {@code @Cacheable} and its siblings get {@linkplain dev.weir.cache the promises} of
 * {@link Cached}, and one name is one cache for both. The application's own manager stays, and decides each cache's
 * identity and expiry.
 *
 * <p>A manager or resolver of your own can inject it, with or without that property:
 *
 * <pre>{@code
 * CacheManager cacheManager(WeirCacheManager weir) {
 *     return new CompositeCacheManager(legacyManager(), weir);
 * }
 * }</pre>
 *
 * <p>It follows transactions by itself, so do not wrap it in a {@code TransactionAwareCacheManagerProxy}. Weir
 * implements this interface, and may add methods to it.
 *
 * <h2>Keys and types</h2>
 *
 * <ul>
 *   <li>An eviction or a put reaches each spelling of a key: a number, an enum or a UUID and its text, and a list of
 *       one and its element. In place of a {@code RedisCache}, it also reaches a list and its text, and an id of your
 *       own class and its text.
 *   <li>Each spelling is loaded by itself, so {@code find(7)} never gets the value of {@code findByCode("7")}. In place
 *       of a {@code RedisCache}, what was put under a number, an enum, a UUID or text is found under each.
 *   <li>A method whose key is a JPA entity, or has no {@code equals}, is not cached, and a warning says so. Name its id
 *       in {@code key}, or add a {@code KeyConverter} bean.
 *   <li>One key can hold values of several types, as when a client and a server cache under one name. Each method gets
 *       its own.
 *   <li>Methods of one cache that have no parameters and no key have an entry each.
 * </ul>
 *
 * <h2>What differs from other managers</h2>
 *
 * <ul>
 *   <li>Method security runs before the cache, on hits too, as with {@link Cached}.
 *   <li>The evictions and puts of one call are made together when it ends. A method that throws still evicts, and its
 *       {@code @CachePut} removes the entry, as it may have written first. Unlike with {@link Invalidates}, a read
 *       inside the method still gets the old entry, and a key that needs {@code #result} is skipped if it throws.
 *   <li>A {@code @CachePut} that another write overtakes leaves no entry. So does one of an entity that the flush
 *       changes, as it does a {@code @Version}.
 *   <li>{@code beforeInvocation = true} evicts before the method and again after it, unless the method refills what it
 *       has evicted, by a put on its own thread or by its own {@code @Cacheable}.
 *   <li>The key of a {@code @CacheEvict} or {@code @CachePut} is computed twice: before the method, to tell Redis what
 *       to invalidate should this node die, and after it.
 *   <li>{@code evictIfPresent} returns true only if this node's memory had the entry. {@code invalidate} returns false.
 *   <li>While Redis is down, a {@code put} is lost. {@code putIfAbsent} throws a
 *       {@code DataAccessResourceFailureException} then, and for a value that cannot be cached, so that two callers do
 *       not both win.
 *   <li>{@code spring.cache.cache-names} opens caches at start-up, and does not forbid others. Boot's {@code caches}
 *       endpoint and {@code cache.*} meters also show a cache that is opened later.
 *   <li>A {@code @Cacheable} method is reloaded by its caller, whatever {@link Cached#refresh} says, if it returns a
 *       stream, names several caches, also puts or evicts, or is {@code @Transactional} and already in a transaction.
 * </ul>
 *
 * <h3>In a transaction</h3>
 *
 * <ul>
 *   <li>Evictions and new values wait for its end. Until then, the transaction reads what it has put or loaded, unless
 *       it has evicted that entry since. A put that the transaction has no room for leaves no entry.
 *   <li>{@code putIfAbsent} acts at once. {@code evictIfPresent} and {@code invalidate} act at once, and again at the
 *       end.
 * </ul>
 *
 * <h3>With {@code get} and {@code put} by hand</h3>
 *
 * <ul>
 *   <li>Weir pairs a {@code put} with the miss of a {@code get} before it on the same thread, and takes it for a fill.
 *       It yields to an eviction or a write in between, and still stops the loads in progress. A miss of
 *       {@code retrieve(key)} is not paired, so use {@code retrieve(key, loader)}.
 *   <li>A node remembers 10,000 such misses, for two minutes. A pooled thread's next task can inherit one, unless
 *       either is a servlet request.
 *   <li>A {@code put} with no miss before it is a write. Puts that overlap never leave the key empty: the last one
 *       wins.
 *   <li>Callers do not share the load between a {@code get} and a {@code put}. Use {@code get(key, loader)} for that.
 *   <li>In a read-write transaction, a {@code get} gives no JPA entity that was loaded or filled. One that was put as a
 *       write is still served, as it may be the only copy.
 *   <li>AspectJ mode and JSR-107's annotations count as calls by hand.
 * </ul>
 *
 * <h3>With futures and reactive types</h3>
 *
 * <ul>
 *   <li>A method with several cache names reads and fills only the first.
 *   <li>A method that calls another with the same cache and key, on another thread, makes that wait until
 *       {@code load-wait} ends, with a warning.
 *   <li>A cancelled {@code Flux} is not cached.
 *   <li>{@code @Cacheable} on a Kotlin {@code suspend} function blocks for its read, and shares a load only with
 *       {@code sync = true}.
 *   <li>{@code @Cacheable} on a {@code CompletionStage}, an RxJava type, or a {@code Flow} from a function that does
 *       not suspend fails inside Spring on a miss, as it does with {@code RedisCacheManager}. Return a
 *       {@code CompletableFuture}, or use {@link Cached}.
 * </ul>
 */
public interface WeirCacheManager extends CacheManager {
    /**
     * Returns the cache of this name, which may be any text. Its settings come from {@code weir.caches.<name>}.
     *
     * @throws IllegalArgumentException if the application's own manager has no such cache
     */
    @Override
    org.springframework.cache.Cache getCache(String name);
}
