package dev.weir.cache.internal.parent;

import java.util.Collection;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.cache.CacheManager;
import org.springframework.cache.caffeine.CaffeineCacheManager;
import org.springframework.cache.concurrent.ConcurrentMapCacheManager;
import org.springframework.cache.interceptor.CacheAspectSupport;
import org.springframework.cache.interceptor.SimpleCacheResolver;
import org.springframework.cache.support.CompositeCacheManager;
import org.springframework.cache.transaction.TransactionAwareCacheManagerProxy;
import org.springframework.data.redis.cache.RedisCacheConfiguration;
import org.springframework.data.redis.cache.RedisCacheManager;
import org.springframework.util.ClassUtils;

/** The {@code CacheManager} that would serve the application without Weir. */
public record Parent(CacheManager manager, Origin origin) {

    public enum Origin {
        /** The application has defined it. */
        APPLICATION,
        /** Boot has built it, as it would have without Weir. */
        BOOT,
        /**
         * The application has not chosen it, as when Boot picks Redis for Weir's jars. Weir takes its settings, but not
         * its identity.
         */
        NOT_CHOSEN
    }

    private static final List<Class<?>> PLAIN =
            List.of(RedisCacheManager.class, CaffeineCacheManager.class, ConcurrentMapCacheManager.class);

    /** Returns Spring's resolver if that only asks one manager by name. A subclass may choose caches by itself. */
    public static @Nullable SimpleCacheResolver simpleResolverOf(CacheAspectSupport aspect) {
        return aspect.getCacheResolver() instanceof SimpleCacheResolver resolver
                        && resolver.getClass() == SimpleCacheResolver.class
                ? resolver
                : null;
    }

    /** Whether it has no code of the application's, so that it may be asked outside any request. */
    public boolean isPlain() {
        return PLAIN.contains(manager.getClass());
    }

    /** Whether the application's code picks its caches or their keys, and so may do that by the caller. */
    public boolean mayKeepTenantsApart() {
        return !choosers().isEmpty() || parts().stream().anyMatch(Parent::computesKeys);
    }

    /**
     * Returns the parts whose {@code getCache} is not Spring's. Behind a proxy there may be a manager for each scope.
     */
    List<CacheManager> choosers() {
        return parts().stream()
                .filter(part -> AopUtils.isAopProxy(part)
                        || !Inherited.isSprings(ClassUtils.getMethod(part.getClass(), "getCache", String.class)
                                .getDeclaringClass()))
                .toList();
    }

    /** The manager has no public getter for its defaults, nor they for the serializer of keys. */
    private static boolean computesKeys(CacheManager part) {
        if (!(part instanceof RedisCacheManager
                && new DirectFieldAccessor(part).getPropertyValue("defaultCacheConfiguration")
                        instanceof RedisCacheConfiguration defaults)) {
            return false;
        }
        Object writer = defaults.getKeySerializationPair().getWriter();
        DirectFieldAccessor fields = new DirectFieldAccessor(writer);
        Object serializer = fields.isReadableProperty("serializer") ? fields.getPropertyValue("serializer") : writer;
        return !Inherited.isSprings(defaults.getKeyPrefix().getClass())
                || (serializer != null && !Inherited.isSprings(serializer.getClass()));
    }

    /** Returns the manager and, if it is one of Spring's wrappers, those inside it. */
    List<CacheManager> parts() {
        return partsOf(manager).toList();
    }

    private static Stream<CacheManager> partsOf(@Nullable Object manager) {
        if (manager instanceof Collection<?> several) {
            return several.stream().flatMap(Parent::partsOf);
        }
        // Neither has a getter for them.
        String field = manager instanceof CompositeCacheManager
                ? "cacheManagers"
                : manager instanceof TransactionAwareCacheManagerProxy ? "targetCacheManager" : null;
        Stream<CacheManager> itself = manager instanceof CacheManager one ? Stream.of(one) : Stream.empty();
        return field == null || manager == null
                ? itself
                : Stream.concat(itself, partsOf(new DirectFieldAccessor(manager).getPropertyValue(field)));
    }
}
