package dev.weir.cache;

import dev.weir.testing.App;
import java.time.Duration;
import java.util.UUID;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.aop.target.SingletonTargetSource;
import org.springframework.cache.Cache;
import org.springframework.data.redis.cache.RedisCache;
import org.springframework.data.redis.cache.RedisCacheConfiguration;
import org.springframework.data.redis.cache.RedisCacheManager;
import org.springframework.data.redis.cache.RedisCacheWriter;
import org.springframework.data.redis.connection.RedisConnectionFactory;

/** An application's own manager, as real ones are: it adds the tenant to a name, and reads a TTL in seconds from one. */
class Tenants extends RedisCacheManager {

    private static final ThreadLocal<String> CURRENT = new ThreadLocal<>();

    Tenants(RedisConnectionFactory factory, String keyPrefix) {
        super(
                RedisCacheWriter.nonLockingRedisCacheWriter(factory),
                RedisCacheConfiguration.defaultCacheConfig().computePrefixWith(name -> keyPrefix + name + ":"));
        setTransactionAware(true);
    }

    /** Gives an application a primary one, with a key prefix that only its nodes have. */
    static App.Builder in(App.Builder application) {
        String keyPrefix = UUID.randomUUID() + "-";
        return application
                .properties("weir.spring-cache.enabled=true")
                .with(SpringProducts.Enabled.class)
                .customize(context -> context.registerBean(
                        "tenants",
                        Tenants.class,
                        () -> new Tenants(context.getBean(RedisConnectionFactory.class), keyPrefix),
                        definition -> definition.setPrimary(true)));
    }

    /** Hides that a factory is reactive, as Spring Data would then send a put and not wait for it. */
    static RedisConnectionFactory blocking(RedisConnectionFactory factory) {
        return (RedisConnectionFactory)
                new ProxyFactory(RedisConnectionFactory.class, new SingletonTargetSource(factory)).getProxy();
    }

    static String current() {
        return CURRENT.get();
    }

    static <T> T as(String tenant, Supplier<T> work) {
        CURRENT.set(tenant);
        try {
            return work.get();
        } finally {
            CURRENT.remove();
        }
    }

    static void runAs(String tenant, Runnable work) {
        as(tenant, () -> {
            work.run();
            return null;
        });
    }

    @Override
    public Cache getCache(String name) {
        return super.getCache(current() == null ? name : name + ":" + current());
    }

    @Override
    protected RedisCache createRedisCache(String name, RedisCacheConfiguration configuration) {
        Matcher ttl = Pattern.compile("#(\\d+)").matcher(name);
        return ttl.find()
                ? super.createRedisCache(
                        name.replace(ttl.group(), ""),
                        configuration.entryTtl(Duration.ofSeconds(Long.parseLong(ttl.group(1)))))
                : super.createRedisCache(name, configuration);
    }
}
