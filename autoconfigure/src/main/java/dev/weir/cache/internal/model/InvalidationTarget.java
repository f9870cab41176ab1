package dev.weir.cache.internal.model;

import org.jspecify.annotations.Nullable;

/**
 * What one invalidation deletes: an entry's key, a version key, or one cache's field in a version key.
 *
 * @param key the Redis key, without any partition suffix
 * @param field empty for the whole key
 * @param isEntry false for a version
 * @param cache the only cache that it touches; null if it may touch any
 * @param clearKey the Redis key that older releases use for it, if that holds {@link Secrets}; otherwise null
 */
public record InvalidationTarget(
        String key,
        String field,
        boolean isEntry,
        @Nullable String cache,
        @Nullable String clearKey) {

    InvalidationTarget(String key, String field, boolean isEntry, @Nullable String cache) {
        this(key, field, isEntry, cache, null);
    }

    /** Identifies it in stamps, guards and messages. The tab is safe, as a key holds no control character. */
    public String id() {
        return field.isEmpty() ? key : key + '\t' + field;
    }

    /** Returns the same target under its clear key, or null if it has none. */
    public @Nullable InvalidationTarget inClear() {
        return clearKey == null ? null : new InvalidationTarget(clearKey, field, isEntry, cache, clearKey);
    }

    /** Whether its key holds a secret, so that it is only deleted, and gets no mark. */
    public boolean isInClear() {
        return key.equals(clearKey);
    }

    InvalidationTarget withClearKey(String clear) {
        return clear.equals(key) ? this : new InvalidationTarget(key, field, isEntry, cache, clear);
    }

    public InvalidationTarget withoutClearKey() {
        return new InvalidationTarget(key, field, isEntry, cache);
    }
}
