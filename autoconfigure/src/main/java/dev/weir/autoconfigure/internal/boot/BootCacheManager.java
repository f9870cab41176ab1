package dev.weir.autoconfigure.internal.boot;

import com.github.benmanes.caffeine.cache.CacheLoader;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.CaffeineSpec;
import dev.weir.cache.internal.parent.Parent;
import java.lang.reflect.Method;
import java.time.Duration;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.support.AbstractBeanDefinition;
import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.beans.factory.support.RootBeanDefinition;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.cache.CacheManager;
import org.springframework.cache.caffeine.CaffeineCacheManager;
import org.springframework.core.env.Environment;
import org.springframework.data.redis.cache.RedisCacheConfiguration;
import org.springframework.data.redis.cache.RedisCacheManager;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.util.ClassUtils;

/** The {@code CacheManager} that Boot has defined, if it has. Boot's cache module is optional, so it is known by names. */
record BootCacheManager(ConfigurableListableBeanFactory beans, Environment environment) {
    private static final Log LOG = LogFactory.getLog(BootCacheManager.class);
    private static final String NAME = "cacheManager";

    private static final String PACKAGE = "org.springframework.boot.cache.autoconfigure.";

    boolean isTurnedOff() {
        return definedBy().equals(PACKAGE + "NoOpCacheConfiguration");
    }

    Parent.Origin origin() {
        if (definedBy().equals(PACKAGE + "RedisCacheConfiguration")) {
            return environment.containsProperty("spring.cache.type") || wantsRedis()
                    ? Parent.Origin.BOOT
                    : Parent.Origin.NOT_CHOSEN;
        }
        return definedBy().startsWith(PACKAGE) || definedBy().equals(CaffeineManagers.class.getName())
                ? Parent.Origin.BOOT
                : Parent.Origin.APPLICATION;
    }

    /**
     * Boot prefers Redis as soon as it is on the classpath, and it may be there only for Weir.
     *
     * @param serves whether Boot's manager will serve the caches itself
     */
    void keepOffRedis(boolean serves) {
        if (!definedBy().equals(PACKAGE + "RedisCacheConfiguration")
                || environment.containsProperty("spring.cache.type")) {
            return;
        }
        boolean wantsRedis = wantsRedis();
        boolean wantsCaffeine = wantsCaffeine();
        if (wantsCaffeine
                && !wantsRedis
                && ClassUtils.isPresent(
                        "org.springframework.cache.caffeine.CaffeineCacheManager", beans.getBeanClassLoader())) {
            useCaffeine();
        } else if (serves && (wantsCaffeine || !wantsRedis)) {
            LOG.warn(
                    "Spring Boot has chosen RedisCacheManager for @Cacheable, because Redis is on the classpath, as Weir needs it. Say which you want: weir.spring-cache.enabled=true for Weir's caches, or spring.cache.type=caffeine, simple or redis");
        }
    }

    /** Builds what the settings ask for where Boot has built nothing, as its cache module is absent. */
    Optional<CacheManager> fromSettings() {
        String type = environment.getProperty("spring.cache.type", "").strip().toLowerCase(Locale.ROOT);
        RedisConnectionFactory factory =
                beans.getBeanProvider(RedisConnectionFactory.class).getIfUnique();
        if (factory != null && (type.equals("redis") || (type.isEmpty() && wantsRedis()))) {
            RedisCacheConfiguration defaults =
                    beans.getBeanProvider(RedisCacheConfiguration.class).getIfUnique(this::redisDefaults);
            return Optional.of(
                    RedisCacheManager.builder(factory).cacheDefaults(defaults).build());
        }
        String spec = Binder.get(environment)
                .bind("spring.cache.caffeine.spec", String.class)
                .orElseGet(() -> "");
        if (spec.isBlank()) {
            return Optional.empty();
        }
        CaffeineCacheManager caffeine = new CaffeineCacheManager();
        caffeine.setCacheSpecification(spec);
        return Optional.of(caffeine);
    }

    record RedisProperties(
            @DefaultValue("0") Duration timeToLive,
            @DefaultValue("") String keyPrefix,
            @DefaultValue("true") boolean cacheNullValues,
            @DefaultValue("true") boolean useKeyPrefix) {}

    private RedisCacheConfiguration redisDefaults() {
        RedisProperties set = Binder.get(environment).bindOrCreate("spring.cache.redis", RedisProperties.class);
        RedisCacheConfiguration defaults = RedisCacheConfiguration.defaultCacheConfig()
                .entryTtl(set.timeToLive())
                .prefixCacheNameWith(set.keyPrefix());
        defaults = set.cacheNullValues() ? defaults : defaults.disableCachingNullValues();
        return set.useKeyPrefix() ? defaults : defaults.disableKeyPrefix();
    }

    private boolean wantsRedis() {
        return hasProperties("spring.cache.redis")
                || hasBean(RedisCacheConfiguration.class.getName(), PACKAGE + "RedisCacheManagerBuilderCustomizer");
    }

    private boolean wantsCaffeine() {
        return hasProperties("spring.cache.caffeine")
                || hasBean(Caffeine.class.getName(), CaffeineSpec.class.getName(), CacheLoader.class.getName());
    }

    /** Defines what Boot would have without Redis. */
    private void useCaffeine() {
        BeanDefinitionRegistry registry = (BeanDefinitionRegistry) beans;
        RootBeanDefinition manager = new RootBeanDefinition(CaffeineManagers.class);
        manager.setUniqueFactoryMethodName("create");
        manager.setAutowireMode(AbstractBeanDefinition.AUTOWIRE_CONSTRUCTOR);
        registry.removeBeanDefinition(NAME);
        registry.registerBeanDefinition(NAME, manager);
    }

    /** Returns the name of the configuration class that defines it, or empty text. */
    private String definedBy() {
        Method factory = beans.containsBeanDefinition(NAME) ? factoryMethodOf(NAME, beans) : null;
        return factory == null ? "" : factory.getDeclaringClass().getName();
    }

    private boolean hasProperties(String prefix) {
        return Binder.get(environment)
                .bind(prefix, Bindable.mapOf(String.class, Object.class))
                .isBound();
    }

    private boolean hasBean(String... classNames) {
        return Stream.of(classNames)
                .filter(name -> ClassUtils.isPresent(name, beans.getBeanClassLoader()))
                .map(name -> ClassUtils.resolveClassName(name, beans.getBeanClassLoader()))
                .anyMatch(type -> beans.getBeanNamesForType(type, true, false).length > 0);
    }

    static @Nullable Method factoryMethodOf(String name, ConfigurableListableBeanFactory beans) {
        // Asking for the type resolves the method.
        return beans.getType(name, false) != null
                        && beans.getMergedBeanDefinition(name) instanceof RootBeanDefinition merged
                ? merged.getResolvedFactoryMethod()
                : null;
    }
}
