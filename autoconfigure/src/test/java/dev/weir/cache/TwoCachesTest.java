package dev.weir.cache;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.weir.testing.App;
import dev.weir.testing.TestRedis;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.springframework.boot.cache.autoconfigure.CacheAutoConfiguration;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.CacheEvict;
import org.springframework.cache.annotation.Cacheable;

/** A name that is one cache to Weir's annotations and another to Spring stops start-up. */
@Tag("redis")
class TwoCachesTest {
    private static final String TWO_CACHES = "These are two caches";

    static class Weirs {
        @Cached("users")
        public String find(int id) {
            return "";
        }
    }

    static class Reads {
        @Cacheable("users")
        public String find(int id) {
            return "";
        }
    }

    static class Evicts {
        @CacheEvict("users")
        public void save(int id) {}
    }

    record EvictsByHand(CacheManager manager) {
        void save(int id) {
            manager.getCache("users").evict(id);
        }
    }

    private final App.Builder notEnabled = App.on(TestRedis.single()).with(Weirs.class);
    private final App.Builder application = notEnabled
            .with(SpringProducts.Enabled.class)
            .autoConfigure(CacheAutoConfiguration.class)
            .properties("spring.cache.type=caffeine");

    @Test
    void inAnAnnotationInCodeOrInAManager() {
        assertThatThrownBy(application.with(Reads.class, EvictsByHand.class)::start)
                .hasMessageContainingAll(
                        "Reads.find", "EvictsByHand.save", TWO_CACHES, "Set weir.spring-cache.enabled=true");
        assertThatThrownBy(application.properties("spring.cache.cache-names=users")::start)
                .hasMessageContainingAll("The CacheManager bean 'cacheManager'", TWO_CACHES);
    }

    @Test
    void whereSpringStoresNothingOnlyAnEvictionCounts() {
        App.Builder none = application.properties("spring.cache.type=none");
        none.with(Reads.class).start().close();

        assertThatThrownBy(none.with(Evicts.class)::start)
                .hasMessageContainingAll("Evicts.save", "stores nothing", "weir.defaults.cache.enabled=false");
        assertThatThrownBy(notEnabled.with(Evicts.class).properties("weir.spring-cache.enabled=true")::start)
                .hasMessageContainingAll("Evicts.save", "without @EnableCaching");
    }

    @Test
    void aCacheThatIsSwitchedOffIsNoSecondOne() {
        String off = "weir.defaults.cache.enabled=false";
        notEnabled.with(Evicts.class).properties(off).start().close();
        application
                .with(Evicts.class)
                .properties(off, "spring.cache.type=none")
                .start()
                .close();
        application
                .with(Reads.class, EvictsByHand.class)
                .properties(off)
                .start()
                .close();
    }

    @Test
    void withThePropertyCodeReachesWeirsCache() {
        try (App app = application
                .with(EvictsByHand.class)
                .properties("weir.spring-cache.enabled=true")
                .start()) {
            Cache<String> users = app.get(Caches.class).get("users", String.class);
            users.put(1, "old");

            app.get(EvictsByHand.class).save(1);

            assertThat(users.getIfPresent(1)).isEmpty();
        }
    }
}
