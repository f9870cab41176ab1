package dev.weir.limit;

import static java.time.Duration.ofHours;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.weir.testing.App;
import dev.weir.testing.TestRedis;
import java.time.Clock;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;

/** A limit bounds when calls run, whatever they have waited for and whatever was refunded. */
@Tag("redis")
@ParameterizedClass(name = "with Redis: {0}")
@ValueSource(booleans = {true, false})
class BunchingTest {
    private final MovingClock clock = new MovingClock();
    private final App app;
    private final RateLimiters limiters;
    private final Api api;

    static class Api {
        @RateLimited(name = "all", rate = "10/1h", algorithm = Algorithm.SLIDING_LOG)
        @RateLimited(name = "user", rate = "1/500ms", key = "#user", maxWait = "1h")
        CompletableFuture<Integer> call(int user) {
            return CompletableFuture.completedFuture(user);
        }

        @RateLimited(name = "slow", rate = "1/1h", key = "#user", maxWait = "5h")
        @RateLimited(name = "few", rate = "2/1h", algorithm = Algorithm.FIXED_WINDOW)
        CompletableFuture<Integer> slow(int user) {
            return CompletableFuture.completedFuture(user);
        }

        @RateLimited(name = "mine", rate = "1/1h", key = "#user", maxWait = "500h")
        @RateLimited(name = "ours", rate = "1/1m", maxWait = "500h")
        CompletableFuture<Integer> both(int user) {
            return CompletableFuture.completedFuture(user);
        }

        @RateLimited(name = "queue", rate = "1/1s", maxWait = "1h")
        @RateLimited(name = "quota", rate = "3/day", key = "#user")
        CompletableFuture<Integer> queued(int user) {
            return CompletableFuture.completedFuture(user);
        }
    }

    BunchingTest(boolean redis) {
        app = App.on(TestRedis.single())
                .with(Api.class)
                .bean("weirClock", Clock.class, clock)
                .properties("weir.redis.enabled=" + redis)
                .start();
        limiters = app.get(RateLimiters.class);
        api = app.get(Api.class);
    }

    @AfterEach
    void stop() {
        app.close();
    }

    private static boolean ran(CompletableFuture<?> call) {
        return call.handle((value, failure) -> failure == null).join();
    }

    @Test
    void aCallThatWaitsIsNotChargedToItsOtherLimitsMeanwhile() {
        api.slow(1).join();

        CompletableFuture<Integer> waiting = api.slow(1);

        TestRedis.until(() -> limiters.get("slow").peek(1).resetAfter().equals(ofHours(2)));
        assertThat(limiters.get("few").peek(null).remaining()).isEqualTo(1);
        assertThat(waiting).isNotDone();
    }

    @Test
    void callsThatHaveWaitedForABucketStillFitTheLogWhenTheyRun() {
        IntStream.range(0, 15).forEach(user -> limiters.get("user").tryAcquire(user));

        List<CompletableFuture<Integer>> waiting =
                IntStream.range(0, 10).mapToObj(api::call).toList();
        List<CompletableFuture<Integer>> prompt =
                IntStream.range(100, 110).mapToObj(api::call).toList();

        assertThat(Stream.concat(waiting.stream(), prompt.stream()).filter(BunchingTest::ran))
                .hasSize(10);
    }

    @Test
    void aLimitThatCannotWaitRefusesAtOnceAndAlone() {
        api.slow(1).join();
        api.slow(2).join();

        assertThatThrownBy(api.slow(1)::join)
                .cause()
                .isInstanceOfSatisfying(
                        RateLimitExceededException.class,
                        refusal -> assertThat(refusal.decision().name()).isEqualTo("few"));
        assertThat(limiters.get("slow").peek(1).resetAfter()).isEqualTo(ofHours(1));
    }

    @Test
    void ofTwoLimitsThatWaitOnlyTheSlowerGivesATurn() {
        api.both(0).join();

        CompletableFuture<Integer> again = api.both(0);
        List<CompletableFuture<Integer>> others =
                IntStream.rangeClosed(1, 9).mapToObj(api::both).toList();

        TestRedis.until(() -> limiters.get("mine").peek(0).resetAfter().equals(ofHours(2)));
        TestRedis.until(() -> limiters.get("ours").peek(null).resetAfter().equals(Duration.ofMinutes(10)));
        assertThat(limiters.get("mine").peek(1).remaining()).isEqualTo(1);
        assertThat(again).isNotDone();
        assertThat(others).noneMatch(CompletableFuture::isDone);
    }

    @Test
    void aCallThatIsRefusedAtItsTurnByALimitThatWaitsGoesOnWaiting() {
        RateLimiter two = limiters.of("two", Limit.of("1/1s"), Limit.of("2/1h"));
        two.tryAcquire("k");
        CompletableFuture<Decision> waiting = two.acquireAsync("k", 1, ofHours(5));
        TestRedis.until(() -> two.peek("k").retryAfter().equals(Optional.of(Duration.ofSeconds(2))));

        clock.advance(Duration.ofSeconds(2));
        boolean overtook = two.tryAcquire("k").allowed();

        // Either it has run, or it now holds the hourly bucket's next turn.
        TestRedis.until(
                () -> overtook ? two.peek("k").retryAfter().orElseThrow().toMinutes() >= 59 : waiting.isDone());
        assertThat(waiting.isDone()).isEqualTo(!overtook);
    }

