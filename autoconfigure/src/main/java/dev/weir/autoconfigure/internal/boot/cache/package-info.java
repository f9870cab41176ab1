/**
 * Decides which {@code CacheManager} is the application's, and puts Weir in front of it. Start at {@link
 * CacheManagerChoice}.
 */
@NullMarked
package dev.weir.autoconfigure.internal.boot.cache;

import org.jspecify.annotations.NullMarked;
