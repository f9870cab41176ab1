package dev.weir.cache.internal.parent;

import dev.weir.cache.WeirCacheManager;
import dev.weir.internal.aop.StartupChecks;
import dev.weir.internal.config.MethodCode;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.cache.Cache;
import org.springframework.cache.CacheManager;
import org.springframework.cache.caffeine.CaffeineCache;
import org.springframework.cache.concurrent.ConcurrentMapCache;
import org.springframework.data.redis.cache.RedisCache;
import org.springframework.data.redis.cache.RedisCacheManager;
import org.springframework.util.ClassUtils;
import org.springframework.util.function.SingletonSupplier;

/**
 * Decides whether Weir can serve one of the application's caches with the same results. If not, the cache stays with
 * its manager, and one line in the log says why and how to move it. Each {@link Obstacle} states one such reason.
 */
public final class Takeover {

    private static final Pattern CHANGE = Pattern.compile("clear|invalidate|evict.*|put.*");

    private static final ClassValue<Boolean> CHANGES_ITS_CACHES = new ClassValue<>() {
        @Override
        protected Boolean computeValue(Class<?> manager) {
            return Inherited.ownClassesOf(manager)
                    .flatMap(MethodCode::callsOf)
                    .anyMatch(call -> call.owner().matches("org\\.springframework\\..*Cache")
                            && CHANGE.matcher(call.name()).matches());
        }
    };

    private final ConfigurableListableBeanFactory beans;
    private final SpringAnnotations annotations;
    private final Supplier<DirectUses> directUses;

    public Takeover(ConfigurableListableBeanFactory beans, SpringAnnotations annotations) {
        this.beans = beans;
        this.annotations = annotations;
        this.directUses = SingletonSupplier.of(
                () -> new DirectUses(StartupChecks.beanClasses(beans).values()));
    }

    /** Returns the constant names that the application's code asks a manager for. */
    public Set<String> namesInCode() {
        return directUses.get().cacheNames();
    }

    /**
     * Returns why the cache stays and how to move it, or null if Weir can serve it. Takes it without Spring's
     * decorators.
     */
    public @Nullable String whyNot(Parent parent, String name, Cache cache) {
        Obstacle obstacle;
        if (cache.getClass() == RedisCache.class) {
            obstacle = new RedisObstacles(beans).find(parent, (RedisCache) cache);
        } else if (cache.getClass() == CaffeineCache.class || cache.getClass() == ConcurrentMapCache.class) {
            obstacle = new MemoryObstacles(annotations).find(parent, name, cache);
        } else {
            obstacle = Obstacle.inManager(
                    "it is a " + cache.getClass().getName() + ", whose keys and expiry Weir cannot know");
        }
        obstacle = obstacle != null ? obstacle : directUses.get().find(name, cache);
        obstacle = obstacle != null ? obstacle : findWayAround(parent, name, cache);
        return obstacle == null ? null : obstacle.toString();
    }

    /** Code that gets the parent's own cache would evict from that, and leave Weir's entry. */
    private @Nullable Obstacle findWayAround(Parent parent, String name, Cache cache) {
        List<CacheManager> parts = parent.parts();
        // Two RedisCacheManagers, as with a TTL each, have the same entries.
        Predicate<@Nullable Object> hasIt = bean -> bean instanceof CacheManager
                && (parts.contains(bean)
                        || parts.contains(AopProxyUtils.getSingletonTarget(bean))
                        || (cache instanceof RedisCache && bean instanceof RedisCacheManager));
        for (SpringAnnotations.Use use : annotations.uses()) {
            String bean = use.operation().getCacheManager();
            if (use.name().equals(name)
                    && parent.origin() == Parent.Origin.APPLICATION
                    && beans.containsBean(bean)
                    && hasIt.test(beans.getBean(bean))) {
                return new Obstacle(use.method() + " names that manager", "remove cacheManager there");
            }
        }
        for (String bean : beans.getBeanNamesForType(CacheManager.class, false, false)) {
            Object manager = beans.getSingleton(bean);
            if (!(manager instanceof WeirCacheManager) && hasIt.test(manager) && isUsedByCode(bean)) {
                return new Obstacle(
                        "code uses the bean '" + bean + "', which Weir is not in front of",
                        "use only the primary CacheManager, by that type");
            }
        }
        for (String bean : beans.getBeanNamesForType(Cache.class, false, false)) {
            if (cache.equals(beans.getSingleton(bean)) && isUsedByCode(bean)) {
                return new Obstacle("code uses it as the bean '" + bean + "'", "ask the CacheManager for it there");
            }
        }
        return parts.stream().anyMatch(part -> CHANGES_ITS_CACHES.get(ClassUtils.getUserClass(part)))
                ? new Obstacle(
                        "the manager's own code changes it", "put that code in a bean that injects the CacheManager")
                : null;
    }

    private boolean isUsedByCode(String bean) {
        return Stream.of(beans.getDependentBeans(bean))
                .filter(beans::containsBean)
                .map(user -> beans.getType(user, false))
                .anyMatch(type ->
                        type != null && !Inherited.isSprings(type) && !CacheManager.class.isAssignableFrom(type));
    }
}
