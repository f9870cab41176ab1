/**
 * The cache's workings. Not API.
 *
 * <h2>The packages</h2>
 *
 * <pre>
 * codec     turns values into bytes and back, and copies them              start at ValueCodec
 * model     settings, definitions, counters and the names of Redis keys    CacheDefinition, KeyLayout
 * local     entries in this JVM, and the lookups that its callers share    LocalCache
 * remote    entries, leases, invalidations and guards in Redis             EntryStore
 * tx        follows transactions, and sends a write's changes at its end   Writes
 * parent    decides which of the application's own caches Weir serves      Takeover
 * core      get, getAll, peek, put and invalidate                          TypedCache
 * aop, api  the annotations and the injected API, which call the core      CacheAspect, InjectedCache
 * spring    Spring's CacheManager, which calls the core too
 * database  watches JDBC for the tables that statements read and write
 * </pre>
 *
 * <h2>The way of a miss</h2>
 *
 * <ol>
 *   <li>{@code CachedMethod} evaluates the key and asks its {@code TypedCache}.
 *   <li>The {@code LocalCache} has no entry, so a {@code Lookup} begins. If another caller in this JVM is looking the
 *       key up already, this one joins its flight and waits.
 *   <li>{@code RedisRead} finds no entry, so {@code read.lua} leaves a fence and takes the lease. A node that finds the
 *       lease taken polls until the entry is there.
 *   <li>The method runs. If it is slow, its lease is renewed.
 *   <li>{@code EntryWriter} encodes the value and checks that it reads back the same. {@code fill.lua} stores it if the
 *       fence is still there.
 *   <li>The value goes into the {@code LocalCache}, and to the callers who waited.
 * </ol>
 *
 * <h2>The protocol</h2>
 *
 * The danger in any cache is a load that reads the old value, is overtaken by a write and its invalidation, and then
 * stores what it read. These mechanisms keep that value from being served.
 *
 * <p>A <b>fence</b> covers the time from a miss to its fill. It is a random token that a load leaves in the entry's
 * key. An invalidation or a put overwrites the key, and a fill must find its fence still there ({@code read.lua},
 * {@code fill.lua}).
 *
 * <p>A <b>mark</b> covers the time before the miss. A load counts as begun when its transaction or
 * {@code EntityManager} did ({@code UnitOfWork}), less {@code source-lag}. An invalidation leaves its time in Redis for
 * ten seconds, and a load that began before a mark stores nothing. For older loads, and for marks that are lost, each
 * node also remembers what it has heard ({@code RecentChanges}). A put is judged in the same way ({@code put.lua}).
 *
 * <p>A <b>version</b> is a random token that stands for a whole cache, scope or tag. A load reads its versions with its
 * fence, the entry stores their digest, and a read that finds one missing or different is a miss. Clearing deletes a
 * version. A missing version always means "invalid", so Redis's eviction or expiry of one cannot bring an old entry
 * back. The <b>epoch</b> is one more version, of all loaded entries. It changes when the server does
 * ({@code Failovers}).
 *
 * <p>A database <b>table</b> has a version too, but a load's tables are known only when it ends. It then asks for their
 * versions, and stores nothing if one has a mark from after its beginning ({@code TableVersions}).
 *
 * <p>A <b>stamp</b> is a version in this JVM ({@code Stamps}). A local entry or a flight takes the stamps of its key
 * and versions before Redis is asked, and is usable only while all are intact. An invalidation breaks the stamp once
 * Redis has answered, here directly and on other nodes through the channel. A message takes time, so a call inside a
 * load gets no local entry that is older than that load ({@code Load}).
 *
 * <p>A <b>guard</b> is an invalidation that is recorded in Redis before its write. If the writer stops renewing it, any
 * node carries it out ({@code RedisGuards}). The invalidations and puts of a write are sent together, at the end of its
 * call or its transaction, whatever the outcome ({@code Write}, {@code Changes}).
 *
 * <p>The <b>backlog</b> holds invalidations that Redis did not confirm, and no entry that they cover is read or written
 * until they are delivered ({@code Backlogs}). An invalidation enters it before it breaks stamps, and a reader
 * takes stamps before it looks at the backlog, so one of the two always stops an old value.
 *
 * <p>Two more only save work. A <b>flight</b> lets the callers in one JVM share a lookup ({@code Flight}), and a
 * <b>lease</b> lets one node load while the others poll ({@code LoadLeases}).
 *
 * <p>With {@code store: local} the stamp is the only fence, and Redis carries invalidations alone
 * ({@code MemoryEntryStore}).
 *
 * <p>A <b>home</b> is the cache that the application's own {@code CacheManager} has chosen for a call, such as one
 * tenant's ({@code Home}). It decides where the entry stands, which may be in a key space that applications share
 * ({@code SharedKeys}).
 *
 * <p>Every protocol is written once, as a chain of futures whose steps run on an executor: the caller's own thread for
 * a plain method ({@code CallerThread}), and a pool for an asynchronous one.
 */
@NullMarked
package dev.weir.cache.internal;

import org.jspecify.annotations.NullMarked;
