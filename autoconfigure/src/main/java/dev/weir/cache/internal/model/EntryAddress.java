package dev.weir.cache.internal.model;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Where an entry is, and what else can invalidate it.
 *
 * @param cache the cache's id in Redis
 * @param scope as it is stored; null for a cache without one
 * @param key the entry's Redis key, without any partition suffix
 * @param shape tells its record from the others under that key, by the value's type and the key's spelling
 * @param putShape the shape under which a put is stored. It differs from {@code shape} where all spellings of the key
 *     are to get the put
 * @param tags encoded, sorted and distinct. Secret ones may be in clear, so that a local hit hashes nothing
 * @param tables sorted {@link TableNames}. Those of an entry are known once it has been read or loaded. Until then,
 *     these are the ones that its reader requires
 * @param clearKey the Redis key that older releases use for it, if that holds {@link Secrets}; otherwise null
 */
public record EntryAddress(
        String cache,
        @Nullable String scope,
        String key,
        String shape,
        String putShape,
        List<String> tags,
        List<String> tables,
        @Nullable String clearKey) {

    public static final int MAX_TAGS = 64;

    public List<String> storedTags() {
        return tags.isEmpty()
                ? tags
                : tags.stream().map(Secrets::stored).distinct().sorted().toList();
    }

    /** The tags as an entry's record has them. */
    public String joinedTags() {
        return tags.isEmpty() ? "" : String.join(" ", storedTags());
    }

    public EntryAddress withShape(String other) {
        return new EntryAddress(cache, scope, key, other, other, tags, tables, clearKey);
    }

    public EntryAddress withTags(List<String> others) {
        return new EntryAddress(cache, scope, key, shape, putShape, others, tables, clearKey);
    }

    public EntryAddress withPutShape(String other) {
        return new EntryAddress(cache, scope, key, shape, other, tags, tables, clearKey);
    }

    public EntryAddress withTables(List<String> others) {
        return others.equals(tables)
                ? this
                : new EntryAddress(cache, scope, key, shape, putShape, tags, others, clearKey);
    }
}
