package dev.weir.cache.internal.spring;

import dev.weir.cache.internal.core.CacheRegistry;
import dev.weir.cache.internal.model.CacheDefinition;
import dev.weir.cache.internal.model.CacheUses;
import dev.weir.cache.internal.parent.Parent;
import dev.weir.cache.internal.parent.Resolvers;
import dev.weir.cache.internal.parent.SpringAnnotations;
import dev.weir.internal.config.MisconfigurationException;
import dev.weir.internal.config.Names;
import dev.weir.internal.config.Problems;
import dev.weir.internal.key.KeyEncoder;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;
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
 */
public final class SpringCacheSetup implements SmartInitializingSingleton {

    private static final Log LOG = LogFactory.getLog(SpringCacheSetup.class);

    private static final Pattern TTL_IN_NAME = Pattern.compile(".+#\\d+(ms|s|m|h|d)?(#.*)?", Pattern.CASE_INSENSITIVE);

    private final SpringCacheManager manager;
    private final SpringCaches caches;
    private final SpringAnnotations annotations;
    private final KeyEncoder keys;
    private final List<String> initialNames;
    private final ObjectProvider<CacheAspectSupport> aspects;
    private final boolean isDefault;
    private final Problems problems = new Problems();

    /** {@code isDefault} is false if the application hands caches to Weir's manager as it sees fit, or not at all. */
    public SpringCacheSetup(
            SpringCacheManager manager,
            SpringCaches caches,
            SpringAnnotations annotations,
            KeyEncoder keys,
            List<String> initialNames,
            ObjectProvider<CacheAspectSupport> aspects,
            boolean isDefault) {
        this.manager = manager;
        this.caches = caches;
        this.annotations = annotations;
        this.keys = keys;
        this.initialNames = initialNames;
        this.aspects = aspects;
        this.isDefault = isDefault;
    }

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
        boolean needsNoRequest = parent == null || parent.isPlain();
        if (isDefault && needsNoRequest) {
            served.forEach(use -> checkTtlInName(use, parent));
        }
        if (parent != null) {
            // This also reads the application's code, so that no call has to.
            Set<String> namesInCode = caches.core().takeover().namesInCode();
            if (parent.origin() != Parent.Origin.NOT_CHOSEN) {
                link(served, namesInCode);
                if (parent.manager() instanceof RedisCacheManager) {
                    caches.core().registry().share();
                }
            }
            served.stream().map(SpringAnnotations.Use::name).distinct().forEach(this::checkIsOneCache);
        }
        // Meters and endpoints then show them from the start. A manager with code of its own may need a request.
        Stream.concat(initialNames.stream(), served.stream().map(SpringAnnotations.Use::name))
                .forEach(needsNoRequest ? this::tryToOpen : caches.core().registry()::declare);
        problems.throwIfAny();
        describeUses(
                uses,
                use -> isDefault && use.usesDefaultManager() && (!needsNoRequest || tryToOpen(use.name()) == null));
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
        SimpleCacheResolver resolver = Resolvers.simpleOf(aspect);
        if (aspect.getCacheResolver() == null) {
            aspect.setCacheManager(manager);
        } else if (resolver != null) {
            resolver.setCacheManager(manager);
        }
    }

    private void checkTtlInName(SpringAnnotations.Use use, @Nullable Parent parent) {
        if (TTL_IN_NAME.matcher(use.name()).matches()
                && caches.core().policies().settingsOf(use.name()).ttl() == null
                && (parent == null
                        || !parent.manager().getCacheNames().contains(use.name())
                        || initialNames.contains(use.name()))) {
            problems.add(
                    use.method(),
                    "the cache name '%1$s' seems to hold a TTL, but no CacheManager reads it. Set weir.caches[%1$s].ttl"
                            .formatted(Names.printable(use.name())));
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

    private void checkIsOneCache(String name) {
        CacheDefinition definition = caches.core().registry().declare(name).definition();
        Stream.concat(definition.cachedMethods().stream(), definition.invalidatingMethods().stream())
                .findFirst()
                .ifPresent(method -> {
                    String why = tryToOpen(name);
                    if (why != null) {
                        problems.add(
                                method,
                                "Spring's annotations use the cache '" + Names.printable(name)
                                        + "' too, and an eviction would reach only one"
                                        + " kind. Use two names, or move that cache to Weir. It stays with its CacheManager, as "
                                        + why);
                    }
                });
    }

    /** Returns why the cache stays with its manager, if that is known. */
    private @Nullable String tryToOpen(String name) {
        try {
            if (manager.resolve(name) instanceof SpringCache cache) {
                cache.entries().home();
            }
            return manager.whyStays(name);
        } catch (MisconfigurationException weirs) {
            throw weirs;
        } catch (RuntimeException needsARequest) {
            LOG.debug("The cache '" + Names.printable(name) + "' is opened on first use", needsARequest);
            return null;
        }
    }
}
