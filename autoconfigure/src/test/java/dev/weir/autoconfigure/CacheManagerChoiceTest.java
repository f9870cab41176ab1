package dev.weir.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.github.benmanes.caffeine.cache.CacheLoader;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.CaffeineSpec;
import dev.weir.autoconfigure.internal.boot.cache.CacheManagerChoice;
import dev.weir.cache.Cached;
import dev.weir.cache.Invalidates;
import dev.weir.cache.WeirCacheManager;
import dev.weir.testing.App;
import dev.weir.testing.TestRedis;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.boot.cache.actuate.endpoint.CachesEndpoint;
import org.springframework.boot.cache.autoconfigure.CacheAutoConfiguration;
import org.springframework.boot.cache.autoconfigure.CacheManagerCustomizer;
import org.springframework.boot.cache.autoconfigure.CachesEndpointAutoConfiguration;
import org.springframework.boot.cache.autoconfigure.metrics.CacheMetricsAutoConfiguration;
import org.springframework.boot.micrometer.metrics.autoconfigure.MetricsAutoConfiguration;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.boot.test.util.TestPropertyValues;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.CachingConfigurer;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.cache.caffeine.CaffeineCache;
import org.springframework.cache.caffeine.CaffeineCacheManager;
import org.springframework.cache.concurrent.ConcurrentMapCacheManager;
import org.springframework.cache.interceptor.CacheResolver;
import org.springframework.cache.interceptor.SimpleCacheResolver;
import org.springframework.cache.support.CompositeCacheManager;
import org.springframework.cache.support.NoOpCacheManager;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Primary;
import org.springframework.data.redis.cache.RedisCacheManager;
import org.springframework.data.redis.core.StringRedisTemplate;

/** Which manager serves Spring's cache annotations, beside Boot's own cache configuration. */
@Tag("redis")
@ExtendWith(OutputCaptureExtension.class)
class CacheManagerChoiceTest {
    private static final String ON = "weir.spring-cache.enabled=true";
    private static final String TWO_CACHES = "These are two caches";

    record User(String name) {}

    @EnableCaching(proxyTargetClass = true)
    static class Users {
        @Cacheable("users")
        public User find(int id) {
            return new User(UUID.randomUUID().toString());
        }
    }

    static class Moved {
        @Cached("users")
        public String find(int id) {
            return "";
        }

        @Cached("logins")
        public String login(int id) {
            return UUID.randomUUID().toString();
        }
    }

    static class Evictor {
        private final CacheManager manager;

        Evictor(CacheManager manager) {
            this.manager = manager;
        }

        void evict(int id) {
            manager.getCache("logins").evict(id);
        }
    }

    static class Keyless {
        @Cacheable("springs")
        public String one() {
            return "";
        }
    }

    static class OwnManager {
        @Bean
        CacheManager cacheManager() {
            return new ConcurrentMapCacheManager();
        }
    }

    static class PrimaryManager {
        @Bean
        @Primary
        CacheManager own() {
            return new ConcurrentMapCacheManager();
        }
    }

    @Configuration
    static class Configurer implements CachingConfigurer {
        @Bean
        @Override
        public CacheManager cacheManager() {
            return new ConcurrentMapCacheManager();
        }
    }

    static class NoBean implements CachingConfigurer {
        @Override
        public CacheManager cacheManager() {
            return new ConcurrentMapCacheManager();
        }
    }

    @SuppressWarnings({"deprecation", "removal"})
    static class OverridesNothing extends org.springframework.cache.annotation.CachingConfigurerSupport {}

    static final class FinalManager extends ConcurrentMapCacheManager {}

    static class BuiltOnWeir {
        @Bean
        CacheManager cacheManager(WeirCacheManager weir) {
            return new CompositeCacheManager(new ConcurrentMapCacheManager("legacy"), weir);
        }
    }

    static class ByConstructor extends CompositeCacheManager {
        ByConstructor(WeirCacheManager weir) {
            super(weir);
        }
    }

    static class OwnResolver {
        @Bean
        CacheResolver tenantResolver(WeirCacheManager weir) {
            return new SimpleCacheResolver(weir);
        }
    }

    record ConfiguredOnWeir(WeirCacheManager cacheManager) implements CachingConfigurer {}

    private final App.Builder application =
            App.on(TestRedis.single()).with(Users.class).autoConfigure(CacheAutoConfiguration.class);

