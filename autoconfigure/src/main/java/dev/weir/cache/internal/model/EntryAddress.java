package dev.weir.cache.internal.model;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Where an entry is, and what else can invalidate it.
 *
 * @param cache the cache's id in Redis
 * @param scope encoded; null for a cache without one
 * @param key the entry's Redis key, without any partition suffix
 * @param shape the field of that key, which stands for the value's type
 * @param tags encoded, sorted and distinct
 */
public record EntryAddress(String cache, @Nullable String scope, String key, String shape, List<String> tags) {

    public static final int MAX_TAGS = 64;

    /** The tags as an entry's header has them. */
    public String joinedTags() {
        return tags.isEmpty() ? "" : String.join(" ", tags);
    }

    public EntryAddress withTags(List<String> others) {
        return new EntryAddress(cache, scope, key, shape, others);
    }
}
