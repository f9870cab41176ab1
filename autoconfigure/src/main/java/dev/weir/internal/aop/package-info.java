/** Annotation lookup, expressions, return kinds and start-up checks. Not API. */
@NullMarked
package dev.weir.internal.aop;

import org.jspecify.annotations.NullMarked;