    private static void assertServedBy(App.Builder application, Class<?> manager, boolean inRedis) {
        try (App app = application.start()) {
            assertThat(app.get(CacheManager.class)).isInstanceOf(manager);
            User user = app.get(Users.class).find(1);
            assertThat(app.get(Users.class).find(1)).isEqualTo(user);
            assertThat(app.get(CacheManager.class).getCache("users").get(1, User.class))
                    .isEqualTo(user);
            assertThat(TestRedis.single().keys(app.prefix() + ":c:@users:1")).hasSize(inRedis ? 1 : 0);
        }
    }

    @Test
    void caffeineStaysWhereAPropertyOrABeanShowsTheIntent() {
        assertServedBy(
                application.properties("spring.cache.caffeine.spec=maximumSize=5"), CaffeineCacheManager.class, false);
        assertServedBy(
                application.bean("spec", CaffeineSpec.class, CaffeineSpec.parse("maximumSize=5")),
                CaffeineCacheManager.class,
                false);
        assertServedBy(
                application
                        .bean("caffeine", Caffeine.class, Caffeine.newBuilder())
                        .properties("weir.enabled=false"),
                CaffeineCacheManager.class,
                false);
    }

    static class CaffeineTuning {
        @Bean
        CacheLoader<Object, Object> loader() {
            return key -> "loaded";
        }

        @Bean
        CacheManagerCustomizer<CaffeineCacheManager> noNulls() {
            return manager -> manager.setAllowNullValues(false);
        }
    }

    @Test
    void caffeineGetsAllThatBootWouldHaveGivenIt() {
        try (App app = application
                .with(CaffeineTuning.class)
                .properties("spring.cache.caffeine.spec=maximumSize=5", "spring.cache.cache-names=users,logins")
                .start()) {
            CaffeineCacheManager manager = app.get(CaffeineCacheManager.class);
            CaffeineCache users = (CaffeineCache) manager.getCache("users");

            assertThat(manager.getCacheNames()).containsExactlyInAnyOrder("users", "logins");
            assertThat(manager.isAllowNullValues()).isFalse();
            assertThat(users.get(1, String.class)).isEqualTo("loaded");
            assertThat(users.getNativeCache().policy().eviction().orElseThrow().getMaximum())
                    .isEqualTo(5);
        }
    }

    record UsesRedis(StringRedisTemplate template) {}

    @Test
    void redisStaysWhereTheApplicationHasChosenItOrUsesItItself() {
        for (App.Builder setUp : List.of(
                application.properties("spring.cache.type=redis"),
                application.properties("spring.cache.redis.time-to-live=1m"),
                application.with(UsesRedis.class))) {
            try (App app = setUp.start()) {
                assertThat(app.get(CacheManager.class)).isInstanceOf(RedisCacheManager.class);
            }
        }
    }

    @Test
    void startUpStopsWhereWeirsJarsMayHaveChangedBootsChoice() {
        App.Builder both = application.with(UsesRedis.class).properties("spring.cache.caffeine.spec=maximumSize=5");

        for (App.Builder setUp : List.of(application, both)) {
            assertThatThrownBy(setUp::start)
                    .hasMessageContainingAll("spring.cache.type: is not set", "weir.spring-cache.enabled=true");
        }
    }

    @Test
    void onePropertyHasWeirServeWhateverManagerTheApplicationHas(CapturedOutput log) {
        App.Builder on = application.properties(ON);
        for (App.Builder setUp : List.of(
                on,
                on.properties("spring.cache.type=caffeine"),
                on.with(OwnManager.class),
                on.with(PrimaryManager.class, OwnManager.class),
                on.with(Configurer.class),
                on.with(NoBean.class),
                on.with(OverridesNothing.class),
                on.with(FinalManager.class))) {
            assertServedBy(setUp, WeirCacheManager.class, true);
        }
        on.with(Moved.class, Evictor.class).start().close();
        assertThat(log.getAll()).doesNotContain(TWO_CACHES);
    }

    @Test
    void cachingThatIsTurnedOffStaysOff(CapturedOutput log) {
        try (App app = application.properties(ON, "spring.cache.type=none").start()) {
            assertThat(app.get(CacheManager.class)).isExactlyInstanceOf(NoOpCacheManager.class);
        }
        assertThat(log.getAll()).contains("but spring.cache.type=none turns");
    }

