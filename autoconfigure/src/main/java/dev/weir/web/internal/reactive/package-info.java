/** Limits in WebFlux. Not API. */
@NullMarked
package dev.weir.web.internal.reactive;

import org.jspecify.annotations.NullMarked;
