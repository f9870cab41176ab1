package dev.weir.cache;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.springframework.core.annotation.AliasFor;

/**
 * Keeps a method's result in this JVM's memory and in Redis. A call looks in both, in that order. On a miss, one caller
 * across all nodes runs the method, while the others wait for its result. Exceptions are not cached.
 * {@linkplain dev.weir.cache The package} has the promises, and the rules for transactions, entities and scopes.
 *
 * <pre>{@code
 * @Cached(name = "products", key = "#id", ttl = "10m")
 * Optional<Product> find(long id)
 * }</pre>
 *
 * <p>A value of almost any type is stored, field by field. One that has no meaning on another node, such as a stream,
 * is returned uncached with one warning. One with text in a field that is hidden from JSON stays in its JVM. <b>For
 * other secrets, set {@link #store} to {@code local}.</b>
 *
 * <p>{@code weir.caches.<name>} overrides the attributes here, which override {@code weir.defaults.cache}. A duration,
 * {@link #ttlFrom}, {@link #store}, {@link #refresh}, {@link #tables} or {@link #verify} on one method holds for its
 * whole cache. Strings take <code>${…}</code> placeholders, and durations need a unit: {@code 500ms}, {@code 10m}.
 * Expressions are SpEL over {@code #parameter}, {@code #p0}, {@code #root.methodName}, {@code @bean} and
 * {@code caller}. A mistake stops start-up.
 *
 * <h2>Where it can stand</h2>
 *
 * <p>On a bean's method, on an interface's, such as a Spring Data repository's, and inside an annotation of your own.
 * On a class, it covers each public method that returns a value and has neither this annotation nor
 * {@link Invalidates}. <b>A call on {@code this} skips the proxy, and so the cache.</b>
 *
 * <h2>Return types</h2>
 *
 * <p>The declared type decides, so a future that is returned as {@code Object} counts as a plain value.
 *
 * <ul>
 *   <li>A plain value or an {@code Optional}. The call blocks for Redis. On an event loop it never waits for another
 *       caller's load, which might need that thread.
 *   <li>A {@code CompletableFuture} or a {@code CompletionStage}. Cancelling it does not cancel the load.
 *   <li>A {@code Mono}, a Kotlin {@code suspend} function, or another type with a single value that Spring's
 *       {@code ReactiveAdapterRegistry} knows. Each subscription is looked up by itself. Cancelling the one that loads
 *       cancels the load.
 *   <li>A {@code Flux} or another stream, a plain {@code Future} and any other asynchronous type stop start-up.
 * </ul>
 *
 * <h2>Method security</h2>
 *
 * <p>Spring Security runs before the cache, however it is enabled and whatever the advisors' orders. So every hit
 * passes {@code @PreAuthorize}, {@code @PostAuthorize}, {@code @Secured}, {@code @RolesAllowed} and the filters, and
 * the entry holds the unfiltered value. Other methods keep the order that you set. Start-up stops where the security
 * lies behind the cache's proxy:
 *
 * <ul>
 *   <li>It is woven in, with {@code AdviceMode.ASPECTJ}. Use {@code AdviceMode.PROXY}, or move this annotation to a
 *       bean that the method calls.
 *   <li>It is on a repository fragment's class, while the repository caches the method. Put both annotations on the
 *       fragment's class.
 *   <li>It is in a proxy of your own, inside Spring's. Let Spring's proxy apply it.
 * </ul>
 *
 * <p>A hit does not run the method, nor any check that the method or its callees make. Give any security advice other
 * than Spring Security's an order below 1000.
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
     * The cache's name. By default it is the class and the method in kebab case, such as {@code product-service-find}.
     *
     * <p>Methods with one name share a cache. They share an entry where their key and their value's type are the same.
     * Start-up stops where that looks like an accident, which is if both methods:
     *
     * <ul>
     *   <li>have no parameters and no {@link #key}. Give each {@code key = "#root.methodName"};
     *   <li>have no {@link #key}, and differ only in their names. Give each a cache of its own or, if they do return
     *       the same, a key;
     *   <li>take the name from their class's annotation, and their keys are of one type. Leave the name out there.
     * </ul>
     */
    @AliasFor("value")
    String name() default "";

    /**
     * Expression for the entry's key, such as {@code #id} or {@code {#shop, #sku}}; by default all arguments. A
     * {@code KeyConverter} bean lets a type of your own be a key.
     */
    String key() default "";

    /**
     * How long an entry lives in Redis; 60s by default. It expires up to 10% early, so that entries spread out.
     *
     * <p>With {@code never}, an entry stays until it is invalidated. After a clear of a cache whose entries live a day
     * or more, the node that cleared it scans Redis in the background, with pauses, and deletes the old ones.
     */
    String ttl() default "";

    /**
     * The entry also expires when no node has read it for this long, or up to 10% later. This works with any
     * {@link #ttl}. Off by default.
     */
    String maxIdle() default "";

    /**
     * How far the data that the method reads may be behind a write; 0 by default. Set it to the longest lag of your
     * replica. For this long after an invalidation, a load's result is returned but not stored. Nor is any cached value
     * that is made of it.
     *
     * <p>With more than 9s, or with {@code store = "local"}, a node also stores nothing for this long after it starts
     * or reconnects.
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
     *
     * <p>A cached absence is served to batches, to methods that return an {@code Optional}, and to the method that
     * stored it. Any other method runs, as it may throw instead.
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
     * Expressions for the entry's tags, such as {@code 'shop:' + #shopId}. Each gives a tag or a collection of tags, 64
     * at most in all. Invalidating a tag reaches every entry that has it, in every cache and for every reader.
     *
     * <ul>
     *   <li>A tag must be known before the load, so it cannot use {@code #result}.
     *   <li>Tags are text. Whole numbers, UUIDs and enums are turned into text, so {@code invalidateTag("7")} reaches
     *       {@code tags = "#id"}.
     *   <li>The method ignores an entry that lacks any of its tags, such as one from {@link Cache#put}.
     *   <li>Invalidating a tag takes the same short time for any number of entries, as it only makes them unreadable.
     *       They use Redis's memory until they expire or are replaced.
     * </ul>
     */
    String[] tags() default {};

    /**
     * The database tables whose writes invalidate the entry, so that no {@link Invalidates} is needed: {@code auto} for
     * those that its load read, up to 64 names, or both. {@code none} opts out of {@code weir.defaults.cache.tables}.
     * Off by default.
     *
     * <p>Weir watches the application's {@code DataSource} beans, so JPA, JDBC, MyBatis and jOOQ all count. A commit
     * invalidates every entry that read a table which it wrote, in all scopes. For any other write, call
     * {@link Caches#invalidateTable}. In an application that has R2DBC, {@code auto} stops start-up.
     *
     * <h4>What counts</h4>
     *
     * <ul>
     *   <li>{@code INSERT}, {@code UPDATE}, {@code DELETE}, {@code MERGE} or an upsert invalidates its table, also in a
     *       batch or a {@code WITH}. {@code SELECT … FOR UPDATE} does not.
     *   <li>A read depends on the tables behind a view, a partition or a foreign key that cascades. It also depends on
     *       the tables whose triggers may write its own and, on PostgreSQL, on those that its row security reads.
     *   <li>DDL, {@code TRUNCATE}, a procedure, a stored function, or the driver's own API after {@code unwrap}
     *       invalidates all tables.
     *   <li>A read depends on all tables if it uses a function that is declared {@code STABLE} or {@code READS SQL
     *       DATA}, a synonym, or a view whose definition is hidden.
     *   <li>Tables of one name in several schemas or databases invalidate each other.
     * </ul>
     *
     * <p>A load also depends on what it may have got with no SQL of its own:
     *
     * <ul>
     *   <li>the tables of the cached methods that it calls. One that has no {@code tables} is run, and not served, so
     *       that its SQL shows. If its value was put, that is served, and the load is not stored;
     *   <li>what its persistence context or MyBatis session has read before;
     *   <li>the entities in Hibernate's second-level cache. With a query cache or MyBatis's {@code <cache>}, that is
     *       all tables;
     *   <li>what other threads read meanwhile, as they may be working for it. Those that are running a servlet request,
     *       a gRPC or Dubbo call, a message listener, {@code @Scheduled} or Quartz do not count. If your requests run
     *       on others, name the tables in place of {@code auto}, for more hits.
     * </ul>
     *
     * <h4>When to name tables</h4>
     *
     * <p>With {@code auto} alone, a load that reads no table on its own thread is not stored, and Weir logs that once.
     * So give a cache of remote calls {@code none}. Name a table where:
     *
     * <ul>
     *   <li>the load runs no SQL, as its caller has loaded the entities already;
     *   <li>the SQL runs on another thread, or on a connection that no {@code DataSource} bean gave;
     *   <li>it has a trigger that Weir cannot see. Weir sees PostgreSQL's, and those that
     *       {@code information_schema.triggers} shows to the application's user. On MySQL and MariaDB, that needs the
     *       {@code TRIGGER} privilege;
     *   <li>row security reads it, on another database than PostgreSQL;
     *   <li>you put values by hand. Weir cannot see what those were made of, so they depend on the named tables alone.
     *       Under {@code auto}, a method that reads the database loads its own value instead.
     * </ul>
     *
     * <p>Letter case, quotes and a schema make no difference. A name that no database has stands for all tables, with a
     * warning.
     *
     * <h4>Limits</h4>
     *
     * <ul>
     *   <li>Weir reads the database's catalog on your own connections: at first use, after DDL, and every five minutes.
     *       It is tested on H2, PostgreSQL and MariaDB. Where it cannot tell a statement's tables, that counts for all.
     *   <li>If a node then finds that a table it has used depends on more than before, it invalidates all tables. To
     *       have DDL from outside count at once, call {@link Caches#invalidateAll}.
     *   <li>An entry with more than 200 tables depends on all. A write to more than 200, or of more than a million
     *       characters, invalidates all.
     *   <li>With Flyway or Liquibase, a node invalidates all tables when it starts.
     *   <li>Once any cache has {@code tables}, each commit that writes talks to Redis. Until then, no
     *       {@code DataSource} is wrapped.
     *   <li>A {@code DataSource} bean keeps its class. If that is final, inject it as a {@code DataSource}. Spring's
     *       delegating and routing ones may be final.
     * </ul>
     */
    String[] tables() default {};

    /**
     * The share of hits, such as {@code 1%}, for which the method is run again in the background. Off by default. An
     * entry that differs, with no invalidation to explain it, is logged with its cache and key, and removed. The
     * counter {@code weir.cache.verifications} then has {@code outcome=stale}.
     *
     * <ul>
     *   <li>The verdict comes a second after the hit. While a write to that entry is in progress, it waits up to 10 s
     *       more.
     *   <li>The method must be safe to repeat, and give the same value for the same data. It runs as a background
     *       {@link #refresh} does, but on two threads.
     *   <li>What was put is not compared.
     * </ul>
     */
    String verify() default "";

    /**
     * The age, less than {@link #ttl}, past which one caller reloads the entry while the others get the current value.
     * If the reload throws, that caller gets the current value too. Off by default.
     */
    String refreshAfter() default "";

    /**
     * Who reloads an entry past {@link #refreshAfter}: one {@code caller} on its own thread, which is the default, or
     * one node in the {@code background}, so that no caller waits.
     *
     * <p>The background has 16 threads. If 1,000 reloads are waiting already, the next is left to a later call. The
     * method runs there after its caller has returned, so:
     *
     * <ul>
     *   <li>Do not change its arguments after the call. If that changes the key, nothing is stored.
     *   <li>It has the caller's security context, and whatever your {@code TaskDecorator} beans carry. It has no
     *       request and no transaction.
     *   <li>If the key or the scope comes out differently on that thread, Weir logs a warning, and lets callers reload
     *       that cache from then on. That happens with an expression that reads the request through {@code caller}.
     * </ul>
     */
    String refresh() default "";

    /**
     * Where values are kept: in {@code redis} and in memory, which is the default, or only in {@code local} memory. A
     * value with text in a field that is hidden from JSON reaches Redis only if {@code redis} is set explicitly.
     *
     * <p>Local values never leave the JVM, which suits secrets and objects that mean nothing on another node.
     * Invalidations still go through Redis, with their keys and tags, and take effect on each node when their message
     * arrives.
     *
     * <ul>
     *   <li>Each node loads for itself, once per miss. The entry lives for {@link #ttl}, and {@link #localTtl} has no
     *       effect.
     *   <li>A value of any type is cached. One that cannot be copied is shared, unless it holds a JPA entity. A shared
     *       value counts towards {@code local-size}, but not towards {@code local-memory}.
     *   <li>A put stores on its own node, and removes the entry on the others. So with a get and a put by hand, the
     *       nodes keep removing each other's entries. Use {@link Cache#get}.
     * </ul>
     */
    String store() default "";

    /**
     * Expression for how long an entry lives, such as {@code #result.expiresAt}. It gives a {@code Duration}, a number
     * of seconds, or a point in time such as an {@code Instant}. It can use {@code #result} and beans, but no
     * parameters, because it also applies to a put.
     *
     * <ul>
     *   <li>A {@link #ttl} that you set anywhere caps it, and jitter only shortens it.
     *   <li>If it gives null, {@link #ttl} applies. A null result lives for {@link #nullTtl}.
     *   <li>If it gives zero or less, nothing is stored. The same goes if it fails, which is logged once.
     * </ul>
     */
    String ttlFrom() default "";

    /**
     * How long an expired entry is kept. If the method throws an {@code Exception} in that time, its caller and those
     * who waited get the old value. Off by default.
     *
     * <p>Weir logs the first exception that it hides this way, and counts them all. It never serves an invalidated
     * entry, even if the invalidation came during the failing load. A batch gets old values only if every missing id
     * has one.
     */
    String staleIfError() default "";

    /**
     * Names a collection or array parameter, such as {@code #ids}, of a method that returns a {@code Map} from those
     * ids to values. Each id is then cached by itself, and the method is called with the missing ids only, or not at
     * all.
     *
     * <p>An id's key is the argument list, with the id in place of the collection. So {@code findAll(ids)} shares
     * entries with {@code find(id)}, and {@code labels(language, ids)} with {@code label(language, id)}.
     *
     * <ul>
     *   <li>The map follows the order of the ids. An id with no value is left out, and its absence is cached for
     *       {@link #nullTtl}.
     *   <li>If the method returns an id that was not asked for, the caller gets it, and no absence is cached.
     *   <li>{@link #unless} sees each value as {@code #result}, and null for an absence. If it fails on that null, the
     *       absence is not cached.
     *   <li>{@link #tags} and {@link #condition} are evaluated once for the whole call. {@link #key} cannot be used.
     *   <li>A batch does not wait for other callers, so two that overlap may load an id twice. An invalidation still
     *       beats a slow batch.
     * </ul>
     */
    String each() default "";

    /**
     * Whether each hit gets its own copy of a value that could be changed. A deeply immutable value, such as a record
     * of strings and {@code List.copyOf} lists, is never copied. With {@code false}, callers in one JVM share an
     * instance, and must not change it.
     */
    boolean copy() default true;
}
