/** Sends scripts to the primary of their slot, alone or in batches. Not API. */
@NullMarked
package dev.weir.internal.redis.dispatch;

import org.jspecify.annotations.NullMarked;
