/** How each kind of type is written, read, compared and copied. Not API. */
@NullMarked
package dev.weir.cache.internal.codec.type;

import org.jspecify.annotations.NullMarked;
