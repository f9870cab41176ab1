/**
 * Meters, health and the actuator endpoint. The types are not API. Meter names, tags, routes and JSON fields are.
 *
 * <p>{@link WeirEndpoint} has the routes, the {@code Operations} classes carry them out, and the {@code Views} classes
 * make the JSON. {@code nodes} shares each node's summaries through Redis. {@code console} serves the static files that
 * stand beside it in the resources.
 */
@NullMarked
package dev.weir.actuate.internal;

import org.jspecify.annotations.NullMarked;
