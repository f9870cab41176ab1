package dev.weir.autoconfigure;

import dev.weir.autoconfigure.internal.settings.WeirSettings;
import dev.weir.keyspace.Keyspace;
import dev.weir.keyspace.internal.RedisKeyspace;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.context.annotation.Bean;
import org.springframework.data.redis.connection.RedisConnectionFactory;

/** Provides {@link Keyspace}, which connects on first use. */
@AutoConfiguration
public final class WeirKeyspaceAutoConfiguration {

    WeirKeyspaceAutoConfiguration() {}

    @Bean
    @ConditionalOnMissingBean(Keyspace.class)
    RedisKeyspace weirKeyspace(WeirSettings settings, ObjectProvider<RedisConnectionFactory> factories) {
        return new RedisKeyspace(WeirRedisAutoConfiguration.applicationRedis(settings, factories));
    }
}
