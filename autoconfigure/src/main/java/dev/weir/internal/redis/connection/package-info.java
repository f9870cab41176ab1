/** The connection to one server, with its timeout and circuit breaker. Not API. */
@NullMarked
package dev.weir.internal.redis.connection;

import org.jspecify.annotations.NullMarked;
