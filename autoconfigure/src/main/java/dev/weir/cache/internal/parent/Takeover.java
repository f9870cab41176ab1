package dev.weir.cache.internal.parent;

import com.github.benmanes.caffeine.cache.LoadingCache;
import dev.weir.internal.aop.StartupChecks;
import dev.weir.internal.config.MethodCode;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.cache.Cache;
import org.springframework.cache.caffeine.CaffeineCache;
import org.springframework.cache.concurrent.ConcurrentMapCache;
import org.springframework.data.redis.cache.FixedDurationTtlFunction;
import org.springframework.data.redis.cache.RedisCache;
import org.springframework.data.redis.cache.RedisCacheConfiguration;
import org.springframework.data.redis.cache.RedisCacheWriter;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;
import org.springframework.util.function.SingletonSupplier;

/** Decides whether Weir can serve one of the application's caches with the same results. If not, the cache stays with its manager. */
public final class Takeover {

    private static final String RETIRE =
            "To move it, give it a ttl and a scope for any tenant in weir.caches, and remove it from that manager";

    /** A writer cannot tell one caller from another if it calls nothing else, and has been given no function. */
    private static final Pattern PLAIN_CALL =
            Pattern.compile("java\\.(?!.*(ThreadLocal|ScopedValue)).*|\\[.*|kotlin\\..*|reactor\\..*"
                    + "|org\\.springframework\\.(data\\.redis|util|dao)\\..*|.*\\.Log(ger)?(Factory)?");

    private static final ClassValue<Boolean> IS_PLAIN_WRITER = new ClassValue<>() {
        @Override
        protected Boolean computeValue(Class<?> type) {
            return type == Object.class
                    || Inherited.isSprings(type)
                    || (get(type.getSuperclass())
                            && Stream.of(type.getDeclaredFields())
                                    .noneMatch(field -> field.getType().isAnnotationPresent(FunctionalInterface.class))
                            && MethodCode.of(type.getName(), type.getClassLoader()).stream()
                                    .flatMap(code -> code.calls().stream())
                                    .allMatch(call -> call.owner().startsWith(type.getName())
                                            || PLAIN_CALL.matcher(call.owner()).matches()));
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

    /** Reads the application's code now, so that no call has to. */
    public void prepare() {
        Objects.requireNonNull(directUses.get());
    }

    /** Returns why the cache stays and how to move it, or null if Weir can serve it. Takes it without Spring's decorators. */
    public @Nullable String whyNot(Parent parent, String name, Cache cache) {
        String why = cache.getClass() == RedisCache.class
                ? whyNot(parent, name, (RedisCache) cache)
                : cache.getClass() == CaffeineCache.class || cache.getClass() == ConcurrentMapCache.class
                        ? whyNotInMemory(parent, name, cache)
                        : "it is a " + cache.getClass().getName() + ", whose keys and expiry Weir cannot know. "
                                + RETIRE;
        if (why != null) {
            return why;
        }
        String user = directUses.get().nativeUserOf(name);
        if (user != null) {
            return user + " uses its native cache. To move it, use only the methods of Spring's Cache there";
        }
        return annotations.uses().stream()
                .filter(use -> use.name().equals(name) && namesParent(use, parent))
                .map(use -> use.method() + " names that manager. To move it, remove cacheManager there")
                .findFirst()
                .orElse(null);
    }

    private boolean namesParent(SpringAnnotations.Use use, Parent parent) {
        String bean = use.operation().getCacheManager();
        return parent.origin() == Parent.Origin.APPLICATION
                && beans.containsBean(bean)
                && AopProxyUtils.getSingletonTarget(beans.getBean(bean)) == parent.manager();
    }

    private @Nullable String whyNot(Parent parent, String name, RedisCache cache) {
        String user = directUses.get().templateUserOf(name, Inherited.prefixOf(cache));
        if (user != null) {
            return user + " reaches its keys in Redis directly. To move it, use the CacheManager there";
        }
        RedisCacheConfiguration configuration = cache.getCacheConfiguration();
        if (configuration.isTimeToIdleEnabled()
                && !(configuration.getTtlFunction() instanceof FixedDurationTtlFunction)) {
            return "each entry has its own time to idle. " + RETIRE;
        }
        if (!IS_PLAIN_WRITER.get(cache.getNativeCache().getClass())) {
            return "its RedisCacheWriter may change its keys. " + RETIRE;
        }
        return parent.origin() != Parent.Origin.APPLICATION || usesWeirsRedis(cache.getNativeCache())
                ? null
                : "it may be on another Redis than Weir's. To move it, build it on the application's main RedisConnectionFactory";
    }

    /** A factory of the application's own class may give each tenant another database. */
    private boolean usesWeirsRedis(RedisCacheWriter writer) {
        RedisConnectionFactory main =
                beans.getBeanProvider(RedisConnectionFactory.class).getIfUnique();
        List<@Nullable Object> used = new ArrayList<>();
        ReflectionUtils.doWithFields(
                writer.getClass(),
                field -> used.add(field.get(writer)),
                field -> RedisConnectionFactory.class.isAssignableFrom(field.getType()) && field.trySetAccessible());
        return main != null
                && AopProxyUtils.ultimateTargetClass(main).getName().matches("org\\.(springframework|redisson)\\..*")
                && !used.isEmpty()
                && used.stream().allMatch(main::equals);
    }

    private @Nullable String whyNotInMemory(Parent parent, String name, Cache cache) {
        if (cache instanceof CaffeineCache caffeine
                && (caffeine.getNativeCache() instanceof LoadingCache<?, ?>
                        || caffeine.getNativeCache().policy().expireVariably().isPresent())) {
            return "it has a CacheLoader or an Expiry. " + RETIRE;
        }
        if (Inherited.isSprings(ClassUtils.getMethod(parent.manager().getClass(), "getCache", String.class)
                .getDeclaringClass())) {
            return null;
        }
        if (cache.getName().equals(name)) {
            return "that may give each caller another cache of this name. " + RETIRE;
        }
        // Weir would run such a method on another thread, which lacks the tenant.
        return annotations.uses().stream()
                .filter(use -> use.name().equals(name)
                        && use.reads()
                        && !use.method().returnKind().isPlain())
                .map(use ->
                        use.method() + " is asynchronous, and the cache may depend on the calling thread. " + RETIRE)
                .findFirst()
                .orElse(null);
    }
}
