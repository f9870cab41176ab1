package dev.weir.limit;

import static dev.weir.limit.Algorithm.FIXED_WINDOW;
import static dev.weir.limit.Algorithm.LEAKY_BUCKET;
import static dev.weir.limit.Algorithm.SLIDING_LOG;
import static dev.weir.limit.Algorithm.SLIDING_WINDOW;
import static dev.weir.limit.Algorithm.TOKEN_BUCKET;
import static dev.weir.testing.TestRedis.until;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.weir.internal.redis.RedisRejectedException;
import dev.weir.testing.App;
import dev.weir.testing.TestRedis;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The injected API, under a clock. */
@Tag("redis")
@ParameterizedClass
@MethodSource("dev.weir.testing.TestRedis#both")
class RateLimiterTest {

    private static final MovingClock CLOCK = new MovingClock();
    private static App app;
    private static RateLimiters limiters;

    private final TestRedis redis;
    private final String key = "k" + UUID.randomUUID();

    RateLimiterTest(TestRedis redis) {
        this.redis = redis;
    }

    @BeforeParameterizedClassInvocation
    static void start(TestRedis redis) {
        app = App.on(redis)
                .bean("weirClock", Clock.class, CLOCK)
                .properties(
                        "weir.limits.api.rate=2/1m",
                        "weir.limits.api.tiers.pro.rate=10/1m",
                        "weir.limits.api.tiers.daily.rate=100/day")
                .start();
        limiters = app.get(RateLimiters.class);
    }

    @AfterParameterizedClassInvocation
    static void stop() {
        app.close();
    }

    @BeforeEach
    void rewind() {
        CLOCK.set(MovingClock.START);
    }

    private static RateLimiter limiter(String rate, Algorithm algorithm) {
        return limiters.of("test", Limit.of(rate).withAlgorithm(algorithm));
    }

    private List<Boolean> tries(RateLimiter limiter, int calls) {
        return IntStream.range(0, calls)
                .mapToObj(i -> limiter.tryAcquire(key).allowed())
                .toList();
    }

    private long passed(RateLimiter limiter, int calls) {
        return tries(limiter, calls).stream().filter(allowed -> allowed).count();
    }

    @ParameterizedTest
    @ValueSource(strings = {"5/s", "0.5/s"})
    void aFunnelOfFifteenTakesFifteenOfTwenty(String rate) {
        RateLimiter funnel =
                limiters.of("funnel", Limit.of(rate).withCapacity(15).withAlgorithm(LEAKY_BUCKET));

        assertThat(tries(funnel, 15)).containsOnly(true);
        assertThat(tries(funnel, 5)).containsOnly(false);
    }

    @Test
    void aTokenBucketGivesTheFiveValuesOfRedisCell() {
        Decision first =
                limiters.of("reply", Limit.of("30/60s").withCapacity(15)).tryAcquire(key);

        assertThat(first.allowed()).isTrue();
        assertThat(first.limit()).isEqualTo(15);
        assertThat(first.remaining()).isEqualTo(14);
        assertThat(first.retryAfter()).isEmpty();
        assertThat(first.resetAfter()).isEqualTo(ofSeconds(2));
        assertThat(first.degraded()).isFalse();
    }

    @Test
    void aSlidingLogDoesNotCountRefusals() {
        RateLimiter log = limiter("5/60s", SLIDING_LOG);

        assertThat(passed(log, 20)).isEqualTo(5);
        CLOCK.advance(ofMillis(59_999));
        assertThat(passed(log, 20)).isZero();
        CLOCK.advance(ofMillis(1));
        assertThat(passed(log, 20)).isEqualTo(5);
    }

    @Test
    void aRateThatDoesNotDivideASecondDoesNotDrift() {
        RateLimiter bucket = limiter("7/m", TOKEN_BUCKET);
        long total = passed(bucket, 7);

        for (int second = 0; second < 600; second += 5) {
            CLOCK.advance(ofSeconds(5));
            total += passed(bucket, 1);
        }

        assertThat(total).isEqualTo(7 + 70);
    }

    @ParameterizedTest
    @EnumSource
    void aCostThatCanNeverFitHasNoRetryAndChargesNothing(Algorithm algorithm) {
        RateLimiter limiter = limiter("5/m", algorithm);

        Decision refused = limiter.tryAcquire(key, Long.MAX_VALUE);

        assertThat(refused.allowed()).isFalse();
        assertThat(refused.retryAfter()).isEmpty();
        assertThat(limiter.tryAcquire(key, 5).allowed()).isTrue();
    }

