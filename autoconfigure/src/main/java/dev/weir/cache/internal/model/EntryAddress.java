package dev.weir.cache.internal.model;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Where an entry is, and what else can invalidate it.
 *
 * @param cache the cache's id in Redis
 * @param scope encoded; null for a cache without one
 * @param key the entry's Redis key, without any partition suffix
 * @param shape tells its record from the others under that key, by the value's type and the key's spelling
 * @param putShape that of a value which was put, and which other spellings of the key may get too
 * @param tags encoded, sorted and distinct
 */
public record EntryAddress(
        String cache, @Nullable String scope, String key, String shape, String putShape, List<String> tags) {

    public static final int MAX_TAGS = 64;

    /** The tags as an entry's header has them. */
    public String joinedTags() {
        return tags.isEmpty() ? "" : String.join(" ", tags);
    }

    public EntryAddress withTags(List<String> others) {
        return new EntryAddress(cache, scope, key, shape, putShape, others);
    }

    public EntryAddress withPutShape(String other) {
        return new EntryAddress(cache, scope, key, shape, other, tags);
    }
}
