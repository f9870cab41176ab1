/** Limits on STOMP messages. */
@NullMarked
package dev.weir.protocols.internal.stomp;

import org.jspecify.annotations.NullMarked;
