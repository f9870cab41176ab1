package dev.weir.cache;

import static dev.weir.cache.Tenants.as;
import static java.util.Map.entry;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import dev.weir.cache.internal.core.CacheRegistry;
import dev.weir.cache.internal.model.CachePolicy;
import dev.weir.internal.config.Durations;
import dev.weir.testing.App;
import dev.weir.testing.TestRedis;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.aop.target.SingletonTargetSource;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.cache.autoconfigure.CacheAutoConfiguration;
import org.springframework.boot.cache.autoconfigure.RedisCacheManagerBuilderCustomizer;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.cache.Cache;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.CacheEvict;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.CachingConfigurer;
import org.springframework.cache.caffeine.CaffeineCache;
import org.springframework.cache.caffeine.CaffeineCacheManager;
import org.springframework.cache.concurrent.ConcurrentMapCache;
import org.springframework.cache.concurrent.ConcurrentMapCacheManager;
import org.springframework.cache.support.CompositeCacheManager;
import org.springframework.cache.support.SimpleCacheManager;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Primary;
import org.springframework.data.redis.cache.RedisCacheConfiguration;
import org.springframework.data.redis.cache.RedisCacheManager;
import org.springframework.data.redis.cache.RedisCacheWriter;
import org.springframework.data.redis.connection.RedisConnection;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.RedisStandaloneConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.data.redis.serializer.JdkSerializationRedisSerializer;
import org.springframework.data.redis.serializer.RedisSerializationContext;
import org.springframework.data.redis.serializer.StringRedisSerializer;

/**
 * What Weir takes from each kind of manager, and which caches it leaves alone. Each method loads the row that its
 * caller brings.
 */
@Tag("redis")
@ExtendWith(OutputCaptureExtension.class)
class InheritedSettingsTest {

    static class Users {
        @Cacheable(cacheNames = "users", key = "#id")
        public String find(long id, String row) {
            return row;
        }
    }

    private final ManualClock clock = new ManualClock();
    private final long id = ThreadLocalRandom.current().nextLong(1L << 40);
    private final String keyPrefix = UUID.randomUUID() + ":";
    private final App.Builder withoutBoots = App.on(TestRedis.single())
            .with(SpringProducts.Enabled.class, Users.class)
            .bean("weirClock", Clock.class, clock)
            .properties("weir.spring-cache.enabled=true");
    private final App.Builder application = withoutBoots.autoConfigure(CacheAutoConfiguration.class);

    private App.Builder with(Function<RedisConnectionFactory, CacheManager> manager) {
        return application.customize(context -> context.registerBean(
                "own", CacheManager.class, () -> manager.apply(context.getBean(RedisConnectionFactory.class))));
    }

    private RedisCacheConfiguration redis() {
        return RedisCacheConfiguration.defaultCacheConfig().prefixCacheNameWith(keyPrefix);
    }

    private App.Builder with(RedisCacheConfiguration configuration) {
        return application.bean("configuration", RedisCacheConfiguration.class, configuration);
    }

    private String find(App app, String row) {
        return app.get(Users.class).find(id, row);
    }

    private static Cache users(App app) {
        return app.get(CacheManager.class).getCache("users");
    }

    private static boolean isWeirs(Cache cache) {
        return cache.getClass().getName().startsWith("dev.weir.cache.internal.");
    }

    private boolean share(App.Builder one, App.Builder other) {
        try (App first = one.start();
                App second = other.start()) {
            users(first).evict(id);
            find(first, "first");
            return find(second, "second").equals("first");
        }
    }

    @Test
    void deploymentsWithOtherKeyPrefixesStayApart() {
        for (App.Builder deployment : List.of(application, withoutBoots)) {
            assertThat(share(
                            deployment.properties("spring.cache.redis.key-prefix=test:"),
                            deployment.properties("spring.cache.redis.key-prefix=live:")))
                    .isFalse();
        }
    }

