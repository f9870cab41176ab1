package dev.weir.cache.internal.spring;

import dev.weir.cache.WeirCacheManager;
import dev.weir.cache.internal.core.CacheRegistry;
import dev.weir.cache.internal.core.NamedCache;
import dev.weir.cache.internal.parent.SpringAnnotations;
import dev.weir.internal.aop.StartupChecks;
import dev.weir.internal.config.ClassTexts;
import dev.weir.internal.config.Names;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.cache.CacheManager;
import org.springframework.util.ClassUtils;

/** Warns of a name that is two caches: one of Weir's, and one of another manager. An eviction would reach only one. */
public record SharedNames(
        ConfigurableListableBeanFactory beans,
        CacheRegistry registry,
        SpringAnnotations annotations,
        boolean weirIsTheManager)
        implements SmartInitializingSingleton {
    private static final Log LOG = LogFactory.getLog(SharedNames.class);

    @Override
    public void afterSingletonsInstantiated() {
        Map<String, NamedCache> weirs = new HashMap<>();
        for (NamedCache cache : registry.caches()) {
            if (!cache.definition().cachedMethods().isEmpty()
                    || !cache.definition().invalidatingMethods().isEmpty()) {
                weirs.put(Names.identity(cache.name()), cache);
            }
        }
        if (weirs.isEmpty()) {
            return;
        }
        findUses((name, user) -> {
            NamedCache cache = weirs.remove(Names.identity(name));
            if (cache != null) {
                LOG.warn("The cache '" + Names.printable(cache.name()) + "' of Weir's annotations is also named by "
                        + user + ". These are two caches, and an eviction from one leaves stale values in the other. "
                        + (registry.servesSpring()
                                ? "Let WeirCacheManager serve that name"
                                : "Set weir.spring-cache.enabled=true to make them one")
                        + ", or use two names");
            }
        });
    }

    private void findUses(BiConsumer<String, String> uses) {
        Map<String, CacheManager> managers = new HashMap<>(beans.getBeansOfType(CacheManager.class));
        managers.values().removeIf(WeirCacheManager.class::isInstance);
        for (SpringAnnotations.Use use : annotations.uses()) {
            boolean elsewhere = use.usesDefaultManager()
                    ? !weirIsTheManager
                    : !registry.servesSpring()
                            || managers.containsKey(use.operation().getCacheManager());
            if (elsewhere) {
                uses.accept(use.name(), "Spring's cache annotation on " + use.method());
            }
        }
        Collection<String> own = beans.getBeansOfType(WeirCacheManager.class).values().stream()
                .flatMap(weir -> weir.getCacheNames().stream())
                .toList();
        // A manager that is built on Weir's lists Weir's caches too.
        managers.forEach((bean, manager) -> manager.getCacheNames().stream()
                .filter(name -> !own.contains(name) || !(manager.getCache(name) instanceof SpringCache))
                .forEach(name -> uses.accept(name, "the CacheManager bean '" + bean + "'")));
        if (!weirIsTheManager && !managers.isEmpty()) {
            for (Class<?> type : StartupChecks.beanClasses(beans).values()) {
                if (holdsAManager(ClassUtils.getUserClass(type))) {
                    // Most managers learn a name only when it is first used.
                    ClassTexts.in(ClassUtils.getUserClass(type))
                            .forEach(text -> uses.accept(text, type.getSimpleName() + ", which uses a CacheManager"));
                }
            }
        }
    }

    private static boolean holdsAManager(Class<?> type) {
        try {
            return Stream.of(type.getDeclaredFields())
                    .anyMatch(field -> CacheManager.class.isAssignableFrom(field.getType()));
        } catch (LinkageError missingDependency) {
            return false;
        }
    }
}
