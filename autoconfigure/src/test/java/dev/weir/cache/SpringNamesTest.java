package dev.weir.cache;

import static dev.weir.testing.TestRedis.until;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.cache.internal.core.CacheRegistry;
import dev.weir.cache.internal.core.NamedCache;
import dev.weir.cache.internal.model.CacheSettings;
import dev.weir.testing.App;
import dev.weir.testing.TestRedis;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.cache.Cache;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.CacheEvict;
import org.springframework.cache.annotation.CachePut;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.cache.interceptor.KeyGenerator;
import org.springframework.cache.interceptor.SimpleKey;
import org.springframework.context.annotation.Bean;
import org.springframework.core.env.SystemEnvironmentPropertySource;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** One name is one cache for Weir's annotations and Spring's, and any text or object that Spring takes is taken. */
@Tag("redis")
@ExtendWith(OutputCaptureExtension.class)
class SpringNamesTest {
    private static final ThreadLocal<String> TENANT = new ThreadLocal<>();

    record Login(String name) {}

    @EnableCaching(proxyTargetClass = true)
    static class Users {
        @Cached(name = "usersByLogin", key = "#login")
        public String byWeir(String login, String row) {
            return row;
        }

        @Cacheable(cacheNames = "usersByLogin", key = "#login")
        public String bySpring(String login, String row) {
            return row;
        }

        @Cached(name = "pairs", key = "{#a, #b}")
        public String pairByWeir(int a, int b, String row) {
            return row;
        }

        @Cached(name = "pairs", key = "0")
        public int otherType() {
            return 0;
        }

        @CacheEvict("pairs")
        public void evictPair(int a, int b) {}

        @CachePut(cacheNames = "pairs", key = "{#a, #b}")
        public String putPair(int a, int b, String row) {
            return row;
        }

        @Cacheable(
                cacheNames = {"dept#30d"},
                key = "#id")
        public String department(int id, String row) {
            return row;
        }

        @Cacheable(cacheNames = "roles", keyGenerator = "firstArgument")
        public String role(Object key, String row) {
            return row;
        }

        @Invalidates(name = "dept#30d", key = "#id")
        @Invalidates(name = "Roles", all = true)
        public void change(int id) {}

        @Cacheable(cacheNames = "tenants", keyGenerator = "byTenant")
        public Mono<String> ofTenant(String row) {
            return Mono.just(row);
        }

        @Cacheable(cacheNames = "versioned", keyGenerator = "byVersion")
        public String versioned(String row) {
            return row;
        }

        @Bean
        KeyGenerator byTenant() {
            return (target, method, arguments) -> String.valueOf(TENANT.get());
        }

        @Bean
        KeyGenerator byVersion(CacheManager manager) {
            return (target, method, arguments) ->
                    manager.getCache("versions").get("current").get();
        }

        @Bean
        KeyGenerator firstArgument() {
            return (target, method, arguments) -> arguments[0];
        }
    }

    private static Nodes nodes;
    private final Users a = nodes.get(0, Users.class);
    private final Users b = nodes.get(1, Users.class);
    private final CacheManager manager = nodes.get(0, CacheManager.class);

    @BeforeAll
    static void start() {
        nodes = new Nodes(
                App.on(TestRedis.single())
                        .with(Users.class)
                        .properties(
                                "weir.spring-cache.enabled= TRUE",
                                "spring.cache.redis.time-to-live=7200000",
                                "spring.cache.redis.cache-null-values=false",
                                "spring.cache.redis.key-prefix=" + UUID.randomUUID(),
                                "spring.cache.cache-names=listed",
                                "weir.defaults.cache.ttl=3m",
                                "weir.caches[dept#30d].ttl=30d",
                                "weir.caches[\u7528\u6237].ttl=5m",
                                "weir.caches[\u90e8\u95e8].ttl=6m"),
                2);
    }

    @AfterAll
    static void stop() {
        nodes.close();
    }

    @Test
    void anEvictionThroughTheManagerRemovesWhatCachedStored() {
        a.byWeir("ann", "old password");
        assertThat(b.bySpring("ann", "unused")).isEqualTo("old password");
        manager.getCache("usersByLogin").evictIfPresent("ann");

        assertThat(a.byWeir("ann", "new password")).isEqualTo("new password");
        until(() -> b.bySpring("ann", "new password").equals("new password"));
    }

