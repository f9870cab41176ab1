package dev.weir.cache.internal.spring;

import dev.weir.cache.internal.core.NamedCache;
import dev.weir.cache.internal.model.CacheSettings;
import dev.weir.cache.internal.parent.SpringAnnotations;
import dev.weir.internal.config.Names;
import dev.weir.internal.config.Problems;
import dev.weir.internal.config.Settings;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Finds the set-ups in which Weir's manager would give wrong results, so that start-up can stop. */
record SetupChecks(SpringCacheManager manager, CoreParts core, Problems problems) {

    private static final Pattern TTL_IN_NAME = Pattern.compile(".+#\\d+(ms|s|m|h|d)?(#.*)?", Pattern.CASE_INSENSITIVE);

    /** Is merged below all other settings, so that its scope shows only where nobody has set one, not even "none". */
    private static final CacheSettings NO_CHOICE = Settings.of(CacheSettings.class, Map.of("scope", "not chosen"));

    /** @param isConfigured whether the application's manager was given settings for a name */
    void checkTtlInName(SpringAnnotations.Use use, Predicate<String> isConfigured) {
        if (TTL_IN_NAME.matcher(use.name()).matches()
                && core.policies().settingsOf(use.name()).ttl() == null
                && !isConfigured.test(use.name())) {
            problems.add(
                    use.method(),
                    "the cache name '%1$s' seems to hold a TTL, but no CacheManager reads it. Set weir.caches[%1$s].ttl"
                            .formatted(Names.printable(use.name())));
        }
    }

    /** Takes a name that Spring's annotations use, or that code asks the manager for. */
    void checkIsOneCache(String name) {
        NamedCache cache = core.registry().find(name);
        if (cache == null) {
            return;
        }
        List<String> methods = new ArrayList<>(cache.definition().cachedMethods());
        methods.addAll(cache.definition().invalidatingMethods());
        String why = methods.isEmpty() ? null : manager.tryToOpen(name);
        if (why != null) {
            problems.add(
                    methods.get(0),
                    "Spring's annotations or its CacheManager use the cache '" + Names.printable(name)
                            + "' too, and an eviction would reach only one kind. Use two names, or move that cache to"
                            + " Weir. It stays with its CacheManager, as " + why);
        }
    }

    /**
     * Call it if the application's manager may keep tenants apart. {@code @Cached} asks that manager only for a name
     * that one of Spring's annotations has too, so any other needs a scope.
     */
    void checkTenants(List<SpringAnnotations.Use> served) {
        Set<String> asked =
                served.stream().map(use -> Names.identity(use.name())).collect(Collectors.toSet());
        for (NamedCache cache : core.registry().caches()) {
            List<String> methods = cache.definition().cachedMethods();
            if (!methods.isEmpty() && !asked.contains(Names.identity(cache.name())) && !hasChosenScope(cache)) {
                problems.add(
                        methods.get(0),
                        ("your CacheManager may keep tenants apart, but @Cached does not ask it for '%1$s'. Set"
                                        + " weir.caches.%1$s.scope or weir.defaults.cache.scope to the tenant, as in"
                                        + " \"@tenant.id()\", or to none if all callers may share the values")
                                .formatted(Names.printable(cache.name())));
            }
        }
    }

    private boolean hasChosenScope(NamedCache cache) {
        String scope = core.policies()
                .inherit(cache.name(), CacheSettings.UNSET, NO_CHOICE)
                .scope();
        return !Objects.equals(scope, NO_CHOICE.scope());
    }
}
