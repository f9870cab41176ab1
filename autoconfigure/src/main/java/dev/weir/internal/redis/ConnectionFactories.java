package dev.weir.internal.redis;

import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.Advised;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.data.redis.connection.RedisConfiguration;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.RedisPassword;
import org.springframework.data.redis.connection.RedisSentinelConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceClientConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.util.StringUtils;

/** Gets at the settings of a connection factory. */
public final class ConnectionFactories {

    /** Stands in for a missing password. Redis takes any from a {@code nopass} user, and refuses this from others. */
    public static final String NO_PASSWORD = "nopass";

    private ConnectionFactories() {}

    /** Returns the factory behind the proxies that tracing, a scope or lazy creation put around it. */
    public static @Nullable RedisConnectionFactory unwrap(@Nullable RedisConnectionFactory factory) {
        try {
            return factory instanceof Advised proxy
                            && proxy.getTargetSource().getTarget() instanceof RedisConnectionFactory target
                    ? unwrap(target)
                    : factory;
        } catch (Exception e) {
            throw new IllegalStateException("Weir cannot get the RedisConnectionFactory behind its proxy", e);
        }
    }

    public static RedisConfiguration servers(LettuceConnectionFactory factory) {
        // No getter reveals static replicas: for those, the factory claims to be on localhost:6379.
        Object field = new DirectFieldAccessor(factory).getPropertyValue("configuration");
        // A proxy that hides its target has no fields of its own, but passes the getters on.
        return Stream.of(
                        field,
                        factory.getSentinelConfiguration(),
                        factory.getClusterConfiguration(),
                        factory.getSocketConfiguration())
                .filter(RedisConfiguration.class::isInstance)
                .map(RedisConfiguration.class::cast)
                .findFirst()
                .orElseGet(factory::getStandaloneConfiguration);
    }

    /**
     * Gives {@link #NO_PASSWORD} to each user who has no password. Spring Data and Lettuce would drop the name, and
     * stay logged in as {@code default}. A credentials factory of the application's own decides for itself.
     */
    public static void completeLogins(RedisConfiguration servers, LettuceClientConfiguration client) {
        if (servers instanceof RedisConfiguration.WithAuthentication login
                && wouldBeDropped(login.getUsername(), login.getPassword(), client)) {
            login.setPassword(NO_PASSWORD);
        }
        if (servers instanceof RedisSentinelConfiguration sentinel
                && wouldBeDropped(sentinel.getSentinelUsername(), sentinel.getSentinelPassword(), client)) {
            sentinel.setSentinelPassword(NO_PASSWORD);
        }
    }

    private static boolean wouldBeDropped(
            @Nullable String user, RedisPassword password, LettuceClientConfiguration client) {
        return StringUtils.hasText(user)
                && !user.equals("default")
                && !password.isPresent()
                && client.getRedisCredentialsProviderFactory().isEmpty();
    }
}
