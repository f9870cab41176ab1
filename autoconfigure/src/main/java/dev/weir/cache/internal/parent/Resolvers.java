package dev.weir.cache.internal.parent;

import org.jspecify.annotations.Nullable;
import org.springframework.cache.interceptor.CacheAspectSupport;
import org.springframework.cache.interceptor.SimpleCacheResolver;

/** Finds the resolver of Spring's interceptor, where that does no more than ask one manager by name. */
public final class Resolvers {

    private Resolvers() {}

    /** Returns null for any other resolver, also for a subclass, which may choose caches by itself. */
    public static @Nullable SimpleCacheResolver simpleOf(CacheAspectSupport aspect) {
        return aspect.getCacheResolver() instanceof SimpleCacheResolver resolver
                        && resolver.getClass() == SimpleCacheResolver.class
                ? resolver
                : null;
    }
}
