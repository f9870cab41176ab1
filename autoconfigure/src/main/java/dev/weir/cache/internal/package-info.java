/** The cache's workings. Not API. */
@NullMarked
package dev.weir.cache.internal;

import org.jspecify.annotations.NullMarked;
