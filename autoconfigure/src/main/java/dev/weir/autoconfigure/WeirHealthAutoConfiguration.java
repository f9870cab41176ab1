package dev.weir.autoconfigure;

import dev.weir.actuate.internal.WeirHealthIndicator;
import dev.weir.autoconfigure.internal.boot.redis.BootsRedisHealth;
import dev.weir.cache.internal.core.CacheRegistry;
import dev.weir.internal.redis.RedisGateway;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.health.autoconfigure.contributor.ConditionalOnEnabledHealthIndicator;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;

/**
 * Provides the {@code weir} health contributor, and takes away Boot's {@code redis} one where only Weir needs Redis.
 */
@AutoConfiguration(after = {WeirRedisAutoConfiguration.class, WeirCacheAutoConfiguration.class})
@ConditionalOnClass({HealthIndicator.class, ConditionalOnEnabledHealthIndicator.class})
@Import(BootsRedisHealth.class)
public final class WeirHealthAutoConfiguration {

    WeirHealthAutoConfiguration() {}

    @Bean
    @ConditionalOnBean({RedisGateway.class, CacheRegistry.class})
    @ConditionalOnEnabledHealthIndicator("weir")
    @ConditionalOnMissingBean(name = {"weirHealthIndicator", "weirHealthContributor"})
    WeirHealthIndicator weirHealthIndicator(RedisGateway gateway, CacheRegistry caches) {
        return new WeirHealthIndicator(gateway, caches);
    }
}
