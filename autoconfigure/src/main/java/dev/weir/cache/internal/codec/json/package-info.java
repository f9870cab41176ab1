/**
 * Stores values as JSON, by their declared type. {@code ValueCodecs} chooses between this format and the graph. Not
 * API.
 *
 * <table>
 *   <caption>The format</caption>
 *   <tr><th>A value<th>Its JSON
 *   <tr><td>a record or class<td>an object of its fields, in the order of {@code Fields.of}
 *   <tr><td>a collection or array<td>an array
 *   <tr><td>{@code byte[]}, or a {@code CacheCodec}'s bytes<td>Base64
 *   <tr><td>a map<td>an array of {@code [key, value]} pairs
 *   <tr><td>an {@code Optional} inside a value<td>{@code []} or {@code [value]}
 *   <tr><td>a type with several possible classes<td>{@code [position, value]}, so the text names no class
 *   <tr><td>a date, a page, a sort or HTTP headers<td>that of its stand-in in {@code Adapters}
 * </table>
 *
 * <p>A declared type is compiled once into a tree of {@code TypeCodec}s. That one tree writes the JSON, reads it,
 * compares the result with the original, and copies a value for each local hit. Data binding is not used: it follows
 * getters and annotations that were written for an application's HTTP API, and changes values silently where a cache
 * must refuse.
 */
@NullMarked
package dev.weir.cache.internal.codec.json;

import org.jspecify.annotations.NullMarked;
