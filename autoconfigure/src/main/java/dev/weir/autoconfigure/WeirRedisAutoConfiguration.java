package dev.weir.autoconfigure;

import dev.weir.internal.config.Problems;
import dev.weir.internal.embedded.EmbeddedRedis;
import dev.weir.internal.key.KeyEncoder;
import dev.weir.internal.redis.ApplicationRedis;
import dev.weir.internal.redis.connection.Monitor;
import dev.weir.internal.redis.lettuce.BootRedisSettings;
import dev.weir.internal.redis.lettuce.LettuceGateway;
import java.util.Objects;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.data.redis.autoconfigure.DataRedisAutoConfiguration;
import org.springframework.boot.data.redis.autoconfigure.DataRedisConnectionDetails;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Condition;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Lazy;
import org.springframework.core.env.Environment;
import org.springframework.core.type.AnnotatedTypeMetadata;
import org.springframework.data.redis.connection.RedisConnectionFactory;

/** Connects Weir to the application's Redis, and starts the embedded one if it is asked for. */
@AutoConfiguration(after = WeirAutoConfiguration.class, before = DataRedisAutoConfiguration.class)
public final class WeirRedisAutoConfiguration {

    WeirRedisAutoConfiguration() {}

    @Bean
    @Conditional(EmbeddedWanted.class)
    @ConditionalOnMissingBean(DataRedisConnectionDetails.class)
    EmbeddedRedis weirEmbeddedRedis(WeirSettings settings) {
        String executable = settings.properties().embedded().executable();
        Problems problems = new Problems();
        EmbeddedRedis redis = problems.attempt("weir.embedded.enabled", () -> new EmbeddedRedis(executable));
        problems.throwIfAny();
        return Objects.requireNonNull(redis);
    }

    /** Never lazy, or the first caller would do the connecting. */
    @Bean
    @Lazy(false)
    @Conditional(RedisEnabled.class)
    LettuceGateway weirRedisGateway(
            WeirSettings settings, KeyEncoder keys, ConfigurableListableBeanFactory beans, Environment environment) {
        if (settings.properties().embedded().enabled() && beans.getBeanNamesForType(EmbeddedRedis.class).length == 0) {
            Monitor.LOG.warn("weir.embedded.enabled is true, but the application names a Redis, so Weir uses that one."
                    + " If a test must not touch it, set spring.data.redis.host, or whatever names it, to nothing.");
        }
        return LettuceGateway.open(
                BootRedisSettings.find(beans, environment),
                settings.properties().redis().timeout(),
                keys.prefix());
    }

    /** Returns the application's own connection, for geo data and scans. */
    static ApplicationRedis applicationRedis(WeirSettings settings, ObjectProvider<RedisConnectionFactory> factories) {
        return settings.properties().redis().enabled()
                ? new ApplicationRedis(factories::getIfUnique)
                : ApplicationRedis.off();
    }

    static final class EmbeddedWanted implements Condition {
        @Override
        public boolean matches(ConditionContext context, AnnotatedTypeMetadata metadata) {
            Environment environment = context.getEnvironment();
            return PropertyBinder.isOn(environment, "weir.embedded.enabled", false)
                    && RedisEnabled.isOn(environment)
                    && !BootRedisSettings.namesAServer(environment);
        }
    }
}
