package dev.weir.limit;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.testing.App;
import dev.weir.testing.TestRedis;
import io.lettuce.core.ScoredValue;
import io.lettuce.core.ScriptOutputType;
import java.time.Clock;
import java.time.Duration;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Pins what limits store. Every later version must read these keys and bytes as they are. */
@Tag("redis")
class StoredFormatTest {

    private static final long START_MICROS = 1_893_974_400_000_000L;
    private static final String HEX =
            "return (redis.call('GET', KEYS[1]):gsub('.', function(c) return ('%02x'):format(c:byte()) end))";

    private final TestRedis redis = TestRedis.single();
    private final MovingClock clock = new MovingClock();
    private final App app = App.on(redis)
            .with(Service.class)
            .bean("weirClock", Clock.class, clock)
            .start();
    private final Service service = app.get(Service.class);

    static class Service {
        @RateLimited(name = "Log-In", rate = "7/m", key = "#user")
        void bucket(String user) {}

        @RateLimited(name = "metered", rate = "10/s", algorithm = Algorithm.LEAKY_BUCKET, cost = "5", finalCost = "3")
        void settled() {}

        @RateLimited(name = "log", rate = "5/90s", algorithm = Algorithm.SLIDING_LOG, cost = "2")
        void log() {}

        @RateLimited(name = "window", rate = "5/h", algorithm = Algorithm.SLIDING_WINDOW, cost = "#cost")
        void window(int cost) {}

        @RateLimited(name = "quota", rate = "5/month")
        void quota() {}
    }

    @AfterEach
    void stop() {
        app.close();
    }

    private String stored(String key) {
        return redis.commands().eval(HEX, ScriptOutputType.VALUE, app.prefix() + ":l:" + key);
    }

    @Test
    void aBucketIsItsLevelAndTime() {
        service.bucket("ann");
        clock.advance(Duration.ofSeconds(1));
        service.bucket("ann");

        assertThat(stored("login:tb:{ann}"))
                .isEqualTo(
                        "%010x%012x%08x%012x%014x".formatted(1, 53_000_000, 7, 60_000_000, START_MICROS + 1_000_000));
    }

    @Test
    void aBucketWithReceiptsAlsoCountsItsRefunds() {
        service.settled();

        assertThat(stored("metered:lb"))
                .isEqualTo("%010x%012x%08x%012x%014x%014x%014x"
                        .formatted(3, 0, 10, 1_000_000, START_MICROS, START_MICROS, 2));
    }

    @Test
    void aLogHasAMemberForEachPermit() {
        service.log();

        assertThat(redis.commands().zrangeWithScores(app.prefix() + ":l:log:sl:90s", 0, -1))
                .containsExactly(
                        ScoredValue.just((double) START_MICROS, START_MICROS + ":1"),
                        ScoredValue.just((double) START_MICROS, START_MICROS + ":2"));
    }

    @Test
    void aSlidingWindowIsItsStartAndTwoCounts() {
        service.window(2);
        clock.advance(Duration.ofHours(1));
        service.window(1);

        assertThat(stored("window:sw:1h")).isEqualTo("%014x%014x%014x".formatted(START_MICROS + 3_600_000_000L, 1, 2));
    }

    @Test
    void aFixedWindowIsItsEndAndCount() {
        service.quota();

        assertThat(stored("quota:fw:1mo")).isEqualTo("%014x%014x".formatted(START_MICROS + 25 * 86_400_000_000L, 1));
    }

    @Test
    void severalBucketsOfOneNameCarryTheirPeriods() {
        app.get(RateLimiters.class).of("two", Limit.of("1/s"), Limit.of("9/2h")).tryAcquire(7);

        assertThat(redis.keys(app.prefix() + ":l:*"))
                .containsExactly(app.prefix() + ":l:two:tb:1s:{7}", app.prefix() + ":l:two:tb:2h:{7}");
    }
}
