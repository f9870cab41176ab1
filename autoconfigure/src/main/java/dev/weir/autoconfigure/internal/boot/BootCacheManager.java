package dev.weir.autoconfigure.internal.boot;

import com.github.benmanes.caffeine.cache.CacheLoader;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.CaffeineSpec;
import java.util.stream.Stream;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.beans.factory.annotation.AnnotatedBeanDefinition;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.support.AbstractBeanDefinition;
import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.beans.factory.support.RootBeanDefinition;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.core.env.Environment;
import org.springframework.data.redis.cache.RedisCacheConfiguration;
import org.springframework.util.ClassUtils;

/** The {@code CacheManager} that Boot has defined, if it has. Boot's cache module is optional, so it is known by names. */
record BootCacheManager(ConfigurableListableBeanFactory beans, Environment environment) {
    private static final Log LOG = LogFactory.getLog(BootCacheManager.class);
    private static final String NAME = "cacheManager";
    private static final String JCACHE = "jCacheCacheManager";
    private static final String PACKAGE = "org.springframework.boot.cache.autoconfigure.";

    boolean isTurnedOff() {
        return definedBy().equals(PACKAGE + "NoOpCacheConfiguration");
    }

    /** Gives its name to another bean, as JPA, qualifiers and dashboards know it by that. */
    void replaceWith(String other) {
        BeanDefinitionRegistry registry = (BeanDefinitionRegistry) beans;
        if (beans.containsBean(NAME) && !definedBy().startsWith(PACKAGE)) {
            return;
        }
        if (wantsCaffeine() || hasRedisBeans()) {
            LOG.warn(
                    "Weir is the CacheManager, and does not read Caffeine's spec or RedisCacheManager's configuration beans. Move their TTLs and sizes to weir.caches, and remove them");
        }
        BeanDefinition replacement = beans.getBeanDefinition(other);
        if (beans.containsBeanDefinition(JCACHE)) {
            // JPA waits for the manager so that Hibernate finds its JCache regions.
            replacement.setDependsOn(JCACHE);
        }
        Stream.of(NAME, other).filter(registry::containsBeanDefinition).forEach(registry::removeBeanDefinition);
        registry.registerBeanDefinition(NAME, replacement);
        registry.registerAlias(NAME, other);
    }

    /** Boot prefers Redis as soon as it is on the classpath, and it may be there only for Weir. */
    void keepOffRedis() {
        if (!definedBy().equals(PACKAGE + "RedisCacheConfiguration")
                || environment.containsProperty("spring.cache.type")) {
            return;
        }
        boolean wantsRedis = hasProperties("spring.cache.redis") || hasRedisBeans();
        boolean wantsCaffeine = wantsCaffeine();
        if (wantsCaffeine
                && !wantsRedis
                && ClassUtils.isPresent(
                        "org.springframework.cache.caffeine.CaffeineCacheManager", beans.getBeanClassLoader())) {
            useCaffeine();
        } else if (wantsCaffeine || !wantsRedis) {
            LOG.warn(
                    "Spring Boot has chosen RedisCacheManager for @Cacheable, because Redis is on the classpath, as Weir needs it. Say which you want: weir.spring-cache.enabled=true for Weir's caches, or spring.cache.type=caffeine, simple or redis");
        }
    }

    private boolean hasRedisBeans() {
        return hasBean(RedisCacheConfiguration.class.getName(), PACKAGE + "RedisCacheManagerBuilderCustomizer");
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
        return beans.containsBeanDefinition(NAME)
                        && beans.getBeanDefinition(NAME) instanceof AnnotatedBeanDefinition annotated
                        && annotated.getFactoryMethodMetadata() != null
                ? annotated.getFactoryMethodMetadata().getDeclaringClassName()
                : "";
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
