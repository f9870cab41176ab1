/** The connections to one server, with their timeout and circuit breakers. Not API. */
@NullMarked
package dev.weir.internal.redis.connection;

import org.jspecify.annotations.NullMarked;
