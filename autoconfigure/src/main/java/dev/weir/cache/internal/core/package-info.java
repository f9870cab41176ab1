/** The typed cache that every front end calls, and the registry of an application's caches. Not API. */
@NullMarked
package dev.weir.cache.internal.core;

import org.jspecify.annotations.NullMarked;
