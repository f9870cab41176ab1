/** Futures, and the threads on which callers wait and carry on. Not API. */
@NullMarked
package dev.weir.internal.async;

import org.jspecify.annotations.NullMarked;
