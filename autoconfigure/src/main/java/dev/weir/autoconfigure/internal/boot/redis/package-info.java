/** Chooses the embedded Redis, and finds out whether the application uses Redis other than through Weir. */
@NullMarked
package dev.weir.autoconfigure.internal.boot.redis;

import org.jspecify.annotations.NullMarked;
