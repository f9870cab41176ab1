package dev.weir.autoconfigure;

import dev.weir.cache.WeirCacheManager;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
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
final class CacheManagerChoice implements BeanFactoryPostProcessor {
    static final String WEIRS = "weirCacheManager";
    private static final Log LOG = LogFactory.getLog(CacheManagerChoice.class);

    private final Environment environment;
    private boolean reachesWeir;

    CacheManagerChoice(Environment environment) {
        this.environment = environment;
    }

    static boolean isOn(Environment environment) {
        return PropertyBinder.isOn(environment, "weir.spring-cache.enabled", false);
    }

    /** Whether the application makes a manager or a resolver of its own out of Weir's. */
    static boolean isBuiltOn(ConfigurableListableBeanFactory beans) {
        return Stream.of(CacheManager.class, CacheResolver.class, CachingConfigurer.class)
                .flatMap(type -> Stream.of(beans.getBeanNamesForType(type, true, false)))
                .filter(beans::containsBeanDefinition)
                .map(name -> beans.getMergedBeanDefinition(name) instanceof RootBeanDefinition merged
                        ? merged.getResolvedFactoryMethod()
                        : null)
                .anyMatch(factory ->
                        factory != null && List.of(factory.getParameterTypes()).contains(WeirCacheManager.class));
    }

    static boolean replacesBoots(ConfigurableListableBeanFactory beans) {
        return !beans.containsBeanDefinition(WEIRS);
    }

    /** Whether Spring's annotations and an injected {@code CacheManager} lead to Weir's caches, as far as one can tell. */
    boolean reachesWeir() {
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
        boolean builtOn = isBuiltOn(beans);
        String preferred = boots.isTurnedOff() ? "spring.cache.type=none" : preferredByTheApplication(beans);
        reachesWeir = builtOn || preferred == null;
        if (builtOn || preferred != null) {
            weirs.setFallback(true);
            if (!builtOn) {
                LOG.warn(
                        "weir.spring-cache.enabled is true, but " + preferred
                                + " decides what serves Spring's cache annotations. Remove it, or build on an injected WeirCacheManager");
            }
        } else {
            weirs.setPrimary(true);
            boots.replaceWith(WEIRS);
        }
    }

    private static @Nullable String preferredByTheApplication(ConfigurableListableBeanFactory beans) {
        for (String name : beans.getBeanNamesForType(CacheManager.class, true, false)) {
            if (beans.containsBeanDefinition(name)
                    && beans.getBeanDefinition(name).isPrimary()) {
                return "the @Primary bean '" + name + "'";
            }
        }
        for (String name : beans.getBeanNamesForType(CachingConfigurer.class, true, false)) {
            Class<?> type = Objects.requireNonNullElse(beans.getType(name, false), CachingConfigurer.class);
            if (Stream.of("cacheManager", "cacheResolver")
                    .anyMatch(method ->
                            ClassUtils.getMethod(type, method, new Class<?>[0]).getDeclaringClass()
                                    != CachingConfigurer.class)) {
                return "the CachingConfigurer '" + name + "'";
            }
        }
        return null;
    }
}
