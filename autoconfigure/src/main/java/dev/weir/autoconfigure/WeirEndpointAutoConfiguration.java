package dev.weir.autoconfigure;

import dev.weir.actuate.internal.CacheOperations;
import dev.weir.actuate.internal.LimitOperations;
import dev.weir.actuate.internal.MemoryReport;
import dev.weir.actuate.internal.WeirEndpoint;
import dev.weir.cache.internal.core.CacheRegistry;
import dev.weir.internal.key.KeyEncoder;
import dev.weir.internal.redis.ApplicationRedis;
import dev.weir.internal.redis.RedisGateway;
import dev.weir.keyspace.internal.RedisKeyspace;
import dev.weir.limit.RateLimiters;
import dev.weir.limit.internal.engine.LimitEngine;
import dev.weir.limit.internal.registry.LimitRegistry;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.actuate.autoconfigure.endpoint.condition.ConditionalOnAvailableEndpoint;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Bean;

/** Provides the {@code weir} actuator endpoint, if it is both exposed and accessible. */
@AutoConfiguration(after = {WeirLimitAutoConfiguration.class, WeirCacheAutoConfiguration.class})
@ConditionalOnClass(ConditionalOnAvailableEndpoint.class)
public final class WeirEndpointAutoConfiguration {

    WeirEndpointAutoConfiguration() {}

    @Bean
    @ConditionalOnAvailableEndpoint
    WeirEndpoint weirEndpoint(
            KeyEncoder keys,
            LimitRegistry limits,
            RateLimiters limiters,
            ObjectProvider<LimitEngine> engine,
            ObjectProvider<CacheRegistry> cacheRegistry,
            ObjectProvider<RedisGateway> gateway,
            ApplicationRedis redis) {
        if (!limits.isWeirEnabled()) {
            return new WeirEndpoint(keys.prefix(), null);
        }
        CacheRegistry caches = cacheRegistry.getObject();
        RedisKeyspace keyspace = new RedisKeyspace(redis);
        MemoryReport memory = new MemoryReport(keys.prefix(), keyspace, gateway.getIfAvailable(), limits, caches);
        var features = new WeirEndpoint.Features(
                new LimitOperations(limits, limiters, engine.getObject(), keys),
                new CacheOperations(caches, keys),
                memory);
        return new WeirEndpoint(keys.prefix(), features);
    }
}
