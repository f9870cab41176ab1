package dev.weir.cache.internal.model;

import org.jspecify.annotations.Nullable;

/**
 * What one invalidation deletes: an entry's key, a version key, or one cache's field in a version key.
 *
 * @param key the Redis key, without any partition suffix
 * @param field empty for the whole key
 * @param isEntry false for a version
 * @param cache the only cache that it touches; null if it may touch any
 */
public record InvalidationTarget(
        String key, String field, boolean isEntry, @Nullable String cache) {

    /** Identifies it in stamps and in messages. The tab is safe, as a key holds no control character. */
    public String id() {
        return field.isEmpty() ? key : key + '\t' + field;
    }
}