    @ParameterizedTest
    @EnumSource
    void aChangedRateAppliesAtOnceAndKeepsWhatWasUsed(Algorithm algorithm) {
        assertThat(passed(limiter("3/m", algorithm), 5)).isEqualTo(3);
        assertThat(passed(limiter("7/m", algorithm), 7)).isEqualTo(4);
        assertThat(limiter("5/m", algorithm).peek(key).remaining()).isZero();
    }

    @Test
    void aNewRateDoesNotRewriteThePast() {
        limiter("60/1h", TOKEN_BUCKET).tryAcquire(key, 60);
        limiter("1000/1m", TOKEN_BUCKET).tryAcquire(key + "down", 1000);
        CLOCK.advance(ofMillis(59_900));

        assertThat(limiter("6000/1h", TOKEN_BUCKET).peek(key).remaining()).isEqualTo(6000 - 60);
        assertThat(limiter("10/1m", TOKEN_BUCKET).peek(key + "down").remaining())
                .isEqualTo(10 - 2);
    }

    @Test
    void addingAQuotaKeepsWhatTheBucketHasUsed() {
        limiters.of("plan", Limit.of("5/1h")).tryAcquire(key, 5);

        assertThat(passed(limiters.of("plan", Limit.of("5/1h"), Limit.of("1000/day")), 1))
                .isZero();
    }

    @Test
    void anotherAlgorithmOrWindowLengthStartsAfresh() {
        for (RateLimiter limiter : List.of(
                limiter("2/m", TOKEN_BUCKET),
                limiter("2/m", LEAKY_BUCKET),
                limiter("2/m", SLIDING_LOG),
                limiter("2/m", SLIDING_WINDOW),
                limiter("2/m", FIXED_WINDOW),
                limiter("2/h", FIXED_WINDOW))) {
            assertThat(passed(limiter, 3)).isEqualTo(2);
        }
        assertThat(passed(limiter("2/60s", FIXED_WINDOW), 1)).isZero();
    }

    @ParameterizedTest
    @EnumSource
    void aClockThatStepsBackGivesNothingAway(Algorithm algorithm) {
        RateLimiter limiter = limiter("5/m", algorithm);
        assertThat(passed(limiter, 5)).isEqualTo(5);

        CLOCK.advance(ofSeconds(-90));
        Decision refused = limiter.tryAcquire(key);
        CLOCK.advance(refused.retryAfter().orElseThrow().minusMillis(1));

        assertThat(limiter.tryAcquire(key).allowed()).isFalse();
        CLOCK.advance(ofMillis(1));
        assertThat(limiter.tryAcquire(key).allowed()).isTrue();
    }

    @Test
    void peekTakesNothingAndResetForgetsOneKey() {
        RateLimiter limiter = limiter("2/m", SLIDING_LOG);
        limiter.tryAcquire(key + "other");

        assertThat(limiter.peek(key).remaining()).isEqualTo(2);
        assertThat(passed(limiter, 3)).isEqualTo(2);
        limiter.settle(limiter.peek(key + "other"), 0);
        assertThat(limiter.peek(key).allowed()).isFalse();
        assertThat(limiter.reset(key)).isTrue();

        assertThat(limiter.peek(key).remaining()).isEqualTo(2);
        assertThat(limiter.peek(key + "other").remaining()).isEqualTo(1);
    }

    @Test
    void severalLimitsAreChargedTogetherOrNotAtAll() {
        RateLimiter both = limiters.of("both", Limit.of("2/s"), Limit.of("3/h"));

        assertThat(passed(both, 10)).isEqualTo(2);
        CLOCK.advance(ofSeconds(1));
        assertThat(passed(both, 10)).isEqualTo(1);

        Decision refused = both.tryAcquire(key, 2);
        assertThat(refused.limit()).isEqualTo(3);
        assertThat(refused.retryAfter()).contains(Duration.ofMinutes(40).minusSeconds(1));
    }

    @Test
    void severalLimitsWithNoKeyAreChargedTogetherAcrossSlots() {
        RateLimiter both = limiters.of("global-both", Limit.of("5/h"), Limit.of("2/s"));

        assertThat(IntStream.range(0, 10).filter(i -> both.tryAcquire(null).allowed()))
                .hasSize(2);
        CLOCK.advance(ofSeconds(1));
        assertThat(IntStream.range(0, 10).filter(i -> both.tryAcquire(null).allowed()))
                .hasSize(2);
        CLOCK.advance(ofSeconds(1));
        assertThat(IntStream.range(0, 10).filter(i -> both.tryAcquire(null).allowed()))
                .hasSize(1);
    }

