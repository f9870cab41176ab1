package dev.weir.cache.internal.aop;

import dev.weir.cache.Cached;
import dev.weir.cache.internal.core.CacheRegistry;
import dev.weir.cache.internal.core.NamedCache;
import dev.weir.cache.internal.model.CachePolicies;
import dev.weir.cache.internal.model.CachePolicy;
import dev.weir.cache.internal.model.CacheSettings;
import dev.weir.cache.internal.model.TtlFrom;
import dev.weir.internal.aop.AdvisedMethod;
import dev.weir.internal.config.Durations;
import dev.weir.internal.config.Misspellings;
import dev.weir.internal.config.Names;
import dev.weir.internal.config.Problems;
import dev.weir.internal.config.Settings;
import dev.weir.internal.expression.AttributeReader;
import dev.weir.internal.expression.Expr;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.format.annotation.DurationFormat;
import org.springframework.format.datetime.standard.DurationFormatterUtils;

/** Merges what the annotations of each name say, and notes where they disagree. */
final class Declarations {

    private record Source(AdvisedMethod method, String value) {}

    private static final class Declared {
        CacheSettings settings = CacheSettings.UNSET;

        @Nullable
        Expr ttlFrom;

        /** The first method to set each attribute, and what it set. */
        final Map<String, Source> sources = new HashMap<>();
    }

    private final CacheRegistry registry;
    private final CachePolicies policies;
    private final Supplier<List<String>> springNames;
    private final Map<String, Declared> byName = new HashMap<>();
    private final Map<String, AdvisedMethod> defaultNames = new HashMap<>();
    private final Map<NamedCache, AdvisedMethod> firstInvalidating = new HashMap<>();
    private final Map<Class<?>, List<NamedCache>> filledBy = new HashMap<>();

    Declarations(CacheRegistry registry, CachePolicies policies, Supplier<List<String>> springNames) {
        this.springNames = springNames;
        this.registry = registry;
        this.policies = policies;
    }

    NamedCache cached(AdvisedMethod advised, @Nullable String explicitName, Cached annotation, AttributeReader reader) {
        Problems problems = reader.problems();
        CacheSettings settings = reader.settings(annotation, CacheSettings.class);
        settings.check((attribute, why) -> reader.mistake(attribute + ": " + why));
        Expr ttlFrom = TtlFrom.parse(reader, "ttlFrom", settings.ttlFrom());

        String name = explicitName != null ? explicitName : advised.defaultName();
        if (explicitName == null) {
            AdvisedMethod other = defaultNames.putIfAbsent(Names.canonical(name), advised);
            if (other != null
                    && !(other.type() == advised.type() && other.toString().equals(advised.toString()))) {
                problems.add(
                        advised,
                        "its default cache name '" + name + "' is also that of " + other
                                + ". Give each @Cached a name");
            }
        }
        Declared declared = byName.computeIfAbsent(Names.canonical(name), same -> new Declared());
        CacheSettings properties = policies.settingsOf(name);
        attributes(settings, properties).forEach((attribute, value) -> {
            Source other = declared.sources.putIfAbsent(attribute, new Source(advised, value));
            if (other != null && !other.value().equals(value)) {
                problems.add(
                        advised,
                        "cache '%s' has %s %s here and %s on %s. Make them agree, set it once, or use two names"
                                .formatted(name, attribute, value, other.value(), other.method()));
            }
        });
        declared.settings = Settings.merge(declared.settings, settings);
        declared.ttlFrom = declared.ttlFrom != null ? declared.ttlFrom : ttlFrom;
        NamedCache cache = registry.declare(name);
        filledBy.computeIfAbsent(advised.type(), first -> new ArrayList<>()).add(cache);
        cache.redefine(known -> known.cachedBy(
                advised, policies.resolve(name, declared.settings, declared.ttlFrom), annotation.tags().length > 0));
        return cache;
    }

    /** The attributes that an annotation sets and no property overrides, as a message would print them. */
    private static Map<String, String> attributes(CacheSettings annotation, CacheSettings properties) {
        Map<String, String> set = new TreeMap<>();
        Settings.asMap(annotation).forEach((attribute, value) -> set.put(attribute, print(value)));
        set.computeIfPresent(
                "tables", (same, typed) -> annotation.parsedTables().words().toString());
        set.computeIfPresent("verify", (same, typed) -> 100 * annotation.verifiedShare() + "%");
        set.keySet().removeAll(Settings.asMap(properties).keySet());
        return set;
    }

