/** Limits over HTTP, for Spring MVC and WebFlux: the caller, headers, refusals and path rules. Not API. */
@NullMarked
package dev.weir.web.internal;

import org.jspecify.annotations.NullMarked;
