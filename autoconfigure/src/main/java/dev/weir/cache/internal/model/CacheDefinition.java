package dev.weir.cache.internal.model;

import dev.weir.internal.expression.Expr;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What the properties and annotations say about one cache.
 *
 * @param name as it was first written
 * @param cachedMethods sorted, as are the invalidating ones
 * @param tagged whether any of the cached methods has tags
 */
public record CacheDefinition(
        String name,
        CachePolicy policy,
        @Nullable Expr scope,
        List<String> cachedMethods,
        List<String> invalidatingMethods,
        boolean tagged) {
    public CacheDefinition cachedBy(Object method, CachePolicy merged, boolean hasTags) {
        return new CacheDefinition(
                name, merged, scope, with(cachedMethods, method), invalidatingMethods, tagged || hasTags);
    }

    public CacheDefinition invalidatedBy(Object method) {
        return new CacheDefinition(name, policy, scope, cachedMethods, with(invalidatingMethods, method), tagged);
    }

    /** What a Spring cache inherits applies only to a cache that no {@code @Cached} method has. */
    public CacheDefinition openedBySpring(CachePolicy withSpringDefaults) {
        return cachedMethods.isEmpty()
                ? new CacheDefinition(name, withSpringDefaults, scope, cachedMethods, invalidatingMethods, tagged)
                : this;
    }

    /** A cache that no method here fills may be filled, and tagged, by another application. */
    public boolean mayHaveTags() {
        return tagged || cachedMethods.isEmpty();
    }

    private static List<String> with(List<String> methods, Object method) {
        return Stream.concat(methods.stream(), Stream.of(method.toString()))
                .distinct()
                .sorted()
                .toList();
    }
}
