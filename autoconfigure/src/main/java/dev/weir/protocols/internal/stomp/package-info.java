/**
 * Limits on STOMP messages.
 *
 * <ul>
 *   <li>The session of a refused message stays open. It gets a message on {@code /user/queue/errors}, whatever the
 *       broker. The body is that of an HTTP refusal. The headers are {@code retry-after}, {@code refused-destination},
 *       and {@code receipt-id} if the message had a {@code receipt}.
 *   <li>An application's {@code @MessageExceptionHandler} for {@code RateLimitExceededException} answers in Weir's
 *       place. A catch-all does not.
 *   <li>{@code caller.path} is the destination. {@code caller.header} reads the handshake, and then the frame.
 *   <li>Limits stand on methods. A message that a client sends straight to a broker's destination runs no method, and
 *       so meets no limit.
 * </ul>
 */
@NullMarked
package dev.weir.protocols.internal.stomp;

import org.jspecify.annotations.NullMarked;
