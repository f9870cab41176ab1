/** Finds annotated methods, checks them at start-up and adapts their return types. Not API. */
@NullMarked
package dev.weir.internal.aop;

import org.jspecify.annotations.NullMarked;
