package dev.weir.cache.internal;

import java.util.List;
import java.util.Objects;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * What one call asks of a cache, and the key of its local copy. The commonest keys are used as they are, so that a
 * local hit encodes nothing; {@code 7} and {@code 7L} then have a copy each, under the same stamp.
 */
final class Query {

    private static final int MAX_PLAIN_TEXT = 128;

    final View view;
    final List<String> tags;
    private final @Nullable String scope;
    private final Object key;
    private final boolean encoded;

    /** @throws IllegalArgumentException if the key is unusable */
    Query(View view, @Nullable String scope, @Nullable Object key, List<String> tags) {
        this.view = view;
        this.scope = scope;
        this.tags = tags;
        this.encoded = !(key instanceof Long
                || key instanceof Integer
                || key instanceof UUID
                || (key instanceof String text && text.length() <= MAX_PLAIN_TEXT));
        this.key = encoded || key == null ? view.cache().engine.keys.encode(key) : key;
    }

    Address address() {
        NamedCache cache = view.cache();
        return cache.engine.layout.address(
                cache.id, scope, encoded ? (String) key : cache.engine.keys.encode(key), tags);
    }

    /** Returns the local copy, and counts the hit, if there is one that this thread may be served. */
    @Nullable
    Copy localHit() {
        NamedCache cache = view.cache();
        Copy copy = cache.local.get(this);
        if (copy == null || Transaction.hasInvalidated(cache.engine, copy.address)) {
            return null;
        }
        cache.stats().localHits.increment();
        return copy;
    }

    /** Keeps a copy for later calls, if the cache has a local level. */
    void remember(Copy copy) {
        if (view.cache().policy().isLocal()) {
            view.cache().local.put(this, copy);
        }
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Query that
                && view.equals(that.view)
                && encoded == that.encoded
                && key.equals(that.key)
                && Objects.equals(scope, that.scope);
    }

    @Override
    public int hashCode() {
        return 31 * key.hashCode() + Objects.hashCode(scope);
    }
}
