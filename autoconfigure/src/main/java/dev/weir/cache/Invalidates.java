package dev.weir.cache;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Repeatable;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.springframework.core.annotation.AliasFor;

/**
 * Removes cache entries from Redis, and their copies on every node, once the method has run.
 *
 * <pre>{@code
 * @Transactional
 * @Invalidates(name = "products", key = "#product.id")
 * void save(Product product)
 * }</pre>
 *
 * <p>This is done before the call returns or, in a {@linkplain dev.weir.cache transaction}, when that ends. A method
 * that throws still invalidates, as it may have written first. The annotation can be repeated, and the invalidations of
 * one call take effect together. If Redis is down, they are kept and sent later, and the call does not fail. If this
 * node dies, another makes them within 10 s. <b>A call on {@code this} skips the proxy, and so the invalidation.</b>
 *
 * <h2>Expressions</h2>
 *
 * <p>They are those of {@link Cached}. They are evaluated after the method, so they can use {@code #result}, and
 * {@code #product.id} sees a generated id. They are also evaluated before it, to tell Redis what to invalidate should
 * this node die.
 *
 * <ul>
 *   <li>With none of {@link #key}, {@link #each}, {@link #all} and {@link #tags}, the key is all the arguments.
 *   <li>If the method throws, a condition that needs {@code #result} counts as true. A key that needs it clears the
 *       whole cache, and a tag that needs it clears the caches that have tags.
 *   <li>An expression that fails after the method clears them too, and its exception goes to the caller.
 * </ul>
 *
 * <h2>While the method runs</h2>
 *
 * <p>The cached methods that it calls, on its thread or in its subscription, skip the entries that it names. So it
 * reads its own write. {@link Cache#getIfPresent} cannot load, and still gets the old entry. If the method opens a
 * thread-bound transaction, the keys that were known before the method are also invalidated before that transaction's
 * commit callbacks and {@code @TransactionalEventListener}s.
 *
 * <h2>Return types</h2>
 *
 * <p>The declared type decides when the method has ended:
 *
 * <ul>
 *   <li>A {@code CompletableFuture} or a {@code CompletionStage}: when it completes. If the caller cancels it, the
 *       invalidation still waits for the work to end.
 *   <li>A {@code Mono}, or another type with one value or none that Spring's {@code ReactiveAdapterRegistry} knows:
 *       when each subscription ends. One that is cancelled is invalidated at once, and again for 25 s.
 *   <li>A {@code Flux} or another stream: after the last element, and before the end is signalled. There is no
 *       {@code #result}.
 *   <li>A plain {@code Future}, with {@code @Async}: when it is done. {@code #result} is the future itself.
 *   <li>Any other asynchronous type stops start-up, as Weir cannot see when the write ends. That is a {@code Future}
 *       without {@code @Async}, a subtype of the types above, {@code Callable}, {@code DeferredResult},
 *       {@code SseEmitter}, and a {@code Mono} inside a {@code ResponseEntity}.
 * </ul>
 *
 * <p>An asynchronous method that only invalidates stays on its caller's thread, which waits up to 50 ms for Redis. An
 * event loop and a coroutine do not wait, so there the method may run on another thread.
 */
@Target({ElementType.METHOD, ElementType.TYPE})
@Retention(RetentionPolicy.RUNTIME)
@Documented
@Repeatable(Invalidates.List.class)
public @interface Invalidates {

    /** Alias of {@link #name}. */
    @AliasFor("name")
    String value() default "";

    /**
     * The cache's name. Required, unless only {@link #tags} are invalidated.
     *
     * <p>Start-up stops if nothing that Weir can see fills this cache, and another may be meant: one with nearly this
     * name, or one that this bean fills and no method invalidates by name. If code or another application fills it, set
     * {@code weir.caches.<name>.enabled=true}.
     */
    @AliasFor("value")
    String name() default "";

    /**
     * Expression for the key to remove, which must equal the key that {@link Cached} gave the entry. Start-up stops if
     * its type can match no {@link Cached} method of the cache.
     */
    String key() default "";

    /** Expression for a collection or array of keys to remove, such as {@code #ids} or {@code #products.![id]}. */
    String each() default "";

    /**
     * Whether to clear the cache or, if it has a scope, the current scope of it. That takes the same short time at any
     * size, as it only makes the entries unreadable. See {@link Cached#ttl} for when their memory is freed.
     */
    boolean all() default false;

    /** Expressions that each give a tag or a collection of tags, whose entries are removed from every cache. */
    String[] tags() default {};

    /** Expression that must be true for anything to be removed. */
    String condition() default "";

    /** Holds repeated {@link Invalidates} annotations; the compiler writes it for you. */
    @Target({ElementType.METHOD, ElementType.TYPE})
    @Retention(RetentionPolicy.RUNTIME)
    @Documented
    @interface List {

        /** The repeated annotations. */
        Invalidates[] value();
    }
}
