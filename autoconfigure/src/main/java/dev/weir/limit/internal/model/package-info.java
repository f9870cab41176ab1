/** Settings, overrides, and the definition and counters of each named limit. Not API. */
@NullMarked
package dev.weir.limit.internal.model;

import org.jspecify.annotations.NullMarked;
