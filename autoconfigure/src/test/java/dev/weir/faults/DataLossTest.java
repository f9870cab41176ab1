package dev.weir.faults;

import static dev.weir.testing.TestRedis.until;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.limit.Decision;
import dev.weir.testing.App;
import dev.weir.testing.Shop;
import dev.weir.testing.TestRedis;
import io.lettuce.core.SetArgs;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Redis stays reachable, but forgets what it held or has no room for more. */
@Tag("redis")
class DataLossTest {

    private final TestRedis redis = TestRedis.start();
    private final Shop.Database database = new Shop.Database();
    private final App app = Shop.in(App.on(redis), database)
            .properties("weir.caches.revisions.local-ttl=0")
            .start();
    private final Shop shop = app.get(Shop.class);

    @AfterEach
    void stop() {
        app.close();
        redis.close();
    }

    @ParameterizedTest
    @ValueSource(strings = {"FLUSHALL", "SCRIPT FLUSH", "restart"})
    void theNextCallWorksAfter(String loss) {
        shop.order("ann");
        shop.revise(1);
        shop.revision(1);

        if (loss.equals("restart")) {
            redis.server().kill();
            until(() -> !app.gateway().isAvailable("any"));
            redis.server().restart();
            until(() -> app.gateway().isAvailable("any"));
        } else {
            redis.server().call(loss);
        }

        Decision next = shop.order("ann");
        assertThat(next.degraded()).isFalse();
        assertThat(next.remaining()).isEqualTo(Shop.PERMITS - (loss.equals("SCRIPT FLUSH") ? 2 : 1));
        shop.revise(1);
        assertThat(List.of(shop.revision(1), shop.revision(1))).containsOnly(2L);
        assertThat(database.loads).hasValue(2);
    }

    @Test
    void aFullRedisDegradesLimitsButStillServesAndInvalidates() {
        LongStream.range(0, 4).forEach(shop::revision);
        redis.commands().configSet("maxmemory", "1");

        assertThat(shop.order("ann")).matches(decision -> decision.allowed() && decision.degraded());
        assertThat(shop.revision(0)).isZero();
        assertThat(database.loads).as("the entry was still read").hasValue(4);
        assertThat(shop.revise(1)).isEqualTo(shop.revision(1));
        assertThat(shop.reviseAndClear(2)).isEqualTo(shop.revision(2));
        assertThat(shop.reviseByTag(3)).isEqualTo(shop.revision(3));

        redis.commands().configSet("maxmemory", "0");
        assertThat(shop.order("ann").degraded()).isFalse();
        assertThat(LongStream.range(0, 4).map(shop::revision)).containsExactly(0L, 1L, 1L, 1L);
    }

    @ParameterizedTest
    @ValueSource(strings = {"allkeys-random", "volatile-ttl"})
    void evictionNeverRevivesInvalidatedData(String policy) {
        shop.order(shop.revision(0));
        long used = info("used_memory");
        redis.commands().configSet("maxmemory-policy", policy);
        redis.commands().configSet("maxmemory", String.valueOf(used + 600_000));
        String ballast = "x".repeat(24_000);

        for (int step = 0; step < 200; step++) {
            long id = step % 7;
            redis.commands().set("ballast" + step, ballast, SetArgs.Builder.ex(3600));
            shop.order(step);
            if (step % 3 == 0) {
                shop.revise(id);
            } else if (step % 10 == 1) {
                shop.reviseAndClear(id);
            } else if (step % 10 == 2) {
                shop.reviseByTag(id);
            }
            assertThat(shop.revision(id)).isEqualTo(database.read(id));
        }

        assertThat(info("evicted_keys")).isGreaterThan(150);
    }

    private long info(String field) {
        return redis.commands()
                .info()
                .lines()
                .filter(line -> line.startsWith(field + ":"))
                .mapToLong(line -> Long.parseLong(line.substring(field.length() + 1)))
                .sum();
    }
}
