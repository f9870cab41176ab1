package dev.weir.cache.internal.spring;

import dev.weir.cache.internal.core.CacheRegistry;
import dev.weir.cache.internal.model.CacheUses;
import dev.weir.cache.internal.parent.Parent;
import dev.weir.cache.internal.parent.SpringAnnotations;
import dev.weir.internal.config.Names;
import dev.weir.internal.config.Problems;
import dev.weir.internal.key.KeyEncoder;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.cache.interceptor.CacheAspectSupport;
import org.springframework.cache.interceptor.CacheEvictOperation;
import org.springframework.cache.interceptor.SimpleCacheResolver;
import org.springframework.data.redis.cache.RedisCacheManager;

/**
 * Once the beans exist, puts Weir's manager in Spring's interceptor, opens the caches that it can, and stops a set-up
 * that would go wrong.
 *
 * @param isDefault false if the application hands caches to Weir's manager as it sees fit, or not at all
 */
public record SpringCacheSetup(
        SpringCacheManager manager,
        SpringCaches caches,
        SpringAnnotations annotations,
        KeyEncoder keys,
        List<String> initialNames,
        ObjectProvider<CacheAspectSupport> aspects,
        boolean isDefault)
        implements SmartInitializingSingleton {

    private static final Log LOG = LogFactory.getLog(SpringCacheSetup.class);

    @Override
    public void afterSingletonsInstantiated() {
        // The parent may be the interceptor's own manager, so it is found before that is replaced.
        Parent parent = manager.parent();
        List<SpringAnnotations.Use> uses = annotations.uses();
        if (aspects.stream().findAny().isEmpty() && !uses.isEmpty()) {
            LOG.warn("Spring's cache annotations, as on " + uses.get(0).method()
                    + ", do nothing without @EnableCaching. Add it to a configuration class");
        }
        if (isDefault) {
            aspects.ifUnique(this::serve);
        }
        if (!caches.isEnabled()) {
            return;
        }
        for (SpringAnnotations.Use use : uses) {
            caches.core().codecs().trust(use.method().type(), SpringMethod.storedType(use.method()));
            IntStream.range(0, use.method().parameterCount())
                    .forEach(i -> keys.declare(use.method().parameterType(i)));
        }
        List<SpringAnnotations.Use> served =
                uses.stream().filter(SpringAnnotations.Use::usesDefaultManager).toList();
        if (parent != null && parent.origin() != Parent.Origin.NOT_CHOSEN) {
            link(served, caches.core().takeover().namesInCode());
            if (parent.manager() instanceof RedisCacheManager) {
                caches.core().registry().share();
            }
        }
        check(served, parent);
        // Meters and endpoints then show them from the start. A manager with code of its own may need a request.
        boolean needsNoRequest = parent == null || parent.isPlain();
        Stream.concat(initialNames.stream(), served.stream().map(SpringAnnotations.Use::name))
                .forEach(needsNoRequest ? manager::tryToOpen : caches.core().registry()::declare);
        describeUses(
                uses,
                use -> isDefault
                        && use.usesDefaultManager()
                        && (!needsNoRequest || manager.tryToOpen(use.name()) == null));
    }

    private void check(List<SpringAnnotations.Use> served, @Nullable Parent parent) {
        SetupChecks checks = new SetupChecks(manager, caches.core(), new Problems());
        if (isDefault && (parent == null || parent.isPlain())) {
            Predicate<String> isConfigured = name ->
                    parent != null && parent.manager().getCacheNames().contains(name) && !initialNames.contains(name);
            served.forEach(use -> checks.checkTtlInName(use, isConfigured));
        }
        if (parent != null) {
            // This also reads the application's code, so that no call has to.
            Stream.concat(
                            served.stream().map(SpringAnnotations.Use::name),
                            caches.core().takeover().namesInCode().stream())
                    .distinct()
                    .forEach(checks::checkIsOneCache);
            if (isDefault && parent.mayKeepTenantsApart()) {
                checks.checkTenants(served);
            }
        }
        checks.problems().throwIfAny();
    }

    /** Tells each cache of its methods, also a cache that is opened later. */
    private void describeUses(List<SpringAnnotations.Use> all, Predicate<SpringAnnotations.Use> isServed) {
        Map<String, List<SpringAnnotations.Use>> byName =
                all.stream().collect(Collectors.groupingBy(use -> Names.identity(use.name())));
        Set<SpringAnnotations.Use> listed = all.stream().filter(isServed).collect(Collectors.toSet());
        caches.core().registry().onCache(cache -> {
            CacheUses uses = cache.uses();
            for (SpringAnnotations.Use use : byName.getOrDefault(Names.identity(cache.name()), List.of())) {
                if (SpringMethod.mayHaveSecretKey(use.operation(), use.method())) {
                    uses.hideKeys();
                }
                if (listed.contains(use)) {
                    (use.operation() instanceof CacheEvictOperation ? uses.springEvictions : uses.springFills)
                            .add(use.method().toString());
                }
            }
        });
    }

    private void serve(CacheAspectSupport aspect) {
        SimpleCacheResolver resolver = Parent.simpleResolverOf(aspect);
        if (aspect.getCacheResolver() == null) {
            aspect.setCacheManager(manager);
        } else if (resolver != null) {
            resolver.setCacheManager(manager);
        }
    }

    /** One name is one cache, so where Spring's annotations have a name, Weir's own must ask the parent too. */
    private void link(List<SpringAnnotations.Use> served, Set<String> namesInCode) {
        served.forEach(use -> link(use.name(), true));
        // Code may fill these through the CacheManager, on any node.
        CacheRegistry registry = caches.core().registry();
        namesInCode.stream().filter(name -> registry.find(name) != null).forEach(name -> link(name, false));
        registry.caches().stream()
                .filter(cache -> cache.definition().cachedMethods().isEmpty()
                        && !cache.definition().invalidatingMethods().isEmpty()
                        && !cache.homes().isLinked())
                .forEach(cache -> link(cache.name(), false));
    }

    private void link(String name, boolean reads) {
        caches.core().registry().declare(name).homes().link(name, () -> manager.homeOf(name), reads);
    }
}
