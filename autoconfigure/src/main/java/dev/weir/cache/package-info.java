/**
 * A two-level cache, in memory and on Redis: {@link dev.weir.cache.Cached}, {@link dev.weir.cache.Invalidates} and
 * {@link dev.weir.cache.Caches}. This page has the rules that they share.
 *
 * <p>A <i>node</i> is a running instance of the application. An <i>entry</i> is a value in Redis, and a <i>local
 * copy</i> is that value in a node's memory. A <i>load</i> is a run of the cached method or the loader.
 *
 * <h2>What you can rely on</h2>
 *
 * <p><b>No stale value survives a write.</b> Once its invalidation is done, no node stores or keeps a value that was
 * read before it. That covers a slow load, an old snapshot, a writer that dies and a failover. A load that calls other
 * cached methods gets nothing older than itself, as they then ask Redis.
 *
 * <p><b>A miss loads once.</b> One caller across all nodes runs the method, and the others wait for its result. If its
 * node dies, another takes over within 3 s. A waiting caller loads for itself after {@code load-wait}, or if the load
 * throws or its value is not cached. It waits for two loads at most.
 *
 * <p><b>Loads do not pile up.</b> If a key is invalidated during its load, the node starts a second load, but no third.
 * Later callers wait, and share any load that began after they arrived. A load that outlasts {@code load-wait} no
 * longer counts towards the two.
 *
 * <p>A caller waits until Redis has stored its value, unless its node stores more than 250 values a second. That node's
 * later calls still find the entry. Other nodes wait for it, but their {@code getIfPresent} may miss it for a moment.
 *
 * <h2>When a value can be stale</h2>
 *
 * <p>Another node serves its local copy until the invalidation's message arrives. If that is too long, set
 * {@link dev.weir.cache.Cached#localTtl} to {@code 0}. A local copy never outlives its entry, unless you delete keys in
 * Redis by hand. After a write that Weir cannot see, an old value is served until it expires:
 *
 * <ul>
 *   <li>The data is written with no invalidation. Use {@link dev.weir.cache.Cached#tables}, or invalidate on every
 *       write. {@link dev.weir.cache.Cached#verify} finds what you forgot.
 *   <li>A replica gets the write later than {@link dev.weir.cache.Cached#sourceLag}. Raise that, or load from the
 *       primary.
 *   <li>The write is made by a node of another deploy, whose key, {@code scope}, {@code tables} or
 *       {@code weir.hash-keys} differs. Call {@link dev.weir.cache.Caches#invalidateAll} when the deploy is done.
 *   <li>A node dies with a write of which Redis has not heard: it began in an outage, or its invalidation is a call
 *       from code outside a transaction. Use the annotations or a transaction, and alert on pending invalidations.
 * </ul>
 *
 * <h2>Transactions</h2>
 *
 * <p>A transaction's invalidations are made when it ends, whatever the outcome, and before your own commit callbacks.
 * Its values are stored only after the outermost commit. Until then it skips the entries that it has invalidated, so it
 * reads its own writes. Other callers still get the old entries. This holds for thread-bound, reactive and JTA
 * transactions, and for any order of Spring's advisors. Inside a transaction:
 *
 * <ul>
 *   <li>On a miss, the caller loads without waiting for anyone, as another load may need its connection. So does a
 *       request whose open-in-view session holds one.
 *   <li>A load's value is stored after the commit or, in a read-only transaction, at once. It is not stored if the
 *       entry was invalidated since the transaction began.
 *   <li>On a miss of a future or a {@code Mono} in a thread-bound read-write transaction, the method runs on the
 *       calling thread, and its result is not stored.
 *   <li>A write that has used another transaction, as with {@code REQUIRES_NEW}, is invalidated at once, and again when
 *       the caller's transaction ends.
 *   <li>A rollback, also to a savepoint, drops the values, and turns a {@code put} into an invalidation.
 *   <li>Past 10,000 invalidations, their whole caches are cleared instead. Up to 1,000 values wait for the commit, for
 *       two minutes each.
 * </ul>
 *
 * <p>Weir learns when a transaction began from your transaction manager beans. Any other, such as one that a container
 * began, counts as old as the node. So it stores no entry that has been invalidated since the node started.
 *
 * <h2>JPA entities</h2>
 *
 * <p>A cached entity is a detached copy. Where its edits would have been written, Weir sees that they still are:
 *
 * <ul>
 *   <li>A read-write transaction is served no value that holds an entity. It loads its own. If it edits that, the entry
 *       is invalidated.
 *   <li>Under open-in-view, the same goes for every caller but a GET or HEAD request on Hibernate.
 *   <li>If such a request edits a copy and then commits a transaction, Weir merges the copy and invalidates its entry.
 *       If the row has changed since it was cached, the commit fails with an {@code OptimisticLockingFailureException}.
 *       A copy from a read by hand, such as {@code getIfPresent}, is not merged.
 *   <li>Open-in-view counts like a transaction from when its {@code EntityManager} was opened, once that holds an
 *       entity. While an entity in it has an unsaved edit, nothing is stored.
 *   <li>In a read-only transaction, Hibernate keeps no record of edits. A value that holds an entity from before its
 *       load is not stored. <b>A value that is only computed from such an entity is stored, with any edit that you made
 *       to it.</b>
 * </ul>
 *
 * <h2>Scopes</h2>
 *
 * <p>With {@code weir.caches.<name>.scope}, such as {@code "@tenant.id()"}, the keys, tags and clears of a cache hold
 * for one tenant alone. The expression can use beans and {@code caller}. It is evaluated on the calling thread or, for
 * a {@code Mono}, on the subscribing one.
 *
 * <ul>
 *   <li>Null is a scope like any other. If a call must have a tenant, make the bean throw.
 *   <li>{@code scope: none} keeps one cache out of a scope in {@code weir.defaults.cache}.
 *   <li>Invalidating a tag evaluates the scope of every cache that has tags.
 *   <li>Where a load runs on one of Weir's threads, the scope is evaluated again there. If it differs from the
 *       caller's, the load fails. A {@code TaskDecorator} bean carries a thread-local of your own to those threads.
 * </ul>
 */
@NullMarked
package dev.weir.cache;

import org.jspecify.annotations.NullMarked;
