/**
 * Limits on other protocols, with a folder for each. Not API. A folder is active only when its library is on the
 * classpath.
 *
 * <p>Each gives a {@code Caller}, and says a {@code Refusal} in its protocol's terms. If its response can outlast the
 * method, it also ends a {@code Reply}. Limits with no annotation enter through {@code CallerLimits}, as path rules do.
 *
 * <p>On every protocol, a caller that an {@code outbound} limit or an outage refuses is told only that the service is
 * unavailable.
 */
@NullMarked
package dev.weir.protocols.internal;

import org.jspecify.annotations.NullMarked;
