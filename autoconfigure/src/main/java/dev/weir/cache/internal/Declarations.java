package dev.weir.cache.internal;

import dev.weir.internal.aop.AdvisedMethod;
import dev.weir.internal.config.Names;
import dev.weir.internal.config.Problems;
import java.time.Duration;
import java.util.EnumMap;
import java.util.HashMap;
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
    private final Map<String, Declared> byName = new HashMap<>();
    private final Map<String, AdvisedMethod> defaultNames = new HashMap<>();

    Declarations(CacheRegistry registry) {
        this.registry = registry;
    }

    NamedCache cached(
            AdvisedMethod site, @Nullable String explicitName, Map<Lifetime, Duration> lifetimes, Problems problems) {
        String name = explicitName != null ? explicitName : site.defaultName();
        if (explicitName == null) {
            AdvisedMethod other = defaultNames.putIfAbsent(Names.canonical(name), site);
            if (other != null
                    && !(other.type() == site.type() && other.toString().equals(site.toString()))) {
                problems.add(
                        site,
                        "its default cache name '" + name + "' is also that of " + other
                                + ". Give each @Cached a name");
            }
        }
        Declared declared = byName.computeIfAbsent(Names.canonical(name), same -> new Declared());
        CacheSettings properties = registry.config.settingsOf(name);
        lifetimes.forEach((which, value) -> {
            Duration other = declared.lifetimes.putIfAbsent(which, value);
            AdvisedMethod source = declared.sources.putIfAbsent(which, site);
            if (other != null && !other.equals(value) && which.inSettings.apply(properties) == null) {
                problems.add(
                        site,
                        "cache '%s' has %s %s here and %s on %s. Make them agree, set it once, or use two names"
                                .formatted(name, which.attribute, print(value), print(other), source));
            }
        });
        NamedCache cache = registry.declare(name);
        cache.cachedBy(site, registry.config.resolve(name, declared.lifetimes));
        return cache;
    }

    NamedCache invalidated(AdvisedMethod site, String name) {
        NamedCache cache = registry.declare(name);
        cache.invalidatedBy(site);
        return cache;
    }

    void finish(Problems problems) {
        problems.addAll(registry.config.problems());
        for (NamedCache cache : registry.caches()) {
            Declared declared = byName.get(cache.id);
            CacheSettings properties = registry.config.settingsOf(cache.name());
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
            // No mistake for certain: the injected API or another application may fill the cache.
            if (declared == null
                    && properties.equals(CacheSettings.UNSET)
                    && !cache.invalidatingMethods().isEmpty()) {
                LOG.warn(cache.invalidatingMethods() + " invalidates the cache '" + cache.name()
                        + "', which no @Cached method has. Check the name; if it is right, give the cache any"
                        + " weir.caches property to end this warning");
            }
        }
    }

    private static String print(Duration duration) {
        return DurationFormatterUtils.print(duration, DurationFormat.Style.COMPOSITE);
    }
}
