/** Writes and transactions: when a load began, and when invalidations and new values are sent. Not API. */
@NullMarked
package dev.weir.cache.internal.tx;

import org.jspecify.annotations.NullMarked;
