/** The workings of rate limits. Not API. */
@NullMarked
package dev.weir.limit.internal;

import org.jspecify.annotations.NullMarked;