    @Test
    void aMonthFollowsTheCalendarOfItsZone() {
        RateLimiter monthly = limiters.of("monthly", Limit.of("1/month").withZone(ZoneId.of("America/New_York")));

        CLOCK.set(Instant.parse("2032-02-01T05:00:00Z"));
        assertThat(monthly.tryAcquire(key).resetAfter()).isEqualTo(Duration.ofDays(29));
        CLOCK.set(Instant.parse("2032-03-01T04:59:59Z"));
        assertThat(monthly.tryAcquire(key).retryAfter()).contains(ofSeconds(1));
        CLOCK.advance(ofSeconds(1));
        assertThat(monthly.tryAcquire(key).resetAfter())
                .as("March loses an hour")
                .isEqualTo(Duration.ofDays(31).minusHours(1));
    }

    @Test
    void daysAndWeeksFollowTheCalendar() {
        ZoneId berlin = ZoneId.of("Europe/Berlin");
        CLOCK.set(Instant.parse("2030-10-26T22:00:00Z")); // Sunday begins, and daylight saving ends on it.

        assertThat(limiters.of("day", Limit.of("1/day").withZone(berlin))
                        .tryAcquire(key)
                        .resetAfter())
                .isEqualTo(ofHours(25));
        assertThat(limiters.of("week", Limit.of("1/week")).tryAcquire(key).resetAfter())
                .as("until Monday in UTC")
                .isEqualTo(ofHours(26));
    }

    @ParameterizedTest
    @EnumSource
    void aRefundHappensOnceAndAnExcessBecomesDebt(Algorithm algorithm) {
        RateLimiter limiter = limiter("10/m", algorithm);
        Decision first = limiter.tryAcquire(key, 4);
        Decision second = limiter.tryAcquire(key, 4);

        limiter.settle(first, 1);
        limiter.settle(first, 0);
        limiter.settle(limiter.tryAcquire(key, 9), 0);
        assertThat(limiter.peek(key).remaining()).isEqualTo(5);

        limiter.settle(second, 12);
        assertThat(limiter.tryAcquire(key, 0).allowed()).as("in debt").isFalse();
    }

    @Test
    void aBucketRepaysItsDebtBeforeItAllowsMore() {
        RateLimiter limiter = limiter("10/10s", TOKEN_BUCKET);

        limiter.settle(limiter.tryAcquire(key), 25);

        assertThat(limiter.tryAcquire(key).retryAfter()).contains(ofSeconds(16));
    }

    @ParameterizedTest
    @EnumSource
    void aLateRefundNeverFreesOtherCallsPermits(Algorithm algorithm) {
        RateLimiter limiter = limiter("10/m", algorithm);
        Decision slow = limiter.tryAcquire(key, 10);
        CLOCK.advance(Duration.ofMinutes(2));
        assertThat(limiter.tryAcquire(key, 10).allowed()).isTrue();

        limiter.settle(slow, 0);

        assertThat(limiter.peek(key).remaining()).isZero();
    }

    @Test
    void aBusyBucketRefundsInFullAfterALongCall() {
        RateLimiter limiter = limiter("100/100s", TOKEN_BUCKET);
        limiter.tryAcquire(key, 80);
        Decision slow = limiter.tryAcquire(key, 10);
        CLOCK.advance(ofSeconds(30));

        limiter.settle(slow, 2);

        assertThat(limiter.peek(key).remaining()).isEqualTo(100 - 82 + 30);
    }

    @Test
    void aNamedLimiterHasTiersAndResetClearsThemAll() {
        RateLimiter api = limiters.get("API");

        assertThat(passed(api, 5)).isEqualTo(2);
        assertThat(passed(api.withTier("Pro"), 20)).isEqualTo(8);
        assertThat(passed(api.withTier("daily"), 1)).isEqualTo(1);
        assertThat(api.withTier("unheard of").peek(key).limit()).isEqualTo(2);

        api.reset(key);
        assertThat(redis.keys(app.prefix() + "*" + key + "*")).isEmpty();
    }

    @Test
    void theAsyncTwinsGiveTheSameAnswers() {
        RateLimiter limiter = limiter("2/m", FIXED_WINDOW);

        Decision first = limiter.tryAcquireAsync(key).join();
        assertThat(limiter.acquireAsync(key, 1, Duration.ZERO).join().remaining())
                .isZero();
        assertThatThrownBy(limiter.acquireAsync(key, 1, ofSeconds(1))::join)
                .hasCauseInstanceOf(RateLimitExceededException.class);
        limiter.settleAsync(first, 0).join();
        assertThat(limiter.peekAsync(key).join().remaining()).isEqualTo(1);
        assertThat(limiter.resetAsync(key).join()).isTrue();
        assertThat(limiter.tryAcquireAsync(key, 2).join().allowed()).isTrue();
    }