    @Test
    void aCallerTakesNoMoreTurnsInASharedQueueThanItsOwnLimitCanUse() {
        limiters.get("queue").acquire(null, 1, ofHours(1));
        List<CompletableFuture<Decision>> ahead = Stream.generate(
                        () -> limiters.get("queue").acquireAsync(null, 1, ofHours(1)))
                .limit(99)
                .toList();
        TestRedis.until(() -> limiters.get("queue").peek(null).resetAfter().toSeconds() == 100);

        List<CompletableFuture<Integer>> calls =
                Stream.generate(() -> api.queued(1)).limit(40).toList();

        TestRedis.until(() -> calls.stream()
                        .filter(CompletableFuture::isCompletedExceptionally)
                        .count()
                == 37);
        TestRedis.until(() -> limiters.get("queue").peek(null).resetAfter().toSeconds() == 103);
        assertThat(ahead.get(98)).isNotDone();
    }

    @Test
    void aRefundOfASlowBucketDoesNotRefillAFastOne() {
        RateLimiter two = limiters.of("two", Limit.of("10/1m"), Limit.of("20/10h"));
        Decision first = two.tryAcquire("k", 10);
        clock.advance(Duration.ofMinutes(1));
        two.tryAcquire("k", 10);
        Duration before = two.peek("k").retryAfter().orElseThrow();
        CompletableFuture<Decision> waiting = two.acquireAsync("k", 1, ofHours(5));
        TestRedis.until(() -> two.peek("k").retryAfter().orElseThrow().compareTo(before) > 0);

        two.settle(first, 0);

        assertThat(two.tryAcquire("k").allowed()).isFalse();
        assertThat(waiting).isNotDone();
    }

    @Test
    void aWindowThatCannotHaveRoomInTimeRefusesAtOnce() {
        RateLimiter window = limiters.of("window", Limit.of("1/1h").withAlgorithm(Algorithm.SLIDING_LOG));
        window.tryAcquire("k");

        assertThatThrownBy(() -> window.acquire("k", 1, Duration.ofMinutes(40)))
                .isInstanceOf(RateLimitExceededException.class);
    }

    @Test
    void aRefundDoesNotGiveAwayATurnThatIsTaken() {
        RateLimiter bucket = limiters.of("bucket", Limit.of("10/1h"));
        Decision first = bucket.acquire("k", 10, ofHours(5));
        CompletableFuture<Decision> second = bucket.acquireAsync("k", 10, ofHours(5));
        TestRedis.until(() -> bucket.peek("k").resetAfter().equals(ofHours(2)));

        bucket.settle(first, 0);

        assertThat(bucket.tryAcquire("k", 10).retryAfter())
                .as("an hour after the second")
                .contains(ofHours(2));
        assertThat(second).isNotDone();
    }

    @Test
    void aRefundFreesWhatIsStillInUseAtTheLastTurn() {
        RateLimiter bucket = limiters.of("bucket", Limit.of("10/10h"));
        Decision first = bucket.acquire("k", 10, ofHours(5));
        CompletableFuture<Decision> second = bucket.acquireAsync("k", 2, ofHours(5));
        TestRedis.until(() -> bucket.peek("k").resetAfter().equals(ofHours(12)));

        bucket.settle(first, 0);

        assertThat(bucket.peek("k").resetAfter()).isEqualTo(ofHours(4));
        assertThat(second).isNotDone();
    }

    @Test
    void aRefundOfWhatHasDrainedFreesNobodyElsesPermits() {
        RateLimiter bucket = limiters.of("bucket", Limit.of("10/1h"));
        Decision first = bucket.tryAcquire("k", 10);
        clock.advance(ofHours(1));
        bucket.tryAcquire("k", 10);

        bucket.settle(first, 0);

        assertThat(bucket.peek("k").remaining()).isZero();
    }

    @Test
    void aFunnelRefundsOnlyItsLastCall() {
        RateLimiter funnel =
                limiters.of("funnel", Limit.of("1/1h").withCapacity(20).withAlgorithm(Algorithm.LEAKY_BUCKET));
        funnel.settle(funnel.acquire("alone", 5, ofHours(9)), 1);
        Decision first = funnel.acquire("k", 5, ofHours(9));
        CompletableFuture<Decision> second = funnel.acquireAsync("k", 1, ofHours(9));
        TestRedis.until(() -> funnel.peek("k").resetAfter().equals(ofHours(6)));

        funnel.settle(first, 1);

        assertThat(funnel.peek("alone").resetAfter()).isEqualTo(ofHours(1));
        assertThat(funnel.peek("k").resetAfter()).isEqualTo(ofHours(6));
        assertThat(second).isNotDone();
    }

    @Test
    void turnsAheadDrainAtAChangedRate() {
        RateLimiter bucket = limiters.of("bucket", Limit.of("10/1h"));
        bucket.tryAcquire("k", 10);
        CompletableFuture<Decision> second = bucket.acquireAsync("k", 10, ofHours(5));
        TestRedis.until(() -> bucket.peek("k").resetAfter().equals(ofHours(2)));

        assertThat(limiters.of("bucket", Limit.of("20/1h")).peek("k").resetAfter())
                .isEqualTo(ofHours(1));
        assertThat(second).isNotDone();
    }
}
