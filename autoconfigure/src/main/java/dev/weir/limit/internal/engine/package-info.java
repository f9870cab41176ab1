/** Decides calls, and makes them wait. Not API. */
@NullMarked
package dev.weir.limit.internal.engine;

import org.jspecify.annotations.NullMarked;
