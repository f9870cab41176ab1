package dev.weir.cache;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.springframework.core.annotation.AliasFor;

/**
 * Keeps a method's result in this JVM's memory and in Redis. A call looks in both, in that order, and on a miss one
 * caller across all nodes runs the method while the others wait for its result. Exceptions are not cached.
 *
 * <pre>{@code
 * @Cached(name = "products", key = "#id", ttl = "10m")
 * Optional<Product> find(long id)
 * }</pre>
 *
 * <p>The method may return a plain value, an {@code Optional}, a {@code CompletableFuture}, a {@code Mono} or another
 * single-valued reactive type. A value of any type is stored field by field, and one that has no meaning on another node, such as a stream, is returned uncached with one warning. One with text in a field that is hidden from JSON stays in its JVM. <b>For other secrets, set {@link #store} to {@code local}.</b>
 *
 * <p>On a class, the annotation covers each public method that returns a value and has neither this annotation nor
 * {@link Invalidates}. <b>A call on {@code this} skips the proxy, and so the cache.</b>
 *
 * <p>{@code weir.caches.<name>} overrides the attributes here, which override {@code weir.defaults.cache}. Strings take
 * {@code ${…}} placeholders, and durations need a unit: {@code 500ms}, {@code 10m}. Expressions are SpEL over
 * {@code #parameter}, {@code #p0}, {@code #root.methodName}, {@code @bean} and {@code caller}. A mistake stops start-up.
 *
 * @see Invalidates
 * @see Caches
 */
@Target({ElementType.METHOD, ElementType.TYPE})
@Retention(RetentionPolicy.RUNTIME)
@Documented
public @interface Cached {

    /** Alias of {@link #name}. */
    @AliasFor("name")
    String value() default "";

    /**
     * The cache's name; by default class and method in kebab case, such as {@code product-service-find}. Methods with
     * one name share a cache, and share an entry where key and value type are the same.
     */
    @AliasFor("value")
    String name() default "";

    /**
     * Expression for the entry's key, such as {@code #id} or {@code {#shop, #sku}}; by default all arguments. A
     * {@code KeyConverter} bean lets a type of your own be a key.
     */
    String key() default "";

    /**
     * How long an entry lives in Redis, or {@code never}; 60s by default. It expires up to 10% early, so that entries
     * spread out.
     */
    String ttl() default "";

    /** The entry also expires when no node has read it for this long, or up to 10% later. Off by default. */
    String maxIdle() default "";

    /**
     * How far the data that the method reads may be behind a write, as on a replica; 0 by default. For this long after
     * an invalidation, the method's result is returned but not stored.
     */
    String sourceLag() default "";

    /**
     * How long a copy lives in this JVM's memory; by default the lesser of {@link #ttl} and 60s. {@code 0} turns the
     * local level off, so that every call asks Redis and sees other nodes' invalidations at once.
     */
    String localTtl() default "";

    /**
     * How long {@code null}, an empty {@code Optional} or an empty {@code Mono} is kept; by default the lesser of
     * {@link #ttl} and 30s. {@code 0} keeps none.
     */
    String nullTtl() default "";

    /** Expression evaluated before the call: when it is false, the cache is neither read nor written. */
    String condition() default "";

    /**
     * Expression evaluated after a load: when it is true, the result is not stored. {@code #result} is unwrapped from
     * {@code Optional}, futures and {@code Mono}, and may be null. With {@link #each} it is each value in turn.
     */
    String unless() default "";

    /**
     * Expressions for the entry's tags, such as {@code 'shop:' + #shopId}; each gives a tag or a collection of tags, at
     * most 64 in all. Invalidating a tag removes the entries that carry it, in every cache. Tags are known before the
     * load, so they cannot use {@code #result}.
     */
    String[] tags() default {};

    /**
     * The database tables whose writes invalidate the entry, so that no {@link Invalidates} is needed: {@code auto} for those
     * that its load read, their names, or both. {@code none} opts out of {@code weir.defaults.cache.tables}. Off by default.
     *
     * <p>Weir sees what this application reads and writes through its {@code DataSource} beans. A load that reads no table
     * there, on its own thread, is not stored with {@code auto} alone. For any other write, call {@link Caches#invalidateTable}.
     */
    String[] tables() default {};

    /**
     * The share of hits, such as {@code 1%}, for which the method is run again in the background. An entry that differs, with no
     * invalidation to explain it, is logged, counted and removed. The method must be safe to repeat, and its arguments must not
     * be changed after the call. Off by default.
     */
    String verify() default "";

    /**
     * The age, less than {@link #ttl}, past which the entry is reloaded while callers get the current value. Off by default.
     */
    String refreshAfter() default "";

    /**
     * Who reloads an entry past {@link #refreshAfter}: one {@code caller} on its own thread, which is the default, or one node in the {@code background}, so that no caller waits. The arguments must then not be changed after the call.
     */
    String refresh() default "";

    /**
     * Where values are kept: in {@code redis} and in memory, which is the default, or only in {@code local} memory. Local values never leave the JVM and may be of any type; one that cannot be copied is shared. Invalidations still reach every node. A value with text in a field that is hidden from JSON reaches Redis only if this says {@code redis}.
     */
    String store() default "";

    /**
     * Expression over {@code #result} for how long an entry lives: a {@code Duration}, an {@code Instant} or seconds, such as {@code #result.expiresAt}. Any {@link #ttl} caps it, and zero or less stores nothing.
     */
    String ttlFrom() default "";

    /**
     * How long an expired entry is kept, to be served when the method throws. An invalidated entry is never served. Off
     * by default.
     */
    String staleIfError() default "";

    /**
     * Names a collection or array parameter, such as {@code #ids}, of a method that returns a {@code Map} from those ids
     * to values. Each id is then cached on its own, and the method is called with the missing ids only. An id's key is
     * the argument list with the id in place of the collection, so {@code findAll(ids)} shares entries with
     * {@code find(id)}. The map follows the order of the ids and omits those with no value. Excludes {@link #key}.
     */
    String each() default "";

    /**
     * Whether each hit gets its own copy of a value that could be changed. Deeply immutable values are never copied.
     * With {@code false}, callers in one JVM share an instance and must not change it.
     */
    boolean copy() default true;
}
