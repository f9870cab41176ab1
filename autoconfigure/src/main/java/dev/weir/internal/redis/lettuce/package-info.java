/** Assembles the gateway from the application's Redis settings. Not API. */
@NullMarked
package dev.weir.internal.redis.lettuce;

import org.jspecify.annotations.NullMarked;
