package dev.weir.limit;

import static java.time.Duration.ofHours;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.testing.App;
import dev.weir.testing.TestRedis;
import java.time.Clock;
import java.time.Duration;
import java.util.List;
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