    @Test
    void applicationsShareOnlyIfTheyChoseRedisThemselves() {
        String other = "weir.key-prefix=" + UUID.randomUUID();
        App.Builder chosen = application.properties("spring.cache.type=redis");

        assertThat(share(application, application.properties(other))).isFalse();
        assertThat(share(chosen, chosen.properties(other))).isTrue();
    }

    @Test
    void aTenantMayComeFromThePrefixTheKeySerializerOrTheNameOfACacheInMemory() {
        StringRedisSerializer serializer = new StringRedisSerializer() {
            @Override
            public byte[] serialize(String key) {
                return super.serialize(Tenants.current() + key);
            }
        };
        CacheManager inMemory = new CaffeineCacheManager() {
            @Override
            public Cache getCache(String name) {
                return super.getCache(Tenants.current() + name);
            }
        };
        for (App.Builder setUp : List.of(
                with(redis().computePrefixWith(name -> keyPrefix + Tenants.current() + name)),
                with(redis().serializeKeysWith(RedisSerializationContext.SerializationPair.fromSerializer(serializer))),
                with(factory -> inMemory))) {
            try (App app = setUp.start()) {
                List.of("ann", "bo").forEach(tenant -> as(tenant, () -> find(app, tenant)));

                assertThat(Stream.of("ann", "bo").map(tenant -> as(tenant, () -> find(app, "loaded"))))
                        .containsExactly("ann", "bo");
                assertThat(as("ann", () -> isWeirs(users(app)))).isTrue();
            }
        }
    }

    @Test
    void anHourIsInheritedWhereverItIsSet() {
        Duration hour = Duration.ofHours(1);
        RedisCacheManagerBuilderCustomizer customizer =
                builder -> builder.withCacheConfiguration("users", redis().entryTtl(hour));
        for (App.Builder setUp : List.of(
                with(redis().entryTtl(hour)),
                with(redis().entryTtl((key, value) -> key.equals(id) ? hour : Duration.ofSeconds(1))),
                application.bean("customizer", RedisCacheManagerBuilderCustomizer.class, customizer),
                application.properties("spring.cache.caffeine.spec=expireAfterWrite=1h,maximumSize=7"),
                withoutBoots.properties("spring.cache.caffeine.spec=expireAfterWrite=1h"))) {
            try (App app = setUp.start()) {
                find(app, "old");
                clock.advance(Duration.ofMinutes(59));
                assertThat(find(app, "new")).isEqualTo("old");
                clock.advance(Duration.ofMinutes(2));
                assertThat(find(app, "new")).isEqualTo("new");
                assertThat(isWeirs(users(app))).isTrue();
            }
            clock.advance(Duration.ofHours(2));
        }
    }

    @Test
    void soAreATimeToIdleASizeAndTheRuleForNulls() {
        try (App redis = with(redis().entryTtl(Duration.ofHours(1))
                                .enableTimeToIdle()
                                .disableCachingNullValues())
                        .start();
                App caffeine = application
                        .properties("spring.cache.caffeine.spec=expireAfterAccess=1h,maximumSize=7")
                        .start()) {
            assertThat(Stream.of(redis, caffeine)
                            .map(app ->
                                    app.get(CacheRegistry.class).find("users").policy()))
                    .extracting(CachePolicy::ttl, CachePolicy::maxIdle, CachePolicy::nullTtl, CachePolicy::localSize)
                    .containsExactly(
                            tuple(Durations.NEVER, Duration.ofHours(1), Duration.ZERO, 10_000L),
                            tuple(Durations.NEVER, Duration.ofHours(1), Duration.ofSeconds(30), 7L));
        }
    }

    @Test
    void aCacheThatWasInMemoryStillSharesWhatIsMeantToBeChangedOrCannotBeCopied() {
        try (App app = application.properties("spring.cache.type=simple").start()) {
            Runnable client = () -> {};
            users(app).put("client", client);
            users(app).get("attempts", AtomicInteger::new).incrementAndGet();

            assertThat(users(app).get("client", Runnable.class)).isSameAs(client);
            clock.advance(Duration.ofHours(1));
            // Inside a load, a cache gives nothing from memory that it has not confirmed.
            assertThat(users(app)
                            .get(
                                    "outer",
                                    () -> users(app)
                                            .get("attempts", AtomicInteger::new)
                                            .get()))
                    .isOne();
        }
    }