    @Test
    void aRefusalCarriesItsDecisionAndNoStackTrace() {
        RateLimiter limiter = limiter("1/m", TOKEN_BUCKET);
        limiter.tryAcquire(key);

        assertThatThrownBy(() -> limiter.acquire(key, 1, ofSeconds(1)))
                .hasMessage("Rate limit 'test' exceeded. Retry after 59000 ms")
                .isInstanceOfSatisfying(RateLimitExceededException.class, ex -> {
                    assertThat(ex.decision().name()).isEqualTo("test");
                    assertThat(ex.getStackTrace()).isEmpty();
                });
    }

    @Test
    void badInputThrowsAndChargesNothing() {
        RateLimiter limiter = limiter("1/m", TOKEN_BUCKET);

        assertThatIllegalArgumentException()
                .isThrownBy(() -> limiter.tryAcquire(key, -1))
                .withMessageContaining("negative");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> limiter.tryAcquire(List.of(key, new Object())))
                .withMessageContaining("KeyConverter");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> limiters.get("apy"))
                .withMessageContaining("[api]");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> limiters.of("two", Limit.of("1/m"), Limit.of("2/60s")))
                .withMessageContaining("Keep the stricter");
        assertThatIllegalArgumentException().isThrownBy(() -> limiters.of("a\r\nb", Limit.of("1/m")));
        assertThat(redis.keys(app.prefix() + "*" + key + "*")).isEmpty();
    }

    @Test
    void aKeyOfTheWrongTypeIsALoudErrorThatAResetMends() {
        RateLimiter limiter = limiter("1/m", TOKEN_BUCKET);
        redis.commands().lpush(app.prefix() + ":l:test:tb:{" + key + "}", "foreign");

        assertThatThrownBy(() -> limiter.tryAcquire(key)).isInstanceOf(RedisRejectedException.class);

        limiter.reset(key);
        assertThat(limiter.tryAcquire(key).allowed()).isTrue();
    }

    @Test
    void resetAllClearsEveryLimitAndNothingElse() {
        redis.commands().set(app.prefix() + ":other", "kept");
        IntStream.range(0, 300).forEach(i -> limiters.get("api").tryAcquire(i));

        limiters.resetAll();

        assertThat(redis.keys(app.prefix() + ":l:*")).isEmpty();
        assertThat(redis.commands().get(app.prefix() + ":other")).isEqualTo("kept");
    }

    @ParameterizedTest
    @EnumSource
    void aClockThatStepsBackAnHourRefusesNoSlowCaller(Algorithm algorithm) {
        RateLimiter limiter = limiter("5/s", algorithm);
        limiter.tryAcquire(key);
        CLOCK.advance(Duration.ofHours(-1));

        long allowed = 0;
        for (int i = 0; i < 20; i++) {
            CLOCK.advance(ofMillis(500));
            allowed += passed(limiter, 1);
        }

        assertThat(allowed).isEqualTo(20);
    }

    @ParameterizedTest
    @EnumSource
    void aClockThatStepsBackDelaysASpentKeyByOnePeriodAtMost(Algorithm algorithm) {
        RateLimiter limiter = limiter("5/m", algorithm);
        passed(limiter, 5);
        Duration before = limiter.tryAcquire(key).retryAfter().orElseThrow();

        CLOCK.advance(Duration.ofHours(-1));

        assertThat(limiter.tryAcquire(key).retryAfter().orElseThrow()).isLessThanOrEqualTo(before.plusMinutes(1));
    }

    @Test
    void turnsThatLieAheadAreKeptAndMoveBackWithTheClock() {
        RateLimiter limiter = limiter("1/m", Algorithm.TOKEN_BUCKET);
        List<CompletableFuture<Decision>> turns = new ArrayList<>();
        for (int i = 0; i < 4; i++) {
            turns.add(limiter.acquireAsync(key, 1, Duration.ofHours(1)));
        }
        until(() -> limiter.peek(key).retryAfter().equals(Optional.of(Duration.ofMinutes(4))));

        CLOCK.advance(Duration.ofHours(-1));

        assertThat(limiter.tryAcquire(key).retryAfter()).contains(Duration.ofMinutes(4));
        turns.forEach(turn -> turn.cancel(false));
    }
}
