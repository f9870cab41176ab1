package dev.weir.cache.internal.local;

import dev.weir.cache.internal.model.CacheKey;
import dev.weir.cache.internal.model.Scope;
import dev.weir.internal.key.KeyEncoder;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * What one call asks of a cache, and the key of its local entry. The commonest keys are used as they are, so that a
 * local hit encodes nothing. {@code 7} and {@code 7L} then have an entry each, under the same stamp.
 *
 * @param owner the typed cache, compared by identity
 * @param key a {@link CacheKey}, or the user's own
 * @param tags the caller's; like its terms, they take no part in equality
 * @param <V> the type of the owner's values
 */
@SuppressWarnings("UnusedTypeParameter") // It ties a key to the type of its entry.
public record LocalKey<V>(Object owner, Scope scope, Object key, List<String> tags, Terms terms) {

    private static final int MAX_PLAIN_TEXT = 128;

    /** Throws {@link IllegalArgumentException} if the key is unusable. */
    public static <V> LocalKey<V> of(
            Object owner, Scope scope, @Nullable Object key, List<String> tags, Terms terms, KeyEncoder keys) {
        boolean plain = key instanceof Long
                || key instanceof Integer
                || key instanceof UUID
                || (key instanceof String text && text.length() <= MAX_PLAIN_TEXT);
        return new LocalKey<>(owner, scope, plain && key != null ? key : CacheKey.of(key, scope, keys), tags, terms);
    }

    public CacheKey encode(KeyEncoder keys) {
        return key instanceof CacheKey encoded ? encoded : CacheKey.of(key, scope, keys);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof LocalKey<?> that
                && owner == that.owner
                && key.equals(that.key)
                && scope.equals(that.scope);
    }

    @Override
    public int hashCode() {
        return 31 * key.hashCode() + scope.hashCode();
    }
}
