package dev.weir.cache;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.testing.App;
import dev.weir.testing.TestRedis;
import java.math.BigDecimal;
import java.time.DayOfWeek;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.beans.BeanUtils;
import org.springframework.cache.Cache;
import org.springframework.cache.CacheManager;
import org.springframework.cache.interceptor.SimpleKey;
import org.springframework.cache.support.NullValue;
import org.springframework.data.redis.connection.RedisConnectionFactory;

/**
 * Makes random calls on a {@code RedisCacheManager} and on two nodes of Weir in front of another, and compares the
 * answers.
 */
@Tag("redis")
@Tag("slow")
class RedisCacheParityTest {

    /** Has its id as its text. */
    record UserId(long id) {
        @Override
        public String toString() {
            return Long.toString(id);
        }
    }

    /** Has no {@code equals}. */
    static class TextOnly {
        @Override
        public String toString() {
            return "some text";
        }
    }

    private static final UUID SOME_UUID = new UUID(1, 2);

    /** {@code RedisCacheManager} takes the keys of a group for the same. A put under any of these is found under all. */
    private static final List<List<Object>> SPELLINGS = List.of(
            List.of(7, 7L, "7", List.of(7), Set.of("7")),
            List.of(DayOfWeek.MONDAY, "MONDAY", List.of(DayOfWeek.MONDAY)),
            List.of(SOME_UUID, SOME_UUID.toString()),
            List.of(true, "true"),
            List.of(100.0, "100.0"),
            List.of(new BigDecimal("7.50"), "7.50"),
            List.of("a b{c}"),
            List.of("long".repeat(50)),
            List.of(SimpleKey.EMPTY),
            List.of(new SimpleKey("a", 1)));

    private static final List<String> NAMES = List.of("roles", "roles#3600", "menus");
    private static final List<String> TENANTS = Arrays.asList(null, "ann", "bo");

    /** @param isLoad whether the value is loaded, so that only the same spelling gets it */
    private record Step(String name, boolean isLoad, Function<Cache, Object> call) {}

    private static Step next(Random random, Object key, String value) {
        String stored = random.nextInt(8) == 0 ? null : value;
        return switch (random.nextInt(12)) {
            case 0, 1 -> writing("put", cache -> cache.put(key, stored));
            case 2 -> writing("evict", cache -> cache.evict(key));
            case 3 -> writing("evictIfPresent", cache -> cache.evictIfPresent(key));
            case 4 -> random.nextBoolean() ? writing("clear", Cache::clear) : writing("invalidate", Cache::invalidate);
            case 5 -> new Step("putIfAbsent", false, cache -> shown(cache.putIfAbsent(key, stored)));
            case 6 -> new Step("get with a type", false, cache -> cache.get(key, String.class));
            case 7 -> new Step("get with a loader", true, cache -> cache.get(key, () -> value));

            default -> new Step("get", false, cache -> shown(cache.get(key)));
        };
    }

    private static Step writing(String name, Consumer<Cache> write) {
        return new Step(name, false, cache -> {
            write.accept(cache);
            return null;
        });
    }

    private static String shown(Cache.ValueWrapper hit) {
        return hit == null ? "miss" : "hit " + hit.get();
    }

    @ParameterizedTest
    @MethodSource("dev.weir.testing.TestRedis#both")
    void weirAnswersAsRedisCacheManagerDoes(TestRedis redis) {
        App.Builder application = Tenants.in(App.on(redis)).properties("weir.defaults.cache.local-ttl=0");
        try (Nodes nodes = new Nodes(application, 2);
                App plain = App.on(TestRedis.single()).start()) {
            CacheManager springs =
                    new Tenants(Tenants.blocking(plain.get(RedisConnectionFactory.class)), UUID.randomUUID() + "-");
            Random random = new Random(28);
            for (int i = 0; i < 1_500; i++) {
                // A load is served only to its own spelling, so the first half has no loads and the second no other
                // spellings.
                boolean loads = i >= 750;
                List<Object> group = SPELLINGS.get(random.nextInt(SPELLINGS.size()));
                Object key = group.get(loads ? 0 : random.nextInt(group.size()));
                Step step = next(random, key, "value " + i);
                String name = NAMES.get(random.nextInt(NAMES.size()));
                String tenant = TENANTS.get(random.nextInt(TENANTS.size()));
                CacheManager weirs = nodes.get(random.nextInt(2), CacheManager.class);
                if (loads || !step.isLoad()) {
                    Object expected = Tenants.as(tenant, () -> step.call().apply(springs.getCache(name)));
                    // On a new thread, no put is taken for the fill of an earlier miss.
                    Object actual = Callers.start(
                                    () -> Tenants.as(tenant, () -> step.call().apply(weirs.getCache(name))))
                            .result();
                    assertThat(actual)
                            .as("step %d: %s of %s in %s for %s", i, step.name(), key, name, tenant)
                            .isEqualTo(expected);
                }
            }
        }
    }

    static Stream<App.Builder> managers() {
        return Stream.of(
                        Tenants.in(App.on(TestRedis.single())),
                        App.on(TestRedis.single()).properties("weir.spring-cache.enabled=true"))
                .flatMap(application -> Stream.of(application, application.properties("weir.hash-keys=true")));
    }

    @ParameterizedTest
    @MethodSource("managers")
    void spellingsAreLoadedApartAndAWriteOfOneReachesThemAll(App.Builder application) {
        try (App app = application.start()) {
            Cache cache = app.get(CacheManager.class).getCache("roles");
            for (List<Object> group : SPELLINGS) {
                for (Object written : group) {
                    group.forEach(key -> cache.get(key, () -> "old"));
                    cache.put(written, "new");
                    assertThat(group)
                            .allMatch(
                                    key -> cache.get(key, () -> "new").equals("new"), "reached by a put of " + written);
                    cache.evict(written);
                    assertThat(group)
                            .allMatch(
                                    key -> cache.get(key, () -> "newer").equals("newer"),
                                    "reached by an eviction of " + written);
                    cache.clear();
                }
            }
            List<Object> unequal = List.of(
                    7,
                    "7",
                    List.of(7),
                    DayOfWeek.MONDAY,
                    "MONDAY",
                    List.of("a", "b"),
                    List.of("a,b"),
                    new SimpleKey("a", "b"));
            for (int round = 0; round < 2; round++) {
                assertThat(unequal.stream().map(key -> cache.get(key, () -> unequal.indexOf(key))))
                        .containsExactly(0, 1, 2, 3, 4, 5, 6, 7);
            }
        }
    }

    @Test
    void aKeyOfTheApplicationsOwnClassIsReachedByItsText() {
        try (App app = Tenants.in(App.on(TestRedis.single())).start()) {
            Cache cache = app.get(CacheManager.class).getCache("roles");
            cache.get(new UserId(7), () -> "old");
            cache.get(List.of(1, 2), () -> "old");
            cache.put(new TextOnly(), "put");

            List.of(7, "1,2").forEach(cache::evict);

            assertThat(List.of(cache.get(new UserId(7), () -> "new"), cache.get(List.of(1, 2), () -> "new")))
                    .containsOnly("new");
            assertThat(cache.get(new TextOnly(), String.class)).isEqualTo("put");
        }
    }

    @Test
    void aNullValueIsANull() {
        try (App app = App.on(TestRedis.single())
                .properties("weir.spring-cache.enabled=true")
                .start()) {
            Cache cache = app.get(CacheManager.class).getCache("roles");

            cache.put(1, BeanUtils.instantiateClass(NullValue.class));

            assertThat(shown(cache.get(1))).isEqualTo("hit null");
        }
    }
}
