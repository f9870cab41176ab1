/** {@code @Cached} and {@code @Invalidates}, as a front end to the core. Not API. */
@NullMarked
package dev.weir.cache.internal.aop;

import org.jspecify.annotations.NullMarked;
