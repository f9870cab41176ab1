package dev.weir.cache.internal.core;

import dev.weir.cache.internal.local.LocalKey;
import dev.weir.cache.internal.model.CacheKey;
import dev.weir.cache.internal.model.EntryAddress;
import dev.weir.cache.internal.model.Home;
import dev.weir.cache.internal.model.InvalidationTarget;
import dev.weir.cache.internal.model.Scope;
import java.nio.charset.StandardCharsets;
import java.util.Collection;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.util.DigestUtils;

/**
 * Where one typed cache keeps its entries, among the places that its name has in Redis. A call's {@link Home} overrides
 * it.
 *
 * @param id the name in its Redis keys
 * @param springId the place of the Spring name under which it was opened; null if Weir's own API opened it
 */
record Location(NamedCache cache, String id, @Nullable String springId) {

    /**
     * A key that is folded or has details gets a shape of its own: the MD5 of the type's shape, the key and its
     * details.
     */
    EntryAddress address(LocalKey<?> local, String typeShape) {
        CacheKey key = cache.encode(local);
        Scope scope = local.scope();
        Home home = scope.home();
        String stored = springId != null || home != null ? key.folded(scope.isShared()) : key.text();
        boolean folded = !stored.equals(key.text());
        String place = home != null ? home.id() : folded && springId != null ? springId : id;
        String shape = folded || !key.detail().isEmpty()
                ? DigestUtils.md5DigestAsHex(String.join(" ", typeShape, key.text(), key.detail())
                                .getBytes(StandardCharsets.UTF_8))
                        .substring(0, typeShape.length())
                : typeShape;
        EntryAddress address = cache.address(place, scope, stored, shape, local.tags());
        // As with a RedisCache, what was put under 7 is found under "7", since it may be the only copy.
        return folded && scope.isShared() && key.isOneScalar() ? address.withPutShape(typeShape) : address;
    }

    /** The key's entries, here and wherever else the name has them. */
    List<InvalidationTarget> entries(LocalKey<?> key) {
        return cache.entries(places(), key.scope(), cache.encode(key));
    }

    List<InvalidationTarget> allEntries(Scope scope) {
        return cache.allEntries(places(), scope);
    }

    /** Two Spring names may be one name to Weir, and must not remove each other's entries. */
    private Collection<String> places() {
        return springId == null
                ? cache.ids()
                : springId.equals(cache.id()) ? List.of(springId) : List.of(cache.id(), springId);
    }
}
