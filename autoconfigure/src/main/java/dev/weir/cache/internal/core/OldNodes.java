package dev.weir.cache.internal.core;

import dev.weir.cache.internal.model.CacheKey;
import dev.weir.cache.internal.model.EntryAddress;
import dev.weir.cache.internal.model.InvalidationTarget;
import dev.weir.cache.internal.model.KeyLayout;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/**
 * Carries the invalidations of nodes of format 1 over to the entries that stand elsewhere now: under a folded key,
 * under the hash of a secret, or in a {@link Home}.
 */
final class OldNodes {

    private OldNodes() {}

    /**
     * Returns what else an old node's invalidation must reach. It spares the clear key, where that node may have put.
     */
    static List<InvalidationTarget> follow(InvalidationTarget old, List<NamedCache> caches, KeyLayout layout) {
        return Stream.concat(
                        Stream.of(layout.hashed(old)),
                        caches.stream().flatMap(cache -> inCache(old, cache, layout).stream()))
                .map(InvalidationTarget::withoutClearKey)
                .filter(target -> !target.equals(old))
                .distinct()
                .toList();
    }

    private static List<InvalidationTarget> inCache(InvalidationTarget old, NamedCache cache, KeyLayout layout) {
        String place = old.cache();
        if (place == null
                ? !old.equals(layout.everything())
                : !KeyLayout.isSprings(place) || !cache.ids().contains(place)) {
            return List.of();
        }
        if (place == null || !old.isEntry()) {
            return clearsOfHomes(cache, layout);
        }
        EntryAddress address = layout.addressOf(old.key());
        CacheKey key = CacheKey.stored(layout.keyIn(address));
        List<InvalidationTarget> moved = new ArrayList<>();
        // A hash cannot be folded, and nor can an object that a manager turns into text of its own.
        boolean hashed = key.text().startsWith("#");
        if (hashed || key.text().contains("(")) {
            moved.addAll(clearsOfHomes(cache, layout));
        }
        if (hashed) {
            moved.add(layout.cache(place, null));
        } else if ((address.scope() == null) == (cache.definition().scope() == null)) {
            cache.homes().all(address.scope()).stream()
                    .filter(scope -> scope.home() != null || !key.folded(false).equals(key.text()))
                    .flatMap(scope -> cache.entries(List.of(place), scope, key).stream())
                    .forEach(moved::add);
        }
        return moved;
    }

    private static List<InvalidationTarget> clearsOfHomes(NamedCache cache, KeyLayout layout) {
        return cache.homes().ids().stream()
                .map(home -> layout.cache(home, null))
                .toList();
    }
}