    @Test
    void springsEvictionsAndPutsReachCachedMethodsOfAnyType() {
        a.pairByWeir(1, 2, "old");
        a.pairByWeir(3, 4, "old");
        a.evictPair(1, 2);
        a.putPair(3, 4, "new");

        assertThat(List.of(a.pairByWeir(1, 2, "new"), a.pairByWeir(3, 4, "new")))
                .containsOnly("new");
    }

    @Test
    void invalidatesRemovesWhatCacheableStored() {
        a.department(1, "old");
        a.role(new Login("ann"), "old");
        assertThat(List.of(b.department(1, "new"), b.role(new Login("ann"), "new")))
                .containsOnly("old");
        b.change(1);

        assertThat(List.of(b.department(1, "new"), b.role(new Login("ann"), "new")))
                .containsOnly("new");
    }

    @Test
    void aListIsAnotherKeyThanTheArgumentsThatItHolds() {
        Cache lists = manager.getCache("lists");
        List<Object> keys = List.of(SimpleKey.EMPTY, List.of(), new SimpleKey(1, 2), List.of(1, 2));

        assertThat(keys)
                .allSatisfy(key -> assertThat(lists.get(key, key::toString)).isEqualTo(key.toString()));
        assertThat(keys)
                .allSatisfy(key -> assertThat(nodes.get(1, CacheManager.class)
                                .getCache("lists")
                                .get(key, String.class))
                        .isEqualTo(key.toString()));
    }

    @Test
    void aMonosKeyIsComputedOnTheCallingThread() {
        for (String tenant : List.of("ann", "bo")) {
            TENANT.set(tenant);
            assertThat(a.ofTenant(tenant)
                            .subscribeOn(Schedulers.boundedElastic())
                            .block())
                    .isEqualTo(tenant);
        }
        assertThat(b.ofTenant("unused").block()).isEqualTo("bo");
    }

    @Test
    void aKeyGeneratorMayUseAnotherCache() {
        manager.getCache("versions").put("current", 1L);
        assertThat(List.of(a.versioned("first"), a.versioned("unused"))).containsOnly("first");
        manager.getCache("versions").put("current", 2L);

        assertThat(a.versioned("second")).isEqualTo("second");
    }

    @Test
    void aVariableWithoutTheSymbolsSetsTheSameCache() {
        var variables = new SystemEnvironmentPropertySource(
                "test-systemEnvironment", Map.of("WEIR_CACHES_DEPT30D_STORE", "local"));
        try (App app = App.on(TestRedis.single())
                .properties("weir.caches[dept#30d].ttl=30d")
                .customize(
                        context -> context.getEnvironment().getPropertySources().addFirst(variables))
                .start()) {
            assertThat(app.get(CacheRegistry.class).caches())
                    .singleElement()
                    .extracting(
                            NamedCache::name,
                            cache -> cache.policy().store(),
                            cache -> cache.policy().ttl())
                    .containsExactly("dept#30d", CacheSettings.Store.LOCAL, Duration.ofDays(30));
        }
    }

    @Test
    void twoNamesNeverShareEntries() {
        List<String> names = List.of(
                "user-list",
                "userList",
                "userlist",
                "user:list",
                "user",
                "",
                " ",
                "{a}*\n",
                "\u7528\u6237",
                "\u90e8\u95e8",
                "x".repeat(500),
                "x".repeat(501));
        names.forEach(name -> manager.getCache(name).put("list:1", name));
        manager.getCache("user:list").put(1, "another");
        manager.getCache("User-List").clear();

        assertThat(names)
                .allSatisfy(name -> assertThat(
                                nodes.get(1, CacheManager.class).getCache(name).get("list:1", String.class))
                        .isEqualTo(name));
        assertThat(manager.getCacheNames()).containsAll(names).contains("listed", "dept#30d");
    }

    @Test
    void aNamesSettingsBeatSpringsWhichBeatWeirsDefaults() {
        CacheRegistry registry = nodes.get(0, CacheRegistry.class);

        assertThat(Stream.of("dept#30d", "\u7528\u6237", "\u90e8\u95e8", "roles", "usersByLogin")
                        .map(name -> registry.find(name).policy().ttl().toMinutes()))
                .containsExactly(43_200L, 5L, 6L, 120L, 3L);
        assertThat(registry.find("roles").policy().nullTtl()).isZero();
    }

    @Test
    void anUnusableKeyLeavesTheCallUncachedWithOneWarning(CapturedOutput log) {
        Object key = new Object();

        assertThat(List.of(a.role(key, "first"), a.role(key, "second"))).containsExactly("first", "second");
        assertThat(log.getAll()).containsOnlyOnce("java.lang.Object cannot be a key");
    }
}
