package dev.weir.cache;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Repeatable;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.springframework.core.annotation.AliasFor;

/**
 * Removes cache entries, on every node, once the method has run.
 *
 * <pre>{@code
 * @Transactional
 * @Invalidates(name = "products", key = "#product.id")
 * void save(Product product)
 * }</pre>
 *
 * <p>Outside a transaction this is done before the call returns (or its future or {@code Mono} completes), also when
 * the method throws. Inside one it is done when that ends, whatever the outcome, and until then that transaction
 * bypasses the entries. A load that was under way cannot bring an old value back. If Redis is down, the invalidation
 * is kept and sent later, and the call does not fail. If this node dies, another makes the invalidation within 10 s.
 *
 * <p>Any reactive type that Spring can adapt works as {@code Mono} does. An asynchronous type whose end cannot be
 * observed, such as a plain {@code Future} without {@code @Async}, stops start-up.
 *
 * <p>Expressions are those of {@link Cached}. They are evaluated after the method and may use {@code #result}; when
 * the method throws, a key or tag that needs {@code #result} is skipped and such a condition counts as true. With none
 * of {@link #key}, {@link #each}, {@link #all} and {@link #tags}, the key is all arguments. <b>A call on {@code this}
 * skips the proxy, and so the invalidation.</b>
 */
@Target({ElementType.METHOD, ElementType.TYPE})
@Retention(RetentionPolicy.RUNTIME)
@Documented
@Repeatable(Invalidates.List.class)
public @interface Invalidates {

    /** Alias of {@link #name}. */
    @AliasFor("name")
    String value() default "";

    /** The cache's name. Required, unless only {@link #tags} are invalidated. */
    @AliasFor("value")
    String name() default "";

    /** Expression for the key to remove, which must equal the key that {@link Cached} gave the entry. */
    String key() default "";

    /** Expression for a collection or array of keys to remove, such as {@code #ids} or {@code #products.![id]}. */
    String each() default "";

    /** Whether to clear the cache (the current scope of it, if it has one). The cost does not grow with its size. */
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
