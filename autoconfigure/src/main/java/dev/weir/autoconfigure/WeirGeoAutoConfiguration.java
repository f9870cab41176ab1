package dev.weir.autoconfigure;

import dev.weir.autoconfigure.internal.settings.WeirSettings;
import dev.weir.geo.GeoIndexes;
import dev.weir.geo.internal.RedisGeoIndexes;
import dev.weir.internal.redis.ApplicationRedis;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Lazy;

/** Provides {@link GeoIndexes}, which connects on first use. */
@AutoConfiguration(after = WeirAutoConfiguration.class)
public final class WeirGeoAutoConfiguration {

    WeirGeoAutoConfiguration() {}

    @Bean
    @Lazy(false) // Its settings are checked at start-up even when beans are lazy.
    @ConditionalOnMissingBean(GeoIndexes.class)
    RedisGeoIndexes weirGeoIndexes(WeirSettings settings, ApplicationRedis redis) {
        return new RedisGeoIndexes(settings.properties().geo(), settings.keyPrefix(), redis, settings.problems());
    }
}
