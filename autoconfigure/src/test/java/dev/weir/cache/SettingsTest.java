package dev.weir.cache;

import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.weir.cache.internal.core.CacheRegistry;
import dev.weir.cache.internal.model.CachePolicy;
import dev.weir.cache.internal.model.CacheSettings;
import dev.weir.cache.internal.model.Tables;
import dev.weir.internal.config.MisconfigurationException;
import dev.weir.testing.App;
import dev.weir.testing.TestRedis;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.test.system.OutputCaptureExtension;
import reactor.core.publisher.Flux;

@Tag("redis")
@ExtendWith(OutputCaptureExtension.class)
class SettingsTest {

    static class Sound {
        @Cached(name = "all-three", ttl = "2m", localTtl = "${local:20s}")
        public String first(int id) {
            return "";
        }

        @Cached(name = "allThree", key = "#id", ttl = "3m", staleIfError = "1h")
        public String second(int id) {
            return "";
        }

        @Cached(ttl = "5s")
        public String byDefaultName(int id) {
            return "";
        }

        @Invalidates("all-three")
        public void change(int id) {}
    }

    @SuppressWarnings("unused")
    static class Mistaken {
        @Cached(ttl = "60", localTtl = "soon")
        public String durations() {
            return "";
        }

        @Cached(ttl = "0")
        public String never() {
            return "";
        }

        @Cached(ttl = "1m", refreshAfter = "2m")
        public String late() {
            return "";
        }

        @Cached(key = "#idd", tags = "#result", condition = "#id")
        public String expressions(int id) {
            return "";
        }

        @Cached
        public String unusableKey(StringBuilder filter) {
            return "";
        }

        @Cached
        public Future<String> unseen() {
            return null;
        }

        @Cached(store = "disk", refresh = "later")
        public String choices() {
            return "";
        }

        @Cached(refresh = "background")
        public String neverRefreshed() {
            return "";
        }

        @Cached(ttlFrom = "#seconds")
        public String lifeOfAParameter(int seconds) {
            return "";
        }

        @Cached(ttlFrom = "#result")
        public String lifeOfText() {
            return "";
        }

        @Cached(key = "#root.target")
        public String unknownRoot() {
            return "";
        }

        @Cached
        public void nothing() {}

        @Cached
        public Flux<String> flux() {
            return Flux.empty();
        }

        @Cached
        private String hidden() {
            return "";
        }

        @Cached
        public String overloaded(int id) {
            return "";
        }

        @Cached
        public String overloaded(String id) {
            return "";
        }

        @Cached(name = "shared", ttl = "1m", store = "local")
        public String one() {
            return "";
        }

        @Cached(name = "SHARED", ttl = "2m", store = "redis")
        public String two() {
            return "";
        }

        @Cached(name = "a{b}")
        public String badName() {
            return "";
        }

        @Cached(each = "#id")
        public Map<Long, String> eachOfOne(long id) {
            return Map.of();
        }

        @Cached(each = "#ids")
        public List<String> eachWithoutMap(List<Long> ids) {
            return List.of();
        }

        @Cached(each = "#ids", key = "#ids")
        public Map<Long, String> eachWithKey(List<Long> ids) {
            return Map.of();
        }

        @Invalidates("sharde")
        public void misspelt(int id) {}

        @Invalidates(key = "#id")
        public void nameless(int id) {}

        @Invalidates(name = "shared", key = "#id", all = true)
        public void both(int id) {}

        @Invalidates(name = "shared", each = "#id")
        public void notSeveral(int id) {}
    }

    @Test
    void propertiesBeatAnnotationsWhichBeatDefaults() {
        try (App app = App.on(TestRedis.single())
                .with(Sound.class)
                .properties("weir.caches.ALL_THREE.ttl=7m", "weir.defaults.cache.local-ttl=9s")
                .properties("weir.defaults.cache.stale-if-error=1s", "weir.defaults.cache.local-size=5")
                .start()) {
            CacheRegistry registry = app.get(CacheRegistry.class);
            List<String> seen = new ArrayList<>();
            registry.onCache(cache -> seen.add(cache.name()));
            app.get(Caches.class).get("later", String.class);

            assertThat(registry.find("all-three").policy())
                    .isEqualTo(new CachePolicy(
                            ofMinutes(7),
                            true,
                            Duration.ZERO,
                            Duration.ZERO,
                            ofSeconds(20),
                            ofSeconds(30),
                            Duration.ZERO,
                            ofMinutes(60),
                            5,
                            32 << 20,
                            true,
                            1 << 20,
                            0.1,
                            ofSeconds(10),
                            null,
                            true,
                            CacheSettings.Store.REDIS,
                            false,
                            CacheSettings.Refresh.CALLER,
                            null,
                            true,
                            Tables.NONE,
                            0));
            assertThat(registry.find("sound-by-default-name").policy())
                    .extracting(CachePolicy::ttl, CachePolicy::localTtl, CachePolicy::nullTtl)
                    .containsExactly(ofSeconds(5), ofSeconds(9), ofSeconds(5));
            assertThat(registry.find("all-three").definition().cachedMethods()).hasSize(2);
            assertThat(registry.find("all-three").definition().invalidatingMethods())
                    .singleElement()
                    .asString()
                    .endsWith("Sound.change(int)");
            assertThat(seen).hasSize(3).endsWith("later");

            assertThatIllegalArgumentException()
                    .isThrownBy(() -> app.get(Caches.class).get("a*", String.class))
                    .withMessageContaining("not a valid name");
        }
    }

