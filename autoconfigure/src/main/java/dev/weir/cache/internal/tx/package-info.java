/** Holds invalidations and new values back until a transaction commits. Not API. */
@NullMarked
package dev.weir.cache.internal.tx;

import org.jspecify.annotations.NullMarked;
