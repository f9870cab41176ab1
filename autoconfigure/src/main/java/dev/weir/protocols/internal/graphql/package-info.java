/**
 * Limits on Spring for GraphQL.
 *
 * <ul>
 *   <li>A refused field is an error whose extensions have the {@code code} {@code RATE_LIMITED}, and {@code retryAfter}
 *       in seconds. The code is {@code SERVICE_UNAVAILABLE} if it is not the caller's fault. The other fields still
 *       answer.
 *   <li>An application's {@code @GraphQlExceptionHandler} for {@code RateLimitExceededException} answers in Weir's
 *       place. A catch-all does not.
 *   <li>Each alias of a field is a call, and a subscription holds its permit until it ends.
 *   <li>Over a WebSocket, {@code caller} is the handshake's, or the user who signed in with {@code connection_init}.
 *   <li>In WebFlux, a limited method must return a {@code Mono} or a {@code Flux}.
 * </ul>
 */
@NullMarked
package dev.weir.protocols.internal.graphql;

import org.jspecify.annotations.NullMarked;
