/**
 * Stores any value as a graph of objects, where its declared type does not say enough. Not API.
 *
 * <pre>
 * value  = "@[" part ("," object)* "]"       the value itself, then the objects, numbered from 0
 * object = "[" codec ("," part)* "]"
 * part   = null | true | false | a string | an object's number | "[" codec "," JSON "]", for a leaf
 * codec  = its id where it is first used, and later its number among the ids so far
 * </pre>
 *
 * The objects form a flat list, so that cycles need nothing special, and no step recurses on what Redis holds.
 */
@NullMarked
package dev.weir.cache.internal.codec.graph;

import org.jspecify.annotations.NullMarked;
