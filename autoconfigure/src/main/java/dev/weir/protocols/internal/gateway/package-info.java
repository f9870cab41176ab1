/**
 * Limits on the routes of Spring Cloud Gateway. A limit with {@code routes} is a path rule that selects by route.
 *
 * <ul>
 *   <li>An id may be in any letter case, and {@code *} in it stands for any text. {@link RouteNames} checks the ids.
 *       {@code paths}, {@code exclude-paths} and {@code methods} narrow the route, by the path as it arrived.
 *   <li>The limit is checked after Spring Security and after global filters with a negative order, and before the
 *       route's own filters. So a retry is not charged again, and a circuit breaker sees no refusal.
 *   <li>{@code caller.pathVariable} reads the variables of the route's {@code Path}.
 *   <li>A refresh can add, change and remove such limits along with their routes.
 *   <li>A proxied WebSocket holds its {@code concurrent} permit until it closes.
 * </ul>
 */
@NullMarked
package dev.weir.protocols.internal.gateway;

import org.jspecify.annotations.NullMarked;
