package dev.weir.cache.internal.spring;

import dev.weir.cache.WeirCacheManager;
import dev.weir.cache.internal.core.CacheRegistry;
import dev.weir.cache.internal.core.NamedCache;
import dev.weir.cache.internal.parent.Parent;
import dev.weir.cache.internal.parent.SpringAnnotations;
import dev.weir.internal.aop.StartupChecks;
import dev.weir.internal.config.MethodCode;
import dev.weir.internal.config.Names;
import dev.weir.internal.config.Problems;
import java.lang.reflect.Field;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.cache.CacheManager;
import org.springframework.cache.interceptor.CacheAspectSupport;
import org.springframework.cache.support.NoOpCacheManager;
import org.springframework.util.ClassUtils;

/**
 * Stops start-up where one name is two caches: one of Weir's annotations, and one of another manager. An eviction would
 * reach only one of them.
 *
 * @param weirIsTheManager whether the application's default manager leads to Weir's caches
 */
public record SharedNames(
        ConfigurableListableBeanFactory beans,
        CacheRegistry registry,
        SpringAnnotations annotations,
        boolean weirIsTheManager)
        implements SmartInitializingSingleton {
    private static final Log LOG = LogFactory.getLog(SharedNames.class);

    @Override
    public void afterSingletonsInstantiated() {
        if (registry.caches().stream().noneMatch(cache -> isWeirs(cache.name()))) {
            return;
        }
        Map<String, CacheManager> others = new HashMap<>(beans.getBeansOfType(CacheManager.class));
        others.values().removeIf(WeirCacheManager.class::isInstance);
        Problems problems = new Problems();
        checkAnnotations(others, problems);
        others.values().removeIf(NoOpCacheManager.class::isInstance);
        others.forEach((bean, manager) -> checkManager(bean, manager, problems));
        if (!weirIsTheManager && !others.isEmpty()) {
            StartupChecks.beanClasses(beans).values().stream()
                    .<Class<?>>map(ClassUtils::getUserClass)
                    .filter(SharedNames::holdsAManager)
                    .forEach(type -> checkCode(type, problems));
        }
        problems.throwIfAny();
    }

    private void checkAnnotations(Map<String, CacheManager> others, Problems problems) {
        boolean enabled = beans.getBeanNamesForType(CacheAspectSupport.class, false, false).length > 0;
        boolean springStores =
                enabled && (others.isEmpty() || !others.values().stream().allMatch(NoOpCacheManager.class::isInstance));
        for (SpringAnnotations.Use use : annotations.uses()) {
            // Where Spring stores nothing, only its evictions and puts can be missed.
            if (!isWeirs(use.name()) || (!springStores && (use.reads() || !isFilledByWeir(use.name())))) {
                continue;
            }
            if (!enabled || goesElsewhere(use, others)) {
                problems.add(use.method(), springStores ? twoCaches(use.name()) : unreached(use.name(), enabled));
            }
        }
    }

    /** A resolver of the application's may lead to Weir's manager, if there is one. */
    private boolean goesElsewhere(SpringAnnotations.Use use, Map<String, CacheManager> others) {
        if (!registry.servesSpring()) {
            return true;
        }
        if (use.usesDefaultManager()) {
            return !weirIsTheManager
                    && beans.getBeanProvider(CacheAspectSupport.class).stream()
                            .map(Parent::simpleResolverOf)
                            .anyMatch(resolver ->
                                    resolver != null && isElsewhere(resolver.getCacheManager(), use.name()));
        }
        CacheManager named = others.get(use.operation().getCacheManager());
        return named != null && isElsewhere(named, use.name());
    }

    private void checkManager(String bean, CacheManager manager, Problems problems) {
        for (String name : List.copyOf(manager.getCacheNames())) {
            if (isWeirs(name) && isElsewhere(manager, name)) {
                problems.add(
                        "The CacheManager bean '" + bean + "'",
                        twoCaches(name) + ". If no code asks for it, take it off that manager's list");
            }
        }
    }

    /** A manager that is built on Weir's gives Weir's caches. One that needs a request cannot be asked now. */
    private boolean isElsewhere(CacheManager manager, String name) {
        try {
            return !registry.servesSpring() || !(manager.getCache(name) instanceof SpringCache);
        } catch (RuntimeException needsARequest) {
            return false;
        }
    }

    /** Most managers learn a name only when it is first used. A text that is not handed straight to one is a guess. */
    private void checkCode(Class<?> type, Problems problems) {
        for (MethodCode code : MethodCode.of(type.getName(), type.getClassLoader())) {
            String where = type.getSimpleName() + "." + code.name();
            code.cacheNames().stream().filter(this::isWeirs).forEach(name -> problems.add(where, twoCaches(name)));
            code.texts().stream()
                    .filter(this::isWeirs)
                    .forEach(text ->
                            LOG.warn("If " + where + " hands this name to its CacheManager, it " + twoCaches(text)));
        }
    }

    private static String unreached(String name, boolean enabled) {
        String cause = enabled ? "while Spring's CacheManager stores nothing" : "without @EnableCaching";
        return ("does not reach the cache '%1$s' %2$s. Change that, use @Invalidates or, as in a test, set"
                        + " weir.defaults.cache.enabled=false")
                .formatted(Names.printable(name), cause);
    }

    private String twoCaches(String name) {
        return "uses the cache '" + Names.printable(name) + "', and so do Weir's annotations. These are two caches, "
                + "and an eviction from one leaves stale values in the other. "
                + (registry.servesSpring()
                        ? "Let WeirCacheManager serve that name"
                        : "Set weir.spring-cache.enabled=true to make them one")
                + ", or use two names";
    }

    private boolean isWeirs(String name) {
        NamedCache cache = registry.find(name);
        return isFilledByWeir(name)
                || (cache != null && !cache.definition().invalidatingMethods().isEmpty());
    }

    private boolean isFilledByWeir(String name) {
        NamedCache cache = registry.find(name);
        return cache != null
                && cache.policy().enabled()
                && !cache.definition().cachedMethods().isEmpty();
    }

    private static boolean holdsAManager(Class<?> type) {
        try {
            return Stream.of(type.getDeclaredFields())
                    .map(Field::getType)
                    .anyMatch(held -> CacheManager.class.isAssignableFrom(held) && held != WeirCacheManager.class);
        } catch (LinkageError missingDependency) {
            return false;
        }
    }
}
