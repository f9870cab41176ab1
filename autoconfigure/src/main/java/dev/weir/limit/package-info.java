/** Rate limits: {@link dev.weir.limit.RateLimited} and {@link dev.weir.limit.RateLimiters}. */
@NullMarked
package dev.weir.limit;

import org.jspecify.annotations.NullMarked;
