/**
 * How each kind of object in a graph is taken apart and put together again, and which classes may be built. Not API.
 */
@NullMarked
package dev.weir.cache.internal.codec.node;

import org.jspecify.annotations.NullMarked;
