package dev.weir.internal.redis.lettuce;

import dev.weir.internal.redis.ConnectionFactories;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.env.Environment;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;

/**
 * Gives geo data and scans a Lettuce factory: the application's or, beside another client such as Redisson, one of
 * Weir's own.
 */
public final class BlockingConnections implements AutoCloseable {

    private final ConfigurableListableBeanFactory beans;
    private final Environment environment;
    private @Nullable LettuceConnectionFactory own;

    public BlockingConnections(ConfigurableListableBeanFactory beans, Environment environment) {
        this.beans = beans;
        this.environment = environment;
    }

    /** Throws {@link IllegalStateException} if the application's settings cannot be copied. */
    public synchronized LettuceConnectionFactory factory() {
        if (ConnectionFactories.unwrap(
                        beans.getBeanProvider(RedisConnectionFactory.class).getIfUnique())
                instanceof LettuceConnectionFactory applications) {
            return applications;
        }
        if (own == null) {
            own = BootRedisSettings.find(beans, environment).newFactory();
            own.start();
        }
        return own;
    }

    @Override
    public synchronized void close() {
        if (own != null) {
            own.destroy();
        }
    }
}
