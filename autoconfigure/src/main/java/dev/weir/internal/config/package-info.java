/** Names and durations as users type them, and the mistakes that stop start-up. Not API. */
@NullMarked
package dev.weir.internal.config;

import org.jspecify.annotations.NullMarked;
