/**
 * Stores values as JSON, so that a hit equals a miss. {@code ValueCodecs} chooses between this format and the graph. Not API.
 *
 * <p>A declared type is compiled once into a tree of {@code TypeCodec}s. That one tree writes the JSON, reads it,
 * compares the result with the original, and copies a value for each local hit. Data binding is not used: it follows
 * getters and annotations that were written for an application's HTTP API, and changes values silently where a cache
 * must refuse.
 */
@NullMarked
package dev.weir.cache.internal.codec.json;

import org.jspecify.annotations.NullMarked;
