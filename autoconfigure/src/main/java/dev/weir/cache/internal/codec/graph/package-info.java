/**
 * Stores any value as a graph of objects, where its declared type does not describe it. Not API.
 *
 * <pre>
 * value  = "@[" part ("," object)* "]"       the value itself, then the objects, numbered from 0
 * object = "[" id ("," part)* "]"
 * part   = null | true | false | a string | an object's number | leaf
 * leaf   = "[" id "," JSON "]"               a scalar, an enum or a CacheCodec's bytes
 * id     = its text where it is first used, and later its position among the ids so far
 * </pre>
 *
 * The objects form a flat list, so that cycles need nothing special, and no step recurses on what Redis holds.
 *
 * <table>
 *   <caption>The ids of objects. A fingerprint is 8 hex digits, and covers the names and types of the fields.</caption>
 *   <tr><th>Id<th>Its parts
 *   <tr><td>{@code class <name> <fingerprint>}<td>the fields of a record or class, or the elements of an array
 *   <tr><td>{@code constant <name> <fingerprint>}<td>the name of a {@code static final} field, and a digest of its
 *       state
 *   <tr><td>{@code projection <name> <fingerprint>}<td>the results of an interface's getters, sorted by name
 *   <tr><td>{@code serial <name> <fingerprint>}<td>that one object in Java serialization, as Base64, and then the
 *       objects that it refers to
 *   <tr><td>{@code list}, {@code set}, {@code map}, {@code concurrent-map}, {@code case-insensitive-map}<td>the
 *       members, or keys and values in turn. {@code read-only-} may precede these ids.
 *   <tr><td>{@code optional}, {@code entry}, {@code lazy}<td>what it holds
 *   <tr><td>{@code path}, {@code type}<td>the text of a {@code Path}, or the name of a {@code Class}
 * </table>
 *
 * <p>A leaf's id is its class name. For a {@code CacheCodec}, {@code codec <version>} follows after a space.
 */
@NullMarked
package dev.weir.cache.internal.codec.graph;

import org.jspecify.annotations.NullMarked;
