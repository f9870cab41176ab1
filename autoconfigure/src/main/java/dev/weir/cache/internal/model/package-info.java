/** A cache's settings, definition and counters, and the names of its Redis keys. Not API. */
@NullMarked
package dev.weir.cache.internal.model;

import org.jspecify.annotations.NullMarked;
