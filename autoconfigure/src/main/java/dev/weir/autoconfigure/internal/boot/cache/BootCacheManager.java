package dev.weir.autoconfigure.internal.boot.cache;

import com.github.benmanes.caffeine.cache.CacheLoader;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.CaffeineSpec;
import dev.weir.autoconfigure.internal.boot.BeanDeclarations;
import dev.weir.autoconfigure.internal.boot.redis.RedisUsers;
import dev.weir.cache.internal.parent.Parent;
import dev.weir.internal.config.MisconfigurationException;
import java.time.Duration;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.support.AbstractBeanDefinition;
import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.beans.factory.support.RootBeanDefinition;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.cache.CacheManager;
import org.springframework.cache.caffeine.CaffeineCacheManager;
import org.springframework.cache.support.NoOpCacheManager;
import org.springframework.core.env.Environment;
import org.springframework.data.redis.cache.RedisCacheConfiguration;
import org.springframework.data.redis.cache.RedisCacheManager;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.util.ClassUtils;

/**
 * The {@code CacheManager} that Boot has defined, if it has. Boot's cache module is optional, so it is known by names.
 */
record BootCacheManager(ConfigurableListableBeanFactory beans, Environment environment) {
    private static final String NAME = "cacheManager";

    private static final String PACKAGE = "org.springframework.boot.cache.autoconfigure.";

    boolean isTurnedOff() {
        return isBoots(NoOpCacheManager.class);
    }

    Parent.Origin origin() {
        if (isRedisByClasspathAlone()) {
            return Parent.Origin.NOT_CHOSEN;
        }
        return isBoots(CacheManager.class) ? Parent.Origin.BOOT : Parent.Origin.APPLICATION;
    }

    /**
     * Keeps Weir's jars from changing the application's manager. Boot prefers Redis as soon as it is on the classpath,
     * where it may be only for Weir. So Redis stays if the application uses Redis itself, and Caffeine takes its place
     * if that has settings. With both or neither, start-up stops.
     *
     * @param serves whether Boot's manager will serve the caches itself. If Weir serves them, nothing stops
     */
    void keepOffRedis(boolean serves) {
        if (!isRedisByClasspathAlone()) {
            return;
        }
        boolean wantsCaffeine = wantsCaffeine();
        if (serves && wantsCaffeine == new RedisUsers(beans).exist(NAME)) {
            throw new MisconfigurationException(
                    "spring.cache.type",
                    "is not set, and Spring Boot would choose Redis for @Cacheable, perhaps only because Weir brings"
                            + " it onto the classpath. Set it to what the application has used: simple, caffeine or"
                            + " redis. Or set weir.spring-cache.enabled=true, for Weir's caches");
        }
        if (wantsCaffeine) {
            useCaffeine();
        }
    }

    private boolean isRedisByClasspathAlone() {
        return isBoots(RedisCacheManager.class) && !environment.containsProperty("spring.cache.type") && !wantsRedis();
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
        return ClassUtils.isPresent(
                        "org.springframework.cache.caffeine.CaffeineCacheManager", beans.getBeanClassLoader())
                && (hasProperties("spring.cache.caffeine")
                        || hasBean(
                                Caffeine.class.getName(), CaffeineSpec.class.getName(), CacheLoader.class.getName()));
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

    /** Whether the manager is of this type, and Boot has defined it or would have without Redis. */
    private boolean isBoots(Class<? extends CacheManager> type) {
        BeanDeclarations declarations = new BeanDeclarations(beans);
        String definer = declarations.definerOf(NAME);
        return (definer.startsWith(PACKAGE) || definer.equals(CaffeineManagers.class.getName()))
                && type.isAssignableFrom(declarations.classOf(NAME));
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
}
