/**
 * What limits over HTTP share between Spring MVC and WebFlux: headers, refusals and path rules. Not API.
 *
 * <p>A request meets up to three checks: the path rules before Spring Security, those after it, and the handler's own
 * limits. Each check charges all its limits or none, and a refusal refunds the earlier checks. The request's {@link
 * HttpReply} remembers the charges, and releases the permits when the response ends.
 *
 * <p>Each kind of server has two filters, whose orders are one less and one more than Spring Security's. By default
 * that is -101 and -99. On a servlet container they follow {@code spring.security.filter.order}. Neither counts a CORS
 * preflight request.
 *
 * <p>Weir's entries come first in the {@code RateLimit} headers, and those of a handler or a proxied backend follow. Of
 * two sets of {@code X-RateLimit} headers, that with fewer permits left is sent.
 */
@NullMarked
package dev.weir.web.internal;

import org.jspecify.annotations.NullMarked;
