/** {@code @RateLimited}, as a front end to the engine. Not API. */
@NullMarked
package dev.weir.limit.internal.aop;

import org.jspecify.annotations.NullMarked;
