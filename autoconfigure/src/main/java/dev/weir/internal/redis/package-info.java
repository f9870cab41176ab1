/**
 * What the features see of Redis: the gateway, its scripts and its errors. Not API.
 *
 * <p>A call goes to the {@code ScriptBatcher} of its script, and waits in that script's {@code SendQueue} for its
 * primary. A lone call leaves at once, and those that arrive while scripts are in flight share the next one. The
 * {@code Router} sends it on a {@code ServerLink}, which buffers nothing and replays nothing. {@code Deadlines} fails
 * it if Redis stays silent. The packages, from the lowest:
 *
 * <ul>
 *   <li>{@code connection}: one connection, with its timeout and circuit breaker;
 *   <li>{@code topology}: which primary owns each slot, and subscriptions;
 *   <li>{@code dispatch}: batching, redirects and Redis's clock;
 *   <li>{@code lettuce}: builds the gateway from the application's settings.
 * </ul>
 *
 * <p>An idle node sends one server about seven commands a second. {@code Topology} pings the connections, and
 * {@code Subscription} publishes its probes. The features poll for changed overrides every 400 ms, and once a second
 * for an operator's question and for overdue guards. A node lists itself once a minute, and looks at each outbound
 * limit twice a second.
 */
@NullMarked
package dev.weir.internal.redis;

import org.jspecify.annotations.NullMarked;
