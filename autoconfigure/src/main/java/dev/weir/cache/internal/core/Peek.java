package dev.weir.cache.internal.core;

import dev.weir.internal.async.Result;
import org.jspecify.annotations.Nullable;

/**
 * What a read that loads nothing has found.
 *
 * @param hit null on a miss
 * @param missedNanos after a miss that a put may fill, when the load of that value counts as begun
 */
public record Peek<V>(@Nullable Result<V> hit, @Nullable Long missedNanos) {}
