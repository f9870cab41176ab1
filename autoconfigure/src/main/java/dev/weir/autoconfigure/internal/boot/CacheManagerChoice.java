package dev.weir.autoconfigure.internal.boot;

import dev.weir.autoconfigure.internal.settings.PropertyBinder;
import dev.weir.cache.WeirCacheManager;
import java.lang.reflect.Executable;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.support.RootBeanDefinition;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.CachingConfigurer;
import org.springframework.cache.interceptor.CacheResolver;
import org.springframework.core.env.Environment;
import org.springframework.util.ClassUtils;

/** Decides which {@code CacheManager} is the application's, once all are defined. */
public final class CacheManagerChoice implements BeanFactoryPostProcessor {
    public static final String WEIRS = "weirCacheManager";
    private static final Log LOG = LogFactory.getLog(CacheManagerChoice.class);

    private final Environment environment;
    private boolean reachesWeir;

    public CacheManagerChoice(Environment environment) {
        this.environment = environment;
    }

    public static boolean isOn(Environment environment) {
        return PropertyBinder.isOn(environment, "weir.spring-cache.enabled", false);
    }

    /** Whether the application makes a manager or a resolver of its own out of Weir's. */
    public static boolean isBuiltOn(ConfigurableListableBeanFactory beans) {
        return Stream.of(CacheManager.class, CacheResolver.class, CachingConfigurer.class)
                .flatMap(type -> namesOf(type, beans))
                .anyMatch(name -> takesWeirs(name, beans));
    }

    public static boolean replacesBoots(ConfigurableListableBeanFactory beans) {
        return !beans.containsBeanDefinition(WEIRS);
    }

    /** Whether Spring's annotations and an injected {@code CacheManager} lead to Weir's caches, as far as one can tell. */
    public boolean reachesWeir() {
        return reachesWeir;
    }

    @Override
    public void postProcessBeanFactory(ConfigurableListableBeanFactory beans) {
        BootCacheManager boots = new BootCacheManager(beans, environment);
        if (!beans.containsBeanDefinition(WEIRS)) {
            boots.keepOffRedis();
            return;
        }
        BeanDefinition weirs = beans.getBeanDefinition(WEIRS);
        String primary = namesOf(CacheManager.class, beans)
                .filter(name -> beans.getBeanDefinition(name).isPrimary())
                .findFirst()
                .orElse(null);
        String configurer = namesOf(CachingConfigurer.class, beans)
                .filter(name -> choosesCaches(name, beans))
                .findFirst()
                .orElse(null);
        boolean ownOnWeirs = namesOf(CacheManager.class, beans).anyMatch(name -> takesWeirs(name, beans));
        boolean configuredOnWeirs = configurer != null && takesWeirs(configurer, beans);
        boolean builtOnWeirs = ownOnWeirs || configuredOnWeirs;
        String obstacle = null;
        if (boots.isTurnedOff()) {
            obstacle = "spring.cache.type=none";
        } else if (!builtOnWeirs && primary != null) {
            obstacle = "the @Primary bean '" + primary + "'";
        } else if (!builtOnWeirs && configurer != null) {
            obstacle = "the CachingConfigurer '" + configurer + "'";
        }
        reachesWeir = builtOnWeirs || (isOn(environment) && obstacle == null);
        if (isOn(environment) && obstacle != null) {
            LOG.warn("weir.spring-cache.enabled is true, but " + obstacle
                    + " decides what serves Spring's cache annotations. Remove it, or build on an injected"
                    + " WeirCacheManager");
        }
        if (reachesWeir && !ownOnWeirs && primary == null && obstacle == null) {
            weirs.setPrimary(true);
            boots.replaceWith(WEIRS);
        } else {
            weirs.setFallback(true);
            boots.keepOffRedis();
        }
    }

    private static Stream<String> namesOf(Class<?> type, ConfigurableListableBeanFactory beans) {
        return Stream.of(beans.getBeanNamesForType(type, true, false)).filter(beans::containsBeanDefinition);
    }

    private static boolean takesWeirs(String name, ConfigurableListableBeanFactory beans) {
        Class<?> type = ClassUtils.getUserClass(Objects.requireNonNullElse(beans.getType(name, false), Object.class));
        Method factory = beans.getMergedBeanDefinition(name) instanceof RootBeanDefinition merged
                ? merged.getResolvedFactoryMethod()
                : null;
        Stream<Class<?>> parameters = (factory != null
                        ? Stream.<Executable>of(factory)
                        : Stream.<Executable>of(type.getDeclaredConstructors()))
                .flatMap(maker -> Stream.of(maker.getParameterTypes()));
        return Stream.concat(parameters, Stream.of(type.getDeclaredFields()).map(Field::getType))
                .anyMatch(WeirCacheManager.class::equals);
    }

    private static boolean choosesCaches(String configurer, ConfigurableListableBeanFactory beans) {
        Class<?> type = Objects.requireNonNullElse(beans.getType(configurer, false), CachingConfigurer.class);
        return Stream.of("cacheManager", "cacheResolver")
                .anyMatch(method ->
                        ClassUtils.getMethod(type, method, new Class<?>[0]).getDeclaringClass()
                                != CachingConfigurer.class);
    }
}
