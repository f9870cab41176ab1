/** What the cache needs in order to store a value. Not API. */
@NullMarked
package dev.weir.cache.internal.codec;

import org.jspecify.annotations.NullMarked;