    @Test
    void aCacheInMemoryThatIsUsedOnlyByHandIsOneCacheForAllNodes() {
        App.Builder node =
                application.properties(TestRedis.single().properties()).properties("spring.cache.type=caffeine");
        try (App one = node.start();
                App other = node.start()) {
            one.get(CacheManager.class).getCache("codes").put(id, "first");

            assertThat(other.get(CacheManager.class).getCache("codes").get(id, String.class))
                    .isEqualTo("first");
        }
    }

    @Test
    void anOwnManagerKeepsItsRedisWhereWeirHasNone() {
        App.Builder node = with(factory -> RedisCacheManager.builder(
                                RedisCacheWriter.nonLockingRedisCacheWriter(Tenants.blocking(factory)))
                        .cacheDefaults(redis())
                        .build())
                .properties("weir.redis.enabled=false");

        assertThat(share(node, node)).isTrue();
    }

    static class Reports {
        @Cached(name = "reports", key = "#id")
        public String find(long id, String row) {
            return row;
        }
    }

    @Test
    void aCachedMethodNeedsAScopeBesideAManagerThatMayKeepTenantsApart() {
        var ownKeys = RedisSerializationContext.SerializationPair.fromSerializer(new StringRedisSerializer() {});
        for (App.Builder setUp : List.of(
                with(redis().serializeKeysWith(ownKeys)).with(Reports.class),
                Tenants.in(App.on(TestRedis.single())).with(Reports.class),
                with(redis().computePrefixWith(name -> Tenants.current() + name))
                        .with(Reports.class))) {
            assertThatThrownBy(setUp::start).hasMessageContainingAll("Reports.find", "Set weir.caches.reports.scope");
            setUp.properties("weir.defaults.cache.scope=none").start().close();
        }
        with(redis()).with(Reports.class).start().close();
    }

    static class NamesItsManager {
        @CacheEvict(cacheNames = "users", cacheManager = "own")
        public void evict(long id) {}
    }

    record TakesTheNativeCache(CacheManager manager) {
        long size() {
            return ((CaffeineCache) manager.getCache("users")).getNativeCache().estimatedSize();
        }
    }

    record Logout(StringRedisTemplate redis) {
        void of(long id) {
            redis.delete(String.format("%s::%s", "users", id));
        }
    }

    record CastsEachCache(CacheManager manager) {
        long size(String name) {
            return ((CaffeineCache) manager.getCache(name)).getNativeCache().estimatedSize();
        }
    }

    static class ClearsItself extends CaffeineCacheManager {
        public void clear(String name) {
            getCache(name).clear();
        }
    }

    static final class FinalManager extends CaffeineCacheManager {}

    record TakesTheFinalManager(FinalManager manager) {}

    static class Scrambling extends JdkSerializationRedisSerializer {
        @Override
        public byte[] serialize(Object value) {
            return Base64.getEncoder().encode(super.serialize(value));
        }

        @Override
        public Object deserialize(byte[] bytes) {
            return super.deserialize(Base64.getDecoder().decode(bytes));
        }
    }

    static class Wrapped {
        @Bean
        CaffeineCacheManager inner() {
            return new CaffeineCacheManager();
        }

        @Bean
        @Primary
        CacheManager outer(CaffeineCacheManager inner) {
            return new CompositeCacheManager(inner);
        }
    }

    record TakesTheInnerManager(CaffeineCacheManager manager) {}

    record TakesTheCache(Cache cache) {}

    static class Routing extends LettuceConnectionFactory {
        Routing() {
            super("127.0.0.1", TestRedis.single().server().port());
        }

        @Override
        public RedisConnection getConnection() {
            return Objects.requireNonNull(super.getConnection());
        }
    }

