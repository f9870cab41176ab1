package dev.weir.cache.internal.model;

import org.jspecify.annotations.Nullable;

/**
 * The part of a cache that one call belongs to.
 *
 * @param value what the cache's {@code scope} expression gave, encoded; null if it has none
 * @param home null if the entries stand under the cache's own name
 */
public record Scope(@Nullable String value, @Nullable Home home) {

    public static final Scope NONE = new Scope(null, null);

    public static Scope of(@Nullable String value, @Nullable Home home) {
        return value == null && home == null ? NONE : new Scope(value, home);
    }

    public boolean isShared() {
        return home != null && SharedKeys.isShared(home.id());
    }
}
