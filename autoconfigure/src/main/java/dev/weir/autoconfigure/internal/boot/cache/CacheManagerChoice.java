package dev.weir.autoconfigure.internal.boot.cache;

import dev.weir.autoconfigure.internal.boot.BeanDeclarations;
import dev.weir.autoconfigure.internal.settings.PropertyBinder;
import dev.weir.cache.WeirCacheManager;
import dev.weir.cache.internal.parent.Parent;
import java.util.List;
import java.util.stream.Stream;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.CachingConfigurer;
import org.springframework.cache.interceptor.CacheResolver;
import org.springframework.core.env.Environment;

/**
 * Decides which {@code CacheManager} is the application's, once all are defined. Under ahead-of-time processing it runs
 * twice, at build time and at start-up, and must come to the same answer.
 */
public final class CacheManagerChoice implements BeanFactoryPostProcessor {

    public static final String WEIRS = "weirCacheManager";

    private static final Log LOG = LogFactory.getLog(CacheManagerChoice.class);
    private static final String USUAL_NAME = "cacheManager";

    private final Environment environment;
    private boolean reachesWeir;
    private boolean configuredOnWeirs;
    private boolean isDefault;
    private @Nullable String inherited;
    private Parent.Origin origin = Parent.Origin.APPLICATION;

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

    /** Whether Spring's annotations and an injected {@code CacheManager} seem to lead to Weir's caches. */
    public boolean reachesWeir() {
        return reachesWeir;
    }

    /** Whether Weir is to put its manager in Spring's interceptor. */
    public boolean servesAnnotations() {
        return isDefault && !configuredOnWeirs;
    }

    /** The name of the bean whose caches Weir serves, or null. */
    @Nullable
    String inherited() {
        return inherited;
    }

    Parent.Origin origin() {
        return origin;
    }

    public String nameInMeters() {
        return inherited != null ? inherited : isDefault ? USUAL_NAME : "weir";
    }

    @Override
    public void postProcessBeanFactory(ConfigurableListableBeanFactory beans) {
        BootCacheManager boots = new BootCacheManager(beans, environment);
        boolean hasWeirs = beans.containsBeanDefinition(WEIRS);
        List<String> managers = namesOf(CacheManager.class, beans)
                .filter(name ->
                        !name.equals(WEIRS) && beans.getBeanDefinition(name).isAutowireCandidate())
                .toList();
        boolean ownOnWeirs = managers.stream().anyMatch(name -> takesWeirs(name, beans));
        configuredOnWeirs = namesOf(CachingConfigurer.class, beans).anyMatch(name -> takesWeirs(name, beans));
        boolean wanted = hasWeirs && (isOn(environment) || configuredOnWeirs);
        isDefault = wanted && !ownOnWeirs && !boots.isTurnedOff();
        reachesWeir = isDefault || ownOnWeirs || configuredOnWeirs;
        boots.keepOffRedis(!isDefault);
        if (!hasWeirs) {
            return;
        }
        if (wanted && boots.isTurnedOff()) {
            LOG.info(
                    "weir.spring-cache.enabled is true, but spring.cache.type=none turns Spring's cache annotations off");
        }
        inherited = isDefault ? injectedByType(managers, beans) : null;
        if (USUAL_NAME.equals(inherited)) {
            origin = boots.origin();
        }
        boolean standsAlone = isDefault
                && (inherited == null
                        || (managers.size() > 1
                                && !beans.getBeanDefinition(inherited).isPrimary()));
        beans.getBeanDefinition(WEIRS).setPrimary(standsAlone);
        beans.getBeanDefinition(WEIRS).setFallback(!standsAlone);
        if (isDefault && inherited == null && !beans.containsBean(USUAL_NAME)) {
            beans.registerAlias(WEIRS, USUAL_NAME);
        }
    }

    private static @Nullable String injectedByType(List<String> managers, ConfigurableListableBeanFactory beans) {
        return managers.stream()
                .filter(name -> beans.getBeanDefinition(name).isPrimary())
                .findFirst()
                .orElse(managers.size() == 1 ? managers.get(0) : managers.contains(USUAL_NAME) ? USUAL_NAME : null);
    }

    private static Stream<String> namesOf(Class<?> type, ConfigurableListableBeanFactory beans) {
        return Stream.of(beans.getBeanNamesForType(type, true, false)).filter(beans::containsBeanDefinition);
    }

    private static boolean takesWeirs(String name, ConfigurableListableBeanFactory beans) {
        return new BeanDeclarations(beans).takes(name, WeirCacheManager.class);
    }
}
