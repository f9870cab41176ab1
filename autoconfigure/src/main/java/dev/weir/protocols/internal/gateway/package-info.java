/** Limits on the routes of Spring Cloud Gateway. */
@NullMarked
package dev.weir.protocols.internal.gateway;

import org.jspecify.annotations.NullMarked;
