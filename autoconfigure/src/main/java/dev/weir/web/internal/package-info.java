/** What limits over HTTP share between Spring MVC and WebFlux: headers, refusals and path rules. Not API. */
@NullMarked
package dev.weir.web.internal;

import org.jspecify.annotations.NullMarked;
