package dev.weir.cache;

import static dev.weir.testing.TestRedis.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.weir.testing.App;
import dev.weir.testing.Load;
import dev.weir.testing.TestRedis;
import java.time.Clock;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.core.NestedExceptionUtils;

/** {@code ttl: never} and {@code max-idle}. */
@Tag("redis")
class LongLivesTest {

    private final ManualClock clock = new ManualClock();

    static class Rows {
        @Cached(name = "forever", key = "#id", ttl = " Never ", tags = "#id % 2 == 0 ? 'even' : null")
        public String forever(int id, String row) {
            return row;
        }

        @Cached(name = "idle", key = "#id", ttl = "never", maxIdle = "10m")
        public String idle(int id, String row) {
            return row;
        }
    }

    private App.Builder application(TestRedis redis) {
        return App.on(redis).with(Rows.class).bean("weirClock", Clock.class, clock);
    }

    @ParameterizedTest
    @MethodSource("dev.weir.testing.TestRedis#both")
    void anEntryThatNeverExpiresGoesWithAClearAndSoDoesItsMemory(TestRedis redis) {
        try (App app = application(redis).start()) {
            Rows rows = app.get(Rows.class);
            Cache<String> cache = app.get(Caches.class).get("forever", String.class);
            String keys = app.prefix() + ":c:forever:*";
            IntStream.range(0, 150).forEach(id -> rows.forever(id, "old"));
            clock.advance(Duration.ofDays(20 * 365));
            assertThat(rows.forever(1, "loaded")).isEqualTo("old");
            assertThat(redis.keys(keys))
                    .hasSize(150)
                    .allMatch(key -> redis.commands().pttl(key) == -1);

            cache.invalidateAll();
            cache.put(1, "put");
            rows.forever(2, "new");

            until(() -> redis.keys(keys).size() == 2);
            assertThat(List.of(rows.forever(1, "loaded"), rows.forever(2, "loaded")))
                    .containsExactly("put", "new");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"redis", "local"})
    void anEntryLivesWhileItIsReadAndExpiresWhenItIsNot(String store) {
        TestRedis redis = TestRedis.single();
        try (App app =
                application(redis).properties("weir.caches.idle.store=" + store).start()) {
            Rows rows = app.get(Rows.class);
            String key = app.prefix() + ":c:idle:1";
            rows.idle(1, "old");
            for (int read = 0; read < 3; read++) {
                String before = redis.getBytes(key);
                clock.advance(Duration.ofSeconds(599));
                assertThat(rows.idle(1, "loaded")).isEqualTo("old");
                until(() -> store.equals("local") || !redis.getBytes(key).equals(before));
            }
            assertThat(redis.commands().pttl(key)).isLessThanOrEqualTo(660_000).isNotEqualTo(-1);

            clock.advance(Duration.ofMinutes(11));

            assertThat(rows.idle(1, "new")).isEqualTo("new");
        }
    }

    @Test
    void onlyTheTtlTakesNever() {
        assertThatThrownBy(() -> application(TestRedis.single())
                        .properties("weir.caches.idle.ttl=NEVER", "weir.caches.idle.local-ttl=never")
                        .start())
                .hasStackTraceContaining("weir.caches.idle.local-ttl: 'never' is not a duration")
                .satisfies(failure -> assertThat(NestedExceptionUtils.getMostSpecificCause(failure))
                        .hasMessageNotContaining("idle.ttl"));
    }

    @Test
    void aValueSizeThatWouldHoldUpRedisIsRefusedAndTheLargestIsServed() {
        assertThatThrownBy(() -> application(TestRedis.single())
                        .properties("weir.caches.forever.max-value-size=64MB")
                        .start())
                .hasStackTraceContaining("must be from 1B to 8MB");
        try (App app = application(TestRedis.single())
                .properties("weir.caches.forever.max-value-size=8MB", "weir.caches.forever.local-size=0")
                .start()) {
            String row = Load.noise((8 << 20) - 2);
            app.get(Rows.class).forever(1, row);

            assertThat(app.get(Rows.class).forever(1, "loaded").equals(row)).isTrue();
            app.get(Caches.class).get("forever", String.class).invalidate(1);
        }
    }
}
