package dev.weir.autoconfigure;

import dev.weir.internal.redis.ApplicationRedis;
import dev.weir.keyspace.Keyspace;
import dev.weir.keyspace.internal.RedisKeyspace;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.context.annotation.Bean;

/** Provides {@link Keyspace}, which connects on first use. */
@AutoConfiguration
public final class WeirKeyspaceAutoConfiguration {

    WeirKeyspaceAutoConfiguration() {}

    @Bean
    @ConditionalOnMissingBean(Keyspace.class)
    RedisKeyspace weirKeyspace(ApplicationRedis redis) {
        return new RedisKeyspace(redis);
    }
}
