/** The injected API, as a front end to the engine. Not API. */
@NullMarked
package dev.weir.limit.internal.api;

import org.jspecify.annotations.NullMarked;