    private static CacheManager managerOf(Cache cache) {
        SimpleCacheManager manager = new SimpleCacheManager();
        manager.setCaches(List.of(cache));
        return manager;
    }

    private static RedisCacheWriter wrapped(RedisCacheWriter writer) {
        return (RedisCacheWriter)
                new ProxyFactory(RedisCacheWriter.class, new SingletonTargetSource(writer)).getProxy();
    }

    private static CacheManager oneForEachTenant(String prefix) {
        Map<String, CacheManager> managers = new ConcurrentHashMap<>();
        return new ConcurrentMapCacheManager() {
            @Override
            public Cache getCache(String name) {
                return managers.computeIfAbsent("of " + Tenants.current(), first -> new ConcurrentMapCacheManager())
                        .getCache(prefix + name);
            }
        };
    }

    @Test
    void aCacheThatWeirCannotMatchStaysWithItsManagerAndOneLineSaysWhy(CapturedOutput log) {
        RedisStandaloneConfiguration server = new RedisStandaloneConfiguration(
                "127.0.0.1", TestRedis.single().server().port());
        server.setDatabase(3);
        LettuceConnectionFactory elsewhere = new LettuceConnectionFactory(server);
        elsewhere.start();
        RedisCacheConfiguration encrypted = redis().prefixCacheNameWith(keyPrefix + "scrambled:")
                .serializeValuesWith(RedisSerializationContext.SerializationPair.fromSerializer(new Scrambling()));
        App.Builder inMemory = with(factory -> new CaffeineCacheManager());
        List<Map.Entry<String, App.Builder>> reasons = List.of(
                entry(
                        "whose keys and expiry Weir cannot know",
                        with(factory -> managerOf(new ConcurrentMapCache("users") {}))),
                entry(
                        "RedisCacheWriter may change its keys",
                        with(factory -> RedisCacheManager.builder(
                                        wrapped(RedisCacheWriter.nonLockingRedisCacheWriter(factory)))
                                .cacheDefaults(redis())
                                .build())),
                entry("may encrypt its values", with(encrypted)),
                entry(
                        "may be on another Redis",
                        with(factory -> RedisCacheManager.builder(elsewhere).build())),
                entry("may be on another Redis", with(redis()).with(Routing.class)),
                entry("may give each caller another cache", with(factory -> oneForEachTenant(""))),
                entry(
                        "may give each caller another cache",
                        with(factory -> new CompositeCacheManager(oneForEachTenant("renamed-")))),
                entry("names that manager", inMemory.with(NamesItsManager.class)),
                entry("uses its native cache", inMemory.with(TakesTheNativeCache.class)),
                entry("uses its native cache", inMemory.with(CastsEachCache.class)),
                entry("the manager's own code changes it", with(factory -> new ClearsItself())),
                entry(
                        "which Weir is not in front of",
                        application.with(FinalManager.class, TakesTheFinalManager.class)),
                entry("which Weir is not in front of", application.with(Wrapped.class, TakesTheInnerManager.class)),
                entry(
                        "code uses it as the bean",
                        application
                                .bean("users", Cache.class, new ConcurrentMapCache("users"))
                                .with(TakesTheCache.class)),
                entry("reaches its keys in Redis directly", application.with(Logout.class)));
        try {
            for (Map.Entry<String, App.Builder> reason : reasons) {
                int start = log.getAll().length();
                try (App app = reason.getValue().start()) {
                    find(app, "old");
                    TestRedis.until(() -> find(app, "old").equals(users(app).get(id, String.class)));
                    assertThat(isWeirs(users(app))).as(reason.getKey()).isFalse();
                    assertThat(log.getAll().substring(start)).containsOnlyOnce(reason.getKey());
                }
            }
        } finally {
            elsewhere.destroy();
        }
    }

    static class Invalidator {
        @Invalidates("users")
        public void save(long id) {}
    }

    record Unrelated(StringRedisTemplate redis) {
        void of(long id) {
            redis.opsForHash().delete("users", "of " + id);
        }
    }

