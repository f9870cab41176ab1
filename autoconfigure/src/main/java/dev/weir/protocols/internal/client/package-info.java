/** Limits on the requests that HTTP clients send. */
@NullMarked
package dev.weir.protocols.internal.client;

import org.jspecify.annotations.NullMarked;
