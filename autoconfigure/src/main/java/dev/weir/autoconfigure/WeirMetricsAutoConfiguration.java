package dev.weir.autoconfigure;

import dev.weir.actuate.internal.CacheMeters;
import dev.weir.actuate.internal.LimitMeters;
import dev.weir.actuate.internal.RedisMeters;
import dev.weir.actuate.internal.SpringCacheMeters;
import dev.weir.autoconfigure.internal.boot.cache.CacheManagerChoice;
import dev.weir.autoconfigure.internal.settings.WeirEnabled;
import dev.weir.cache.internal.spring.SpringCaches;
import dev.weir.internal.redis.RedisGateway;
import io.micrometer.core.instrument.binder.MeterBinder;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Import;

/** Provides the {@code weir.*} meters, which Boot binds to the application's registries. */
@AutoConfiguration(
        after = {
            WeirRedisAutoConfiguration.class,
            WeirLimitAutoConfiguration.class,
            WeirCacheAutoConfiguration.class,
            WeirSpringCacheAutoConfiguration.class
        })
@ConditionalOnClass(MeterBinder.class)
@Conditional(WeirEnabled.class)
@Import({LimitMeters.class, CacheMeters.class})
public final class WeirMetricsAutoConfiguration {

    WeirMetricsAutoConfiguration() {}

    @Bean
    @ConditionalOnBean(SpringCaches.class)
    SpringCacheMeters weirSpringCacheMeters(SpringCaches caches, CacheManagerChoice choice) {
        return new SpringCacheMeters(caches, choice.nameInMeters());
    }

    @Bean
    @ConditionalOnBean(RedisGateway.class)
    RedisMeters weirRedisMeters(RedisGateway gateway) {
        return new RedisMeters(gateway);
    }
}
