/** The application's limits by name, and the rules that turn a call into requests. Not API. */
@NullMarked
package dev.weir.limit.internal.registry;

import org.jspecify.annotations.NullMarked;
