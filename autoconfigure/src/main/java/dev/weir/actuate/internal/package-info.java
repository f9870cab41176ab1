/** Meters, health and the actuator endpoint. The types are not API; meter names, tags, routes and JSON fields are. */
@NullMarked
package dev.weir.actuate.internal;

import org.jspecify.annotations.NullMarked;
