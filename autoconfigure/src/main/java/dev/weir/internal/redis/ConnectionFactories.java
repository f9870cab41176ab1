package dev.weir.internal.redis;

import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.Advised;
import org.springframework.data.redis.connection.RedisConnectionFactory;

/** Looks behind the proxies that tracing, a scope or lazy creation put around a connection factory. */
public final class ConnectionFactories {
    private ConnectionFactories() {}

    /** Returns the factory that does the work, whose fields hold the settings. */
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
}