    @Test
    void withWeirOffTheApplicationsOwnManagerServes() {
        assertServedBy(
                application.with(OwnManager.class).properties(ON, "weir.enabled=false"),
                ConcurrentMapCacheManager.class,
                false);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aManagerCanBeBuiltOnWeirs(boolean property) {
        assertServedBy(
                application.with(BuiltOnWeir.class).properties("weir.spring-cache.enabled=" + property),
                CompositeCacheManager.class,
                true);
        assertServedBy(
                application.with(ByConstructor.class).properties("weir.spring-cache.enabled=" + property),
                ByConstructor.class,
                true);
    }

    @Test
    void aResolverOnWeirsManagerChangesNoOtherChoice(CapturedOutput log) {

        assertServedBy(
                application.with(OwnResolver.class).properties("spring.cache.caffeine.spec=maximumSize=5"),
                CaffeineCacheManager.class,
                false);
        assertServedBy(application.with(OwnResolver.class).properties(ON), WeirCacheManager.class, true);
        assertServedBy(application.with(ConfiguredOnWeir.class), WeirCacheManager.class, true);
        assertThat(log.getAll()).doesNotContain("spring.cache.type=none");
    }

    static class Invalidator {
        @Invalidates("users")
        public void save(int id) {}
    }

    @Test
    void withWeirOffBootsManagerStoresNothingAndNorDoesACacheThatWeirWouldInvalidate() {
        App.Builder off = application.properties(ON, "weir.enabled=false");
        for (App.Builder setUp : List.of(off, off.with(OwnManager.class, Invalidator.class))) {
            try (App app = setUp.start()) {
                assertThat(app.get(Users.class).find(1))
                        .isNotEqualTo(app.get(Users.class).find(1));
            }
        }
    }

    /** Ahead-of-time processing settles the conditions at build time, and runs the post-processors again at start-up. */
    @Test
    void anApplicationThatWasProcessedAheadOfTimeCanStillTurnWeirOff(CapturedOutput log) {
        App.Builder built = application.properties(ON).with(Moved.class);
        try (App app = built.customize(context -> context.registerBean(
                        BeanFactoryPostProcessor.class,
                        () -> beans ->
                                TestPropertyValues.of("weir.enabled=false").applyTo(context)))
                .start()) {
            app.get(CacheManagerChoice.class)
                    .postProcessBeanFactory(app.context().getBeanFactory());

            assertThat(app.get(Users.class).find(1))
                    .isNotEqualTo(app.get(Users.class).find(1));
            assertThat(app.get(Moved.class).login(1))
                    .isNotEqualTo(app.get(Moved.class).login(1));
            assertThat(app.get(CacheManagerChoice.class).reachesWeir()).isTrue();
        }
        assertThat(log.getAll()).doesNotContain(TWO_CACHES);
    }

    @Test
    void annotationsWithoutEnableCachingGetAWarning(CapturedOutput log) {
        App.on(TestRedis.single()).with(Keyless.class).properties(ON).start().close();

        assertThat(log.getAll()).contains("do nothing without @EnableCaching");
    }

    @Test
    void bootsMetersAndEndpointSeeTheCaches() {
        try (App app = application
                .properties(ON, "management.endpoints.web.exposure.include=caches")
                .bean("meters", MeterRegistry.class, new SimpleMeterRegistry())
                .autoConfigure(
                        MetricsAutoConfiguration.class,
                        CacheMetricsAutoConfiguration.class,
                        CachesEndpointAutoConfiguration.class)
                .start()) {
            CachesEndpoint endpoint = app.get(CachesEndpoint.class);
            assertThat(endpoint.caches().getCacheManagers().get("cacheManager").getCaches())
                    .containsOnlyKeys("users");
            User first = app.get(Users.class).find(1);
            app.get(Users.class).find(1);
            app.get(CacheManager.class).getCache("later").put(1, "one");

            MeterRegistry meters = app.get(MeterRegistry.class);
            assertThat(meters.get("cache.gets")
                            .tags("cache", "users", "name", "users", "cache.manager", "cacheManager")
                            .functionCounters())
                    .extracting(FunctionCounter::count)
                    .containsExactly(1.0, 1.0);
            assertThat(meters.get("cache.puts")
                            .tag("cache", "later")
                            .functionCounter()
                            .count())
                    .isOne();
            assertThat(endpoint.clearCache("users", null)).isTrue();
            assertThat(app.get(Users.class).find(1)).isNotEqualTo(first);
        }
    }
}
