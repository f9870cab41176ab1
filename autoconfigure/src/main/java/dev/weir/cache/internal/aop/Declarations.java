package dev.weir.cache.internal.aop;

import dev.weir.cache.internal.core.CacheRegistry;
import dev.weir.cache.internal.core.NamedCache;
import dev.weir.cache.internal.model.CachePolicies;
import dev.weir.cache.internal.model.CachePolicy;
import dev.weir.cache.internal.model.CacheSettings;
import dev.weir.cache.internal.model.Lifetime;
import dev.weir.internal.aop.AdvisedMethod;
import dev.weir.internal.config.Names;
import dev.weir.internal.config.Problems;
import java.time.Duration;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.format.annotation.DurationFormat;
import org.springframework.format.datetime.standard.DurationFormatterUtils;

/** Merges what the annotations of each name say, and notes where they disagree. */
final class Declarations {

    private static final Log LOG = LogFactory.getLog(Declarations.class);

    private static final class Declared {
        final Map<Lifetime, Duration> lifetimes = new EnumMap<>(Lifetime.class);
        final Map<Lifetime, AdvisedMethod> sources = new EnumMap<>(Lifetime.class);
    }

    private final CacheRegistry registry;
    private final CachePolicies policies;
    private final Map<String, Declared> byName = new HashMap<>();
    private final Map<String, AdvisedMethod> defaultNames = new HashMap<>();

    Declarations(CacheRegistry registry, CachePolicies policies) {
        this.registry = registry;
        this.policies = policies;
    }

    NamedCache cached(
            AdvisedMethod advised,
            @Nullable String explicitName,
            Map<Lifetime, Duration> lifetimes,
            boolean hasTags,
            Problems problems) {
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
        lifetimes.forEach((which, value) -> {
            Duration other = declared.lifetimes.putIfAbsent(which, value);
            AdvisedMethod source = declared.sources.putIfAbsent(which, advised);
            if (other != null && !other.equals(value) && which.inSettings.apply(properties) == null) {
                problems.add(
                        advised,
                        "cache '%s' has %s %s here and %s on %s. Make them agree, set it once, or use two names"
                                .formatted(name, which.attribute, print(value), print(other), source));
            }
        });
        NamedCache cache = registry.declare(name);
        cache.redefine(known -> known.cachedBy(advised, policies.resolve(name, declared.lifetimes), hasTags));
        return cache;
    }

    NamedCache invalidated(AdvisedMethod advised, String name) {
        NamedCache cache = registry.declare(name);
        cache.redefine(known -> known.invalidatedBy(advised));
        return cache;
    }

    void finish(Problems problems) {
        problems.addAll(policies.problems());
        for (NamedCache cache : registry.caches()) {
            Declared declared = byName.get(Names.canonical(cache.name()));
            CacheSettings properties = policies.settingsOf(cache.name());
            Object source = properties.refreshAfter() != null
                    ? "weir.caches." + cache.name() + ".refresh-after"
                    : declared == null ? null : declared.sources.get(Lifetime.REFRESH_AFTER);
            CachePolicy policy = cache.policy();
            if (source != null
                    && !policy.refreshAfter().isZero()
                    && policy.refreshAfter().compareTo(policy.ttl()) >= 0) {
                problems.add(
                        source,
                        "refreshAfter %s is never reached, as ttl is %s. Make it less than ttl"
                                .formatted(print(policy.refreshAfter()), print(policy.ttl())));
            }
            // Only a warning, because the injected API or another application may fill the cache.
            List<String> invalidating = cache.definition().invalidatingMethods();
            if (declared == null && properties.equals(CacheSettings.UNSET) && !invalidating.isEmpty()) {
                LOG.warn(invalidating + " invalidates the cache '" + cache.name()
                        + "', which no @Cached method has. Check the name; if it is right, give the cache any"
                        + " weir.caches property to end this warning");
            }
        }
    }

    private static String print(Duration duration) {
        return DurationFormatterUtils.print(duration, DurationFormat.Style.COMPOSITE);
    }
}
