package dev.weir.autoconfigure;

import dev.weir.autoconfigure.internal.boot.redis.EmbeddedChoice;
import dev.weir.autoconfigure.internal.settings.PropertyBinder;
import dev.weir.autoconfigure.internal.settings.RedisEnabled;
import dev.weir.autoconfigure.internal.settings.WeirSettings;
import dev.weir.internal.config.MisconfigurationException;
import dev.weir.internal.embedded.EmbeddedRedis;
import dev.weir.internal.key.KeyEncoder;
import dev.weir.internal.redis.ApplicationRedis;
import dev.weir.internal.redis.ConnectionFactories;
import dev.weir.internal.redis.connection.RedisSetup;
import dev.weir.internal.redis.lettuce.BlockingConnections;
import dev.weir.internal.redis.lettuce.BootRedisSettings;
import dev.weir.internal.redis.lettuce.LettuceGateway;
import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.beans.factory.config.BeanPostProcessor;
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
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.Environment;
import org.springframework.core.type.AnnotatedTypeMetadata;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;

/** Connects Weir to the application's Redis, and starts the embedded one if it is asked for. */
@AutoConfiguration(after = WeirAutoConfiguration.class, before = DataRedisAutoConfiguration.class)
public final class WeirRedisAutoConfiguration {

    WeirRedisAutoConfiguration() {}

    /** Static, as {@link #weirEmbeddedProperties} needs it before any ordinary bean is made. */
    @Bean
    @Conditional(EmbeddedWins.class)
    @ConditionalOnMissingBean(DataRedisConnectionDetails.class)
    static EmbeddedRedis weirEmbeddedRedis(Environment environment) {
        // WeirSettings is bound later, as the embedded Redis may change weir.geo.url.
        String executable = PropertyBinder.text(environment, "weir.embedded.executable");
        try {
            return new EmbeddedRedis(executable);
        } catch (IllegalArgumentException cannotStart) {
            throw new MisconfigurationException("weir.embedded.enabled", String.valueOf(cannotStart.getMessage()));
        }
    }

    @Bean
    @Conditional(EmbeddedWins.class)
    static BeanFactoryPostProcessor weirEmbeddedProperties(ConfigurableEnvironment environment) {
        return beans -> {
            EmbeddedChoice choice = new EmbeddedChoice(environment);
            choice.requireNoTie();
            beans.getBeanProvider(EmbeddedRedis.class).ifAvailable(choice::pointPropertiesAt);
        };
    }

    /** Geo data and scans use the application's factory, so it too must log in as the user that it names. */
    @Bean
    static BeanPostProcessor weirRedisLogins() {
        return new BeanPostProcessor() {
            @Override
            public Object postProcessBeforeInitialization(Object bean, String name) {
                if (bean instanceof LettuceConnectionFactory factory) {
                    ConnectionFactories.completeLogins(
                            ConnectionFactories.servers(factory), factory.getClientConfiguration());
                }
                return bean;
            }
        };
    }

    /** Never lazy, or the first caller would do the connecting. */
    @Bean
    @Lazy(false)
    @Conditional(RedisEnabled.class)
    LettuceGateway weirRedisGateway(
            WeirSettings settings,
            KeyEncoder keys,
            ConfigurableListableBeanFactory beans,
            ConfigurableEnvironment environment) {
        RedisSetup setup = BootRedisSettings.find(beans, environment);
        if (new EmbeddedChoice(environment).wins()) {
            EmbeddedChoice.requireUsed(
                    beans.getBeanProvider(EmbeddedRedis.class).getIfAvailable(), setup);
        }
        return LettuceGateway.open(setup, settings.properties().redis().timeout(), keys.prefix());
    }

    @Bean
    BlockingConnections weirBlockingConnections(ConfigurableListableBeanFactory beans, Environment environment) {
        return new BlockingConnections(beans, environment);
    }

    @Bean
    ApplicationRedis weirApplicationRedis(WeirSettings settings, BlockingConnections connections) {
        return settings.properties().redis().enabled()
                ? new ApplicationRedis(connections::factory)
                : ApplicationRedis.off();
    }

    static final class EmbeddedWins implements Condition {
        @Override
        public boolean matches(ConditionContext context, AnnotatedTypeMetadata metadata) {
            return context.getEnvironment() instanceof ConfigurableEnvironment environment
                    && new EmbeddedChoice(environment).wins();
        }
    }
}
