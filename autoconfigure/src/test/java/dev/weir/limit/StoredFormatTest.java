package dev.weir.limit;

import static dev.weir.testing.TestRedis.until;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.testing.App;
import dev.weir.testing.TestRedis;
import io.lettuce.core.ScoredValue;
import io.lettuce.core.ScriptOutputType;
import java.time.Clock;
import java.time.Duration;
import java.time.ZoneId;
import java.util.List;
import java.util.Map;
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
            .properties("weir.limits.banned.ban.after=2/1h", "weir.limits.banned.ban.duration=15m")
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

    @Test
    void aYearEndsWithTheCalendars() {
        app.get(RateLimiters.class).of("yearly", Limit.of("5/year")).tryAcquire(null);

        assertThat(stored("yearly:fw:1y")).isEqualTo("%014x%014x".formatted(START_MICROS + 359 * 86_400_000_000L, 1));
    }

    @Test
    void aPermitIsAMemberScoredByWhenItLapses() {
        app.get(RateLimiters.class).of("exports", Limit.concurrent(3)).tryAcquire("acme");

        assertThat(redis.commands().zrangeWithScores(app.prefix() + ":l:exports:cc:{acme}", 0, -1))
                .singleElement()
                .satisfies(permit -> {
                    assertThat(permit.getValue()).matches("[0-9a-f]{16}:\\d+");
                    assertThat(permit.getScore()).isEqualTo((double) (START_MICROS + 10_000_000));
                });
    }

    @Test
    void aBanIsItsEndAndTheRefusalsBeforeItAndIsListed() {
        RateLimiter limiter = app.get(RateLimiters.class).of("banned", Limit.of("1/day"));
        limiter.tryAcquire("ann", 2);
        clock.advance(Duration.ofSeconds(1));
        limiter.tryAcquire("ann", 2);
        assertThat(stored("banned:ban:{ann}"))
                .isEqualTo("%014x%014x%014x".formatted(0, START_MICROS, START_MICROS + 1_000_000));

        limiter.tryAcquire("ann", 2);

        long ends = START_MICROS + 901_000_000;
        assertThat(stored("banned:ban:{ann}")).isEqualTo("%014x%014x".formatted(ends, 900_000_000));
        until(() -> redis.commands()
                .zrangeWithScores(app.prefix() + ":l:banned:bans", 0, -1)
                .equals(List.of(ScoredValue.just((double) ends, "ann"))));
        assertThat(redis.keys(app.prefix() + ":l:*"))
                .hasSize(2)
                .allMatch(key -> redis.commands().pttl(key) > 0);
    }

    @Test
    void theBlockOfCallsWithNoKeyHasItsBudgetsKeyAsHashTag() {
        app.get(RateLimiters.class).of("banned", Limit.of("1/s")).block(null, Duration.ofSeconds(30));

        assertThat(stored("banned:shared-ban:{" + app.prefix() + ":l:banned:tb}"))
                .isEqualTo("%014x%014x".formatted(START_MICROS + 30_000_000, 30_000_000));
        assertThat(redis.commands().hget(app.prefix() + ":l:overrides", ":blocks:banned"))
                .isEqualTo((START_MICROS + 90_000_000) + " ");
    }

    @Test
    void overridesAreFieldsOfOneHash() {
        RateLimiter limiter =
                app.get(RateLimiters.class).of("My-Api", Limit.of("1/s").withConcurrent(1));
        Duration minute = Duration.ofMinutes(1);
        limiter.override(Limit.of("2.5/s").withAlgorithm(Algorithm.LEAKY_BUCKET), minute);
        limiter.override("ann lee", Limit.of("9/day").withCapacity(4).withZone(ZoneId.of("Europe/Berlin")), minute);
        limiter.override(null, Limit.concurrent(7), minute);

        String expires = (START_MICROS + 60_000_000) + " ";
        assertThat(redis.commands().hgetall(app.prefix() + ":l:overrides"))
                .hasSize(4)
                .containsKey(":version")
                .containsEntry("myapi:*", expires + "rate=5/2s burst=3 algorithm=LEAKY_BUCKET life=60000000")
                .containsEntry("myapi:ann%20lee", expires + "rate=9/1d capacity=4 zone=Europe/Berlin life=60000000")
                .containsEntry("myapi:", expires + "concurrent=7 life=60000000");
        assertThat(redis.commands().pttl(app.prefix() + ":l:overrides")).isPositive();
        assertThat(limiter.peek("other").limit()).isEqualTo(3);
    }

    @Test
    void aStoredOverrideIsReadPastUnknownWordsAndBesideOneThatIsUnreadable() {
        String expires = (START_MICROS + 60_000_000) + " ";
        redis.commands()
                .hset(
                        app.prefix() + ":l:overrides",
                        Map.of(
                                ":version",
                                "1",
                                "login:*",
                                expires + "rate=3/1m later=yes",
                                "login:ann",
                                expires + "rate=?",
                                "login:bob",
                                "junk"));

        until(() -> app.get(RateLimiters.class).get("login").peek("ann").limit() == 3);
    }
}
