/** Encodes users' values as parts of Redis keys. Not API. */
@NullMarked
package dev.weir.internal.key;

import org.jspecify.annotations.NullMarked;
