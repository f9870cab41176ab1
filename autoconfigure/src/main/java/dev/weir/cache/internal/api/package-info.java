/** The injected API, as a front end to the core. Not API. */
@NullMarked
package dev.weir.cache.internal.api;

import org.jspecify.annotations.NullMarked;
