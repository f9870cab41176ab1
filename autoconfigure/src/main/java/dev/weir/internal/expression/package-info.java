/** SpEL expressions, checked at start-up and evaluated for each call. Not API. */
@NullMarked
package dev.weir.internal.expression;

import org.jspecify.annotations.NullMarked;
