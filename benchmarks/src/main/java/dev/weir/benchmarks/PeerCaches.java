package dev.weir.benchmarks;

import com.alicp.jetcache.anno.CacheConsts;
import com.alicp.jetcache.anno.CacheInvalidate;
import com.alicp.jetcache.anno.CacheType;
import com.alicp.jetcache.anno.Cached;
import com.alicp.jetcache.anno.config.EnableMethodCache;
import com.alicp.jetcache.anno.support.GlobalCacheConfig;
import com.alicp.jetcache.anno.support.JetCacheBaseBeans;
import com.alicp.jetcache.embedded.CaffeineCacheBuilder;
import com.alicp.jetcache.redis.lettuce.JetCacheCodec;
import com.alicp.jetcache.redis.lettuce.RedisLettuceCacheBuilder;
import com.alicp.jetcache.support.Fastjson2KeyConvertor;
import com.alicp.jetcache.support.Kryo5ValueDecoder;
import com.alicp.jetcache.support.Kryo5ValueEncoder;
import dev.weir.benchmarks.Work.Caching;
import io.lettuce.core.RedisClient;
import java.time.Duration;
import java.util.Map;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.CacheEvict;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.cache.caffeine.CaffeineCacheManager;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.context.annotation.Import;
import org.springframework.core.annotation.Order;
import org.springframework.data.redis.cache.RedisCacheConfiguration;
import org.springframework.data.redis.cache.RedisCacheManager;
import org.springframework.data.redis.cache.RedisCacheWriter;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.data.redis.serializer.JacksonJsonRedisSerializer;
import org.springframework.data.redis.serializer.RedisSerializationContext.SerializationPair;

/**
 * The other caches, through their annotations, with statistics off. Values use typed JSON or Kryo instead of the
 * slower Java serialization that is their default. In all rows but one the key is the argument itself, so no expression
 * is evaluated.
 */
final class PeerCaches {

    private PeerCaches() {}

    static Workload open(Library library, Caching work, int port) {
        ConfigurableApplicationContext context = start(library, port);
        return new CacheReads(context.getBean(Store.class), work, context::close);
    }

    /** Returns a context with a {@link Store} behind the library's annotations. */
    static ConfigurableApplicationContext start(Library library, int port) {
        AnnotationConfigApplicationContext context = new AnnotationConfigApplicationContext();
        switch (library) {
            case SPRING_CAFFEINE -> {
                context.register(SpringCaching.class);
                context.registerBean(CacheManager.class, PeerCaches::onCaffeine);
            }
            case SPRING_REDIS -> {
                context.register(SpringCaching.class);
                context.registerBean(
                        LettuceConnectionFactory.class, () -> new LettuceConnectionFactory(PlainRedis.HOST, port));
                context.registerBean(
                        CacheManager.class, () -> onRedis(context.getBean(LettuceConnectionFactory.class)));
            }
            case JETCACHE -> {
                context.register(JetCaching.class);
                context.registerBean(RedisClient.class, () -> PlainRedis.client(port));
                context.registerBean(GlobalCacheConfig.class, () -> jetCache(context.getBean(RedisClient.class)));
            }
            default -> throw new IllegalArgumentException(library + " is not a cache");
        }
        context.refresh();
        return context;
    }

    private static CacheManager onCaffeine() {
        CaffeineCacheManager manager = new CaffeineCacheManager();
        manager.setCaffeine(Floors.localCache());
        return manager;
    }

    private static CacheManager onRedis(LettuceConnectionFactory factory) {
        // By default Spring does not wait for a write, so a caller could read what it has just evicted.
        return RedisCacheManager.builder(RedisCacheWriter.create(factory, writer -> writer.immediateWrites()))
                .cacheDefaults(typedJson(Store.Product.class))
                .withCacheConfiguration("offers", typedJson(Store.Offer.class))
                .withCacheConfiguration("orders", typedJson(Store.Order.class))
                .build();
    }

    private static RedisCacheConfiguration typedJson(Class<?> type) {
        return RedisCacheConfiguration.defaultCacheConfig()
                .entryTtl(Duration.ofMinutes(10))
                .serializeValuesWith(SerializationPair.fromSerializer(new JacksonJsonRedisSerializer<>(type)));
    }

    @SuppressWarnings("unchecked") // JetCache's codec is a raw type.
    private static GlobalCacheConfig jetCache(RedisClient client) {
        GlobalCacheConfig config = new GlobalCacheConfig();
        config.setLocalCacheBuilders(Map.of(
                CacheConsts.DEFAULT_AREA,
                CaffeineCacheBuilder.createCaffeineCacheBuilder().keyConvertor(Fastjson2KeyConvertor.INSTANCE)));
        config.setRemoteCacheBuilders(Map.of(
                CacheConsts.DEFAULT_AREA,
                RedisLettuceCacheBuilder.createRedisLettuceCacheBuilder()
                        .redisClient(client)
                        .broadcastChannel("invalidations")
                        .pubSubConnection(client.connectPubSub(new JetCacheCodec()))
                        .keyConvertor(Fastjson2KeyConvertor.INSTANCE)
                        .valueEncoder(Kryo5ValueEncoder.INSTANCE)
                        .valueDecoder(Kryo5ValueDecoder.INSTANCE)));
        return config;
    }

    @EnableCaching(proxyTargetClass = true)
    @Import(SpringStore.class)
    static class SpringCaching {}

    static class SpringStore extends Store {

        @Override
        @Cacheable("immutable")
        public Product immutable(long id) {
            return super.immutable(id);
        }

        @Override
        @Cacheable(cacheNames = "keyed", key = "#id")
        public Product keyed(long id) {
            return super.keyed(id);
        }

        @Override
        @Cacheable("remote")
        public Product remote(long id) {
            return super.remote(id);
        }

        @Override
        @Cacheable("offers")
        public Offer offer(long id) {
            return super.offer(id);
        }

        @Override
        @CacheEvict("offers")
        public void update(long id) {
            super.update(id);
        }

        @Override
        @Cacheable("orders")
        public Order order(long id) {
            return super.order(id);
        }
    }

    @EnableMethodCache(basePackages = "dev.weir.benchmarks", proxyTargetClass = true)
    @Import({JetCacheBaseBeans.class, JetStore.class})
    static class JetCaching {}

    static class JetStore extends Store {

        @Override
        @Cached(name = "immutable", expire = 600, cacheType = CacheType.BOTH, localLimit = 10_000)
        public Product immutable(long id) {
            return super.immutable(id);
        }

        @Override
        @Cached(name = "mutable", expire = 600, cacheType = CacheType.BOTH, localLimit = 10_000)
        public ProductBean mutable(long id) {
            return super.mutable(id);
        }

        @Override
        @Cached(name = "remote", expire = 600, cacheType = CacheType.REMOTE)
        public Product remote(long id) {
            return super.remote(id);
        }

        /** As with Weir, other nodes are told of a change. */
        @Override
        @Cached(name = "offers", expire = 600, cacheType = CacheType.BOTH, localLimit = 10_000, syncLocal = true)
        public Offer offer(long id) {
            return super.offer(id);
        }

        @Override
        @CacheInvalidate(name = "offers")
        public void update(long id) {
            super.update(id);
        }
    }
}
