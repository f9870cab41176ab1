/**
 * Limits on the requests that HTTP clients send. Each request to a limit's {@code urls} takes a permit, and so does
 * each retry. A refusal is a {@code RateLimitExceededException} from the client.
 *
 * <ul>
 *   <li>It holds for a {@code RestClient}, a {@code WebClient} or a {@code RestTemplate} that is a bean or comes from
 *       Boot's builder, and for interface clients. No client is touched unless a limit has {@code urls} at start-up.
 *   <li>A pattern is matched with the URL that is really sent, after any load balancer. It may have {@code *} in its
 *       host or as its port. With no path, it covers the whole host.
 *   <li>{@code methods}, {@code exclude-paths} and {@code final-cost} work as for a path rule. {@link OutgoingRequest}
 *       is the {@code caller}.
 *   <li>A {@code concurrent} permit lasts until the response has been read.
 *   <li>No annotation may have the same limit, as a call would be charged twice. Start-up stops for that.
 *   <li>Weir reads each response for the pause that a vendor asks for. See {@code RateLimited.outbound}.
 *   <li>Weir cannot see what the HTTP library sends by itself, such as a redirect. Nor can it see the retries of an
 *       interceptor that is added with {@code mutate()}, as that comes after Weir's.
 *   <li>Like any interceptor, Weir's makes a {@code RestClient} hold each request body in memory.
 * </ul>
 */
@NullMarked
package dev.weir.protocols.internal.client;

import org.jspecify.annotations.NullMarked;
