package dev.weir.autoconfigure.internal.settings;

import dev.weir.cache.internal.model.CacheSettings;
import dev.weir.geo.internal.GeoSettings;
import dev.weir.limit.internal.model.LimitSettings;
import dev.weir.web.internal.HttpSettings;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.NestedConfigurationProperty;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * Everything under {@code weir}. {@link WeirSettings} binds it; the annotation is for IDE metadata.
 *
 * @param enabled Whether Weir acts. When false, its annotations are inert and it opens no connection.
 * @param keyPrefix What every Redis key starts with. Defaults to weir:${spring.application.name}.
 * @param hashKeys Whether to hash every key, so that no user's text shows in Redis. Long keys are always hashed.
 * @param trustedPackages Packages, beyond the application's own, whose classes a cached value from Redis may name.
 * @param limits Settings of each limit, by name. They win over its annotation.
 * @param caches Settings of each cache, by name. They win over its annotation.
 */
@ConfigurationProperties("weir")
public record WeirProperties(
        @DefaultValue("true") boolean enabled,
        @Nullable String keyPrefix,
        @DefaultValue("false") boolean hashKeys,
        @Nullable List<String> trustedPackages,
        @DefaultValue SpringCache springCache,
        @DefaultValue Redis redis,
        @DefaultValue Embedded embedded,
        @DefaultValue @NestedConfigurationProperty HttpSettings http,
        @DefaultValue Defaults defaults,
        @DefaultValue Map<String, LimitSettings> limits,
        @DefaultValue Map<String, CacheSettings> caches,
        @DefaultValue @NestedConfigurationProperty GeoSettings geo) {

    /**
     * Weir's own connection.
     * @param enabled Whether to use Redis. When false, caches and limits are kept in this node's memory, for development.
     * @param timeout The most that a limit or cache spends of one call on a dead or frozen Redis.
     */
    public record Redis(
            @DefaultValue("true") boolean enabled,
            @DefaultValue("250ms") Duration timeout) {}

    /**
     * Spring's cache annotations.
     *
     * @param enabled Whether Weir is the application's CacheManager, which serves Cacheable and its siblings.
     */
    public record SpringCache(@DefaultValue("false") boolean enabled) {}

    /**
     * A Redis for tests and trials.
     *
     * @param enabled Whether to start a Redis on a free loopback port. Needs embedded-redis on the classpath.
     * @param executable Path of a redis-server binary to start in place of the bundled one.
     */
    public record Embedded(
            @DefaultValue("false") boolean enabled,
            @Nullable String executable) {}

    /** What applies where neither a name's properties nor its annotation say otherwise. */
    public record Defaults(
            @DefaultValue @NestedConfigurationProperty LimitSettings limit,
            @DefaultValue @NestedConfigurationProperty CacheSettings cache) {}
}