    @Test
    void everyMistakeStopsStartUpInOneMessageThatNamesThePlaceAndTheFix() {
        App.Builder application = App.on(TestRedis.single())
                .with(Mistaken.class)
                .properties("weir.caches.x.store=disk", "weir.caches.x.ttl-from=#result.", "weir.trusted-packages=*")
                .properties("weir.caches.x.jitter=10", "weir.caches.x.local-size=-1", "weir.caches.x.local-memory=lots")
                .properties(
                        "weir.caches.x.max-value-size=1GB",
                        "weir.caches.x.scope=#tenant",
                        "weir.caches.x.refresh-after=1h");

        assertThatExceptionOfType(MisconfigurationException.class)
                .isThrownBy(application::start)
                .satisfies(failure -> assertThat(List.of(
                                "durations\\(\\): ttl: '60' has no unit",
                                "durations\\(\\): localTtl: 'soon' is not a duration",
                                "never\\(\\): ttl: must be 1ms or more",
                                "late\\(\\): refreshAfter 2m is never reached",
                                "expressions\\(int\\): key .*#idd, which is not a parameter",
                                "expressions\\(int\\): tags .*#result, which is not known",
                                "expressions\\(int\\): condition .*true or false",
                                "unusableKey\\(StringBuilder\\): .*KeyConverter",
                                "unseen\\(\\): .*Return a CompletableFuture",
                                "choices\\(\\): store: 'disk' is not one of \\[redis, local]",
                                "choices\\(\\): refresh: 'later' is not one of \\[caller, background]",
                                "neverRefreshed\\(\\): .*Set refreshAfter",
                                "lifeOfAParameter\\(int\\): ttlFrom .*no parameter",
                                "lifeOfText\\(\\): ttlFrom .*must give a Duration",
                                "unknownRoot\\(\\): .*only #root.methodName",
                                "has store (local|redis) here and (local|redis) on",
                                "weir.caches.x.store: 'disk' is not one of",
                                "weir.caches.x.ttl-from: .*not valid SpEL",
                                "weir.trusted-packages: '\\*' is not a package",
                                "nothing\\(\\): .*returns a value",
                                "flux\\(\\): .*collectList",
                                "hidden\\(\\): .*private",
                                "overloaded.*overloaded.*Give each @Cached a name",
                                "has ttl [12]m here and [12]m on",
                                "badName\\(\\): .*not a valid name",
                                "eachOfOne\\(long\\): .*collection or array parameter",
                                "eachWithoutMap\\(List\\): .*must return a Map",
                                "eachWithKey\\(List\\): .*Remove key",
                                "misspelt\\(int\\): .*'sharde', which nothing fills",
                                "nameless\\(int\\): .*needs the name",
                                "both\\(int\\): .*Keep one",
                                "notSeveral\\(int\\): .*For one key, use key",
                                "weir.caches.x.jitter: .*0.1",
                                "weir.caches.x.local-size: must be 0 or more",
                                "weir.caches.x.local-memory: 'lots' is not a size",
                                "weir.caches.x.max-value-size: .*256MB",
                                "weir.caches.x.scope: .*@bean",
                                "weir.caches.x.refresh-after: .*less than ttl"))
                        .allSatisfy(expected -> assertThat(failure.getMessage()).containsPattern(expected)));
    }

    @Test
    void withWeirOffTheAnnotationsAreInertAndInjectedCachesAlwaysLoad() {
        Database database = new Database();
        try (App app = App.builder()
                .with(Products.class)
                .bean("database", Database.class, database)
                .properties("weir.enabled=false")
                .start()) {
            Cache<String> cache = app.get(Caches.class).get("products", String.class);
            app.get(Products.class).find(1);
            app.get(Products.class).find(1);
            cache.put(1, "put");

            assertThat(database.loads()).isEqualTo(2);
            assertThat(cache.getIfPresent(1)).isEmpty();
            assertThat(cache.get(1, () -> "loaded")).isEqualTo("loaded");
        }
    }
}
