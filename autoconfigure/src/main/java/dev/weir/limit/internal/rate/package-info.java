/** Rates, concurrency bounds and bans, as values. Not API. */
@NullMarked
package dev.weir.limit.internal.rate;

import org.jspecify.annotations.NullMarked;
