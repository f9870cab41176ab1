/** Lets a caller in by the names of its limits, and follows an admitted call to its end. */
@NullMarked
package dev.weir.limit.internal.admission;

import org.jspecify.annotations.NullMarked;
