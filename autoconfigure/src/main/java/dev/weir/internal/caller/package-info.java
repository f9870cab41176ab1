/** Finds who makes a call, on any protocol, and what an expression sees of them. */
@NullMarked
package dev.weir.internal.caller;

import org.jspecify.annotations.NullMarked;
