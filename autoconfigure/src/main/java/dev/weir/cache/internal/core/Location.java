package dev.weir.cache.internal.core;

import dev.weir.cache.internal.local.LocalKey;
import dev.weir.cache.internal.model.EntryAddress;
import dev.weir.cache.internal.model.InvalidationTarget;
import java.util.Collection;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Where one typed cache keeps its entries, among the places that its name has in Redis.
 *
 * @param id the name in its Redis keys
 * @param springId the place of the Spring name under which it was opened; null if Weir's own API opened it
 */
record Location(NamedCache cache, String id, @Nullable String springId) {
    EntryAddress address(LocalKey<?> key, String shape) {
        return cache.address(id, key, shape);
    }

    /** The key's entries, here and wherever else the name has them. */
    List<InvalidationTarget> entries(LocalKey<?> key) {
        return cache.entries(places(), key.scope(), cache.encode(key));
    }

    /** The key's entries in the name's other places, which a put here outdates. */
    List<InvalidationTarget> otherEntries(LocalKey<?> key) {
        List<String> others =
                places().stream().filter(other -> !other.equals(id)).toList();
        return others.isEmpty() ? List.of() : cache.entries(others, key.scope(), cache.encode(key));
    }

    List<InvalidationTarget> allEntries(@Nullable String scope) {
        return cache.allEntries(places(), scope);
    }

    /** Two Spring names may be one name to Weir, and must not remove each other's entries. */
    private Collection<String> places() {
        return springId == null
                ? cache.ids()
                : Stream.of(cache.id(), springId).distinct().toList();
    }
}
