package dev.weir.cache.internal;

import dev.weir.internal.redis.Args;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Where an entry is, and what else can invalidate it.
 *
 * @param cache the canonical name
 * @param scope encoded; null for a cache without one
 * @param key the entry's Redis key, less any partition suffix
 * @param tags encoded, sorted and distinct
 */
record Address(String cache, @Nullable String scope, String key, int partition, List<String> tags) {

    static final int MAX_TAGS = 64;

    /** As the entry's header has them. */
    byte[] joinedTags() {
        return Args.of(tags.isEmpty() ? "" : String.join(" ", tags));
    }

    Address withTags(List<String> others) {
        return new Address(cache, scope, key, partition, others);
    }
}
