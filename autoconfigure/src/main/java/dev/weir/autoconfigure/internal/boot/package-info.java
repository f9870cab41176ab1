/**
 * Adjusts what Boot sets up by itself: the cache manager, the data sources, the Redis to connect to and its health
 * check.
 */
@NullMarked
package dev.weir.autoconfigure.internal.boot;

import org.jspecify.annotations.NullMarked;
