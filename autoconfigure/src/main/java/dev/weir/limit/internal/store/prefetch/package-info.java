/** Permits that a node takes from Redis in advance, for a busy key. */
@NullMarked
package dev.weir.limit.internal.store.prefetch;

import org.jspecify.annotations.NullMarked;
