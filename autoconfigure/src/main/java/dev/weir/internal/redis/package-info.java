/** The connection to Redis, its deadline and breaker, scripts and key encoding. Not API. */
@NullMarked
package dev.weir.internal.redis;

import org.jspecify.annotations.NullMarked;