    @Test
    void aRedisKeyThatOnlyHasTheCachesNameIsNoObstacle() {
        try (App app = with(redis()).with(Unrelated.class, Invalidator.class).start()) {
            assertThat(isWeirs(users(app))).isTrue();
        }
    }

    static class NamesAnother {
        @Cacheable(cacheNames = "users", key = "#id", cacheManager = "hourly")
        public String find(long id, String row) {
            return row;
        }
    }

    @Test
    void anEvictionStillReachesWhatASecondRedisCacheManagerHasStored() {
        App.Builder two = Stream.of("hourly", "cacheManager")
                .reduce(
                        application.with(NamesAnother.class),
                        (setUp, name) -> setUp.customize(context -> context.registerBean(
                                name,
                                RedisCacheManager.class,
                                () -> RedisCacheManager.builder(context.getBean(RedisConnectionFactory.class))
                                        .cacheDefaults(redis())
                                        .build(),
                                definition -> definition.setPrimary(name.equals("cacheManager")))),
                        (one, other) -> other);
        try (App app = two.start()) {
            app.get(NamesAnother.class).find(id, "old");

            users(app).evict(id);

            TestRedis.until(() -> app.get(NamesAnother.class).find(id, "new").equals("new"));
        }
    }

    record Early(Cache cache) {
        @Autowired
        Early(CacheManager manager) {
            this(manager.getCache("users"));
        }
    }

    record NeedsEarly(Early early) implements CachingConfigurer {}

    @Test
    void aBeanThatAConfigurerNeedsMayOpenACacheAsItIsMade() {
        try (App app = application.with(Early.class, NeedsEarly.class).start()) {
            app.get(Early.class).cache().put(id, "put");

            assertThat(find(app, "loaded")).isEqualTo("put");
        }
    }

    @Test
    void aRedisUserWithNoRightToSharedCachesStopsStartUp() {
        try (TestRedis redis = TestRedis.start("user default on nopass ~t* resetchannels &t* +@all")) {
            assertThatThrownBy(with(redis()).properties(redis.properties())::start)
                    .hasMessageContaining("Give its user ~weir::* and &weir::*");
        }
    }

    @Test
    void weirsAnnotationsOnSuchACacheStopStartUp() {
        assertThatThrownBy(application.with(Logout.class, Invalidator.class)::start)
                .hasMessageContainingAll("Invalidator.save", "would reach only one kind");
    }

    static class Departments {
        @Cacheable("dept#30d")
        public String find(long id) {
            return "";
        }
    }

    @Test
    void aTtlInANameThatNobodyReadsStopsStartUp() {
        assertThatThrownBy(application.with(Departments.class)::start)
                .hasMessageContaining("Set weir.caches[dept#30d].ttl");
    }

    @Test
    void noNumberOfNamesMakesACallThrowOrTwoNamesShare() {
        try (App app = withoutBoots.start()) {
            CacheManager manager = app.get(CacheManager.class);
            IntStream.range(0, 1_200)
                    .forEach(tenant -> manager.getCache("users:" + tenant).get(1, () -> tenant));
            manager.getCache("users:1199").clear();

            assertThat(IntStream.range(0, 1_200)
                            .filter(tenant ->
                                    manager.getCache("users:" + tenant).get(1, () -> -1) != tenant))
                    .containsExactly(1_199);
            assertThat(app.get(Caches.class).get("later", String.class).get(1, () -> "served"))
                    .isEqualTo("served");
        }
    }

    @Test
    void aSharedEntryDoesNotComeBackWithAnOldSnapshot(@TempDir Path directory) {
        try (TestRedis redis = TestRedis.start("dir " + directory, "dbfilename old.rdb")) {
            App.Builder node = with(redis()).properties(redis.properties());
            try (App first = node.start()) {
                find(first, "old");
                users(first).put("kept", "put");
                redis.commands().save();
                users(first).evict(id);
            }
            redis.server().restart();

            try (App second = node.start()) {
                assertThat(List.of(find(second, "new"), users(second).get("kept", String.class)))
                        .containsExactly("new", "put");
            }
        }
    }
}