    NamedCache invalidated(AdvisedMethod advised, String name) {
        NamedCache cache = registry.declare(name);
        firstInvalidating.putIfAbsent(cache, advised);
        cache.redefine(known -> known.invalidatedBy(advised));
        return cache;
    }

    void finish(Collection<Class<?>> beanClasses, Problems problems) {
        problems.addAll(policies.problems());
        checkSpelling(beanClasses, problems);
        for (NamedCache cache : registry.caches()) {
            Declared declared = byName.get(Names.identity(cache.name()));
            CacheSettings properties = policies.settingsOf(cache.name());
            checkRefresh(cache, declared, properties, problems);
            if (declared == null && properties.equals(CacheSettings.UNSET)) {
                checkInvalidated(cache, beanClasses, problems);
            }
        }
    }

    /**
     * Takes a cache that no method here fills. Another application may, or a bean that a test or a profile has left out.
     * So an invalidation of it is a mistake only if another cache may be meant.
     */
    private void checkInvalidated(NamedCache cache, Collection<Class<?>> beanClasses, Problems problems) {
        AdvisedMethod invalidating = firstInvalidating.get(cache);
        if (invalidating == null
                || isSpringName(cache.name())
                || Misspellings.isConstantIn(beanClasses, cache.name())) {
            return;
        }
        String meant = Misspellings.meantBy(cache.name(), knownNames());
        for (NamedCache own : filledBy.getOrDefault(invalidating.type(), List.of())) {
            if (meant == null && !firstInvalidating.containsKey(own)) {
                meant = own.name();
            }
        }
        if (meant != null) {
            problems.add(
                    invalidating,
                    "@Invalidates names the cache '%1$s', which nothing fills. Did you mean '%2$s'? If code or another application fills it, set weir.caches.%1$s.enabled=true"
                            .formatted(cache.name(), meant));
        }
    }

    private List<String> knownNames() {
        return Stream.concat(registry.caches().stream().map(NamedCache::name), springNames.get().stream())
                .toList();
    }

    private void checkSpelling(Collection<Class<?>> beanClasses, Problems problems) {
        Map<String, CacheSettings> unused = new TreeMap<>();
        for (String name : policies.names()) {
            if (!byName.containsKey(Names.identity(name))
                    && !firstInvalidating.containsKey(registry.declare(name))
                    && !isSpringName(name)) {
                unused.put(name, policies.settingsOf(name));
            }
        }
        if (!unused.isEmpty()) {
            Misspellings.check("weir.caches", unused, knownNames(), beanClasses, problems);
        }
    }

    boolean isSpringName(String name) {
        return springNames.get().stream()
                .anyMatch(other -> Names.ofProperty(other).equals(Names.ofProperty(name)));
    }

    /** A default may not suit every cache, so only a cache's own settings can be mistakes. */
    private static void checkRefresh(
            NamedCache cache, @Nullable Declared declared, CacheSettings properties, Problems problems) {
        CachePolicy policy = cache.policy();
        Object after = where(cache, declared, "refreshAfter", properties.refreshAfter());
        boolean capped = policy.ttlFrom() == null || policy.ttlFrom().cap() != null;
        if (after != null
                && capped
                && !policy.refreshAfter().isZero()
                && policy.refreshAfter().compareTo(policy.ttl()) >= 0) {
            problems.add(
                    after,
                    "refreshAfter %s is never reached, as ttl is %s. Make it less than ttl"
                            .formatted(print(policy.refreshAfter()), print(policy.ttl())));
        }
        Object refresh = where(cache, declared, "refresh", properties.refresh());
        if (refresh != null
                && after == null
                && policy.refresh() == CacheSettings.Refresh.BACKGROUND
                && policy.refreshAfter().isZero()) {
            problems.add(refresh, "refresh is background, but nothing is ever refreshed. Set refreshAfter too");
        }
    }

    /** Returns the property or method that sets an attribute of this cache, or null. */
    private static @Nullable Object where(
            NamedCache cache, @Nullable Declared declared, String attribute, @Nullable Object property) {
        Source source = declared == null ? null : declared.sources.get(attribute);
        return property != null
                ? "weir.caches." + cache.name() + "." + Names.kebab(attribute)
                : source == null ? null : source.method();
    }

    private static String print(Object value) {
        if (value instanceof Duration duration) {
            return duration.equals(Durations.NEVER)
                    ? "never"
                    : DurationFormatterUtils.print(duration, DurationFormat.Style.COMPOSITE);
        }
        return value instanceof Enum<?> choice ? Names.kebab(choice) : value.toString();
    }
}
