package dev.weir.faults;

import static dev.weir.testing.TestRedis.until;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.limit.Algorithm;
import dev.weir.limit.Decision;
import dev.weir.limit.Limit;
import dev.weir.limit.RateLimiter;
import dev.weir.limit.RateLimiters;
import dev.weir.testing.App;
import dev.weir.testing.Shop;
import dev.weir.testing.TestRedis;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** A Redis on which a script may not call {@code TIME}. */
@Tag("redis")
class WithoutTimeTest {
    private static final Duration HOUR = Duration.ofHours(1);

    private final Shop.Database database = new Shop.Database();

    private App.Builder deniedTime(TestRedis redis) {
        String user = "u" + System.nanoTime();
        redis.servers()
                .forEach(server -> server.call("ACL SETUSER " + user + " on >secret ~" + user + ":* &* +@all -time"));
        return Shop.in(App.on(redis), database)
                .properties(
                        "weir.key-prefix=" + user,
                        "spring.data.redis.username=" + user,
                        "spring.data.redis.password=secret");
    }

    @ParameterizedTest
    @MethodSource("dev.weir.testing.TestRedis#both")
    void limitsBlocksOverridesAndCachesWork(TestRedis redis) {
        App.Builder shops = deniedTime(redis);
        try (App one = shops.start();
                App other = shops.start()) {
            for (Algorithm algorithm : Algorithm.values()) {
                RateLimiter limiter = one.get(RateLimiters.class)
                        .of(algorithm.name(), Limit.of("5/day").withAlgorithm(algorithm));
                List<CompletableFuture<Decision>> calls = IntStream.range(0, 40)
                        .mapToObj(i -> limiter.tryAcquireAsync(i % 2 == 0 ? null : "ann"))
                        .toList();
                assertThat(calls.stream().map(CompletableFuture::join))
                        .noneMatch(Decision::degraded)
                        .filteredOn(Decision::allowed)
                        .hasSize(10);
            }
            RateLimiter here = one.get(RateLimiters.class).get("orders");
            RateLimiter there = other.get(RateLimiters.class).get("orders");
            assertThat(here.block("eve", HOUR) && here.override(Limit.of("7/1h"), HOUR))
                    .isTrue();
            until(() -> there.peek("eve").blocked() && there.peek("ann").limit() == 7);

            one.get(Shop.class).revision(1);
            other.get(Shop.class).revision(1);
            assertThat(database.loads).hasValue(1);
            one.get(Shop.class).revise(1);
            until(() -> other.get(Shop.class).revision(1) == 1);
        }
    }

    @Test
    void scriptsStillGoByTheClockOfRedis() {
        TestRedis redis = TestRedis.single();
        try (App app = deniedTime(redis).start()) {
            long before = redis.millis();
            app.get(RateLimiters.class).get("orders").override(Limit.of("7/1h"), HOUR);
            long after = redis.millis();

            String stored = redis.commands().hget(app.prefix() + ":l:overrides", "orders:*");
            assertThat(Long.parseLong(stored.split(" ", -1)[0]) / 1000 - HOUR.toMillis())
                    .isBetween(before, after);
            assertThat(redis.keys(app.prefix() + "*"))
                    .containsExactly(app.prefix() + ":l:overrides", app.prefix() + ":{nodes}:seen");
        }
    }

    @Test
    void aRightThatIsTakenAwayLaterFailsNoCallAndAFullRedisStillServesAndInvalidates() {
        try (TestRedis redis = TestRedis.start();
                App app = Shop.in(App.on(redis), database)
                        .properties("weir.caches.revisions.local-ttl=0s")
                        .start()) {
            Shop shop = app.get(Shop.class);
            shop.revision(1);
            shop.order("ann");

            redis.server().call("ACL SETUSER default -time");
            assertThat(shop.order("ann").remaining()).isEqualTo(Shop.PERMITS - 2);

            redis.commands().configSet("maxmemory", "1");
            shop.revision(1);
            assertThat(database.loads).hasValue(1);
            assertThat(shop.order("ann").degraded()).isTrue();
            shop.revise(1);
            assertThat(redis.getBytes(app.prefix() + ":c:revisions:1"))
                    .as("only a mark")
                    .matches("2 \\d+   0\n");
        }
    }
}
