/**
 * Turns values into bytes and back, and copies them. Not API.
 *
 * <p>A hit equals what the method returned. Each value is written field by field, read back and compared, and one that
 * differs is not stored. There are two formats: {@code json} for a value that its declared type describes, and {@code
 * graph} for any other. {@code TrustedClasses} says which classes a node builds, and {@code HiddenFields} which values
 * stay out of Redis.
 *
 * <h2>What comes back</h2>
 *
 * <ul>
 *   <li>Back references and cycles are kept. Without a cycle, an object that is referred to twice may come back as two
 *       equal ones.
 *   <li>A {@code static final} instance comes back as itself. See {@code Constants}.
 *   <li>{@code BigDecimal} keeps its scale, and {@code ZonedDateTime} its zone.
 *   <li>Collections and maps keep their order and their comparator. A read-only one may come back as an ordinary one. A
 *       subclass keeps its class and its fields.
 *   <li>A class goes through Java serialization if it defines its own serial form, or reflection cannot reach its
 *       fields.
 *   <li>Spring Data's interface projections come back as a proxy with the results of their getters, on a node that has
 *       declared or stored the interface.
 *   <li>A JPA entity comes back detached, with the collections and proxies that Hibernate had loaded.
 * </ul>
 *
 * <h2>What stays uncached</h2>
 *
 * Encoding these throws {@code UnfitException}. The caller gets the value, it is counted, and one warning is logged.
 * With {@code store: local} they are cached as one shared instance, unless they hold a JPA entity.
 *
 * <ul>
 *   <li>Those that {@code docs/values.md} lists. An instance of a bean's inner class holds the bean.
 *   <li>A projection with a method that takes arguments.
 *   <li>A record whose constructor changes a value each time it runs.
 *   <li>A cycle of objects that each need the other to be built, such as only records and a library's immutable
 *       collections. An ordinary class, list or map in it is enough to mend that.
 *   <li>A number of more than 100,000 digits.
 *   <li>Objects nested more than 1,000 deep, or too deep for the thread's stack.
 *   <li>A set with more than 2,000 members of one hash code, or sets that would take more than 20 million steps to
 *       hash.
 *   <li>A value with more than 5 million parts to search for hidden text, unless its cache has {@code store: redis}.
 * </ul>
 *
 * <h2>Limits on reading</h2>
 *
 * An entry that is larger than {@code max-value-size} is a miss, and is not parsed. Nesting, array lengths and the work
 * of hashing are checked before memory or time is spent on them. A trusted class's own code cannot be limited, such as
 * its constructor, {@code hashCode} or {@code readObject}. Whoever can write to Redis can still give a caller wrong
 * data of a trusted class.
 *
 * <p>An entry that cannot be read, in Redis or in memory, is a counted miss and is replaced. That includes one for
 * which a {@code CacheCodec} throws or returns null.
 *
 * <h2>When a class changes</h2>
 *
 * A value is stored under a <b>shape</b>: a fingerprint of 16 hex digits of its declared type, with its class names,
 * fields, enum constants and codec versions. The shape of an open type, which says too little for JSON, is computed
 * from its name alone.
 *
 * <p>If a {@code @Cached} method's return type names the changed class, old and new nodes have different shapes. They
 * keep separate values under one key, and an invalidation from either removes both. Spring's annotations keep separate
 * values too. Otherwise each node takes the other's entry for a miss and replaces it, so a deploy has fewer hits.
 */
@NullMarked
package dev.weir.cache.internal.codec;

import org.jspecify.annotations.NullMarked;
