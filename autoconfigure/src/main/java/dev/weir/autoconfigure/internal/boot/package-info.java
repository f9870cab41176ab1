/** Adjusts what Boot sets up by itself: the cache manager, the Redis health check and the Redis to connect to. */
@NullMarked
package dev.weir.autoconfigure.internal.boot;

import org.jspecify.annotations.NullMarked;
