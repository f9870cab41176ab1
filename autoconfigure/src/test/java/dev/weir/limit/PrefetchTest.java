package dev.weir.limit;

import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import dev.weir.testing.App;
import dev.weir.testing.TestRedis;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** The bucket holds 1,000 permits and gains 100 in the prefetch time. Unless the clock moves, no stock lapses. */
class PrefetchTest extends TwoNodes {

    /** The ninth call makes a key busy, and orders twice what the first eight used. */
    private static final int CALLS_UNTIL_BUSY = 9;

    private static final int FIRST_STOCK = 16;

    static class Search {
        @RateLimited(name = "api", key = "'k'")
        String plain() {
            return "ok";
        }

        @RateLimited(name = "api", key = "'k'")
        CompletableFuture<String> future() {
            return CompletableFuture.completedFuture("ok");
        }

        @RateLimited(name = "api", key = "'k'", maxWait = "1s")
        Mono<String> waiting() {
            return Mono.just("ok");
        }

        @RateLimited(name = "api", key = "'k'")
        Flux<String> stream() {
            return Flux.just("ok");
        }

        @RateLimited(name = "api", key = "'k'")
        @RateLimited(name = "per-user", rate = "1/1h", key = "#user")
        void stacked(String user) {}
    }

    @BeforeParameterizedClassInvocation
    static void start(TestRedis redis) {
        startNodes(App.on(redis)
                .quiet()
                .with(Search.class)
                .properties(
                        "weir.defaults.limit.prefetch=10 ms",
                        "weir.limits.api.rate=10000/s",
                        "weir.limits.api.capacity=1000",
                        "weir.limits.banning.rate=10000/s",
                        "weir.limits.banning.capacity=1000",
                        "weir.limits.banning.ban.after=0/s",
                        "weir.limits.banning.ban.duration=1h",
                        "weir.limits.off.rate=10000/s",
                        "weir.limits.off.prefetch=0",
                        "weir.limits.window.rate=10000/s",
                        "weir.limits.window.algorithm=fixed-window"));
    }

    private static long admitted(App node, String limit, int calls) {
        return Stream.generate(() -> limiter(node, limit).tryAcquire("k"))
                .limit(calls)
                .filter(Decision::allowed)
                .count();
    }

    /** A peek always asks Redis. */
    private static long charged(String limit) {
        Decision state = limiter(b, limit).peek("k");
        return state.limit() - state.remaining();
    }

    private static void takeFirstStock(String limit) {
        assertThat(admitted(a, limit, CALLS_UNTIL_BUSY)).isEqualTo(CALLS_UNTIL_BUSY);
        assertThat(charged(limit)).isEqualTo(CALLS_UNTIL_BUSY + FIRST_STOCK);
    }

    @Test
    void aBusyKeyIsAdmittedFromMemoryAndItsRemainingCountsDown() {
        takeFirstStock("api");
        long scripts = redis.scriptCalls();

        List<Decision> decisions = Stream.generate(() -> limiter(a, "api").tryAcquire("k"))
                .limit(FIRST_STOCK)
                .toList();

        assertThat(redis.scriptCalls()).isEqualTo(scripts);
        assertThat(decisions).allMatch(decision -> decision.allowed() && !decision.degraded());
        assertThat(decisions.stream().map(Decision::remaining))
                .startsWith(991L, 990L)
                .endsWith(976L);
    }

    @Test
    void stockIsAlwaysChargedFirstIsAtMostTheRefillAndLeavesHalfTheBucket() {
        long largestStock = 0;
        long before = 0;
        for (int calls = 1; calls <= 1000; calls++) {
            assertThat(admitted(a, "api", 1)).isOne();
            long charged = charged("api");
            assertThat(charged).isGreaterThanOrEqualTo(calls);
            if (charged - before > 1) {
                assertThat(charged - 1).as("in use after an order").isLessThanOrEqualTo(500);
            }
            largestStock = Math.max(largestStock, charged - calls);
            before = charged;
        }

        assertThat(largestStock).isEqualTo(100);
        assertThat(admitted(a, "api", 1)).isZero();
    }

    @Test
    void racingNodesNeverAdmitMoreThanTheBucketHolds() {
        long admitted = IntStream.range(0, 16)
                .mapToObj(thread -> CompletableFuture.supplyAsync(
                        () -> admitted(thread % 2 == 0 ? a : b, "api", 200), task -> new Thread(task).start()))
                .toList()
                .stream()
                .mapToLong(CompletableFuture::join)
                .sum();

        assertThat(admitted).isBetween(800L, 1000L);
    }

    @Test
    void aKeyThatIsNotBusyTakesNoStock() {
        for (int i = 0; i < 30; i++) {
            CLOCK.advance(ofMillis(10));
            assertThat(admitted(a, "api", 3)).isEqualTo(3);
            assertThat(charged("api")).isEqualTo(3);
        }
    }

    @Test
    void oneCostlyCallDoesNotMakeAKeyBusy() {
        limiter(a, "api").tryAcquire("k", 80);
        limiter(a, "api").tryAcquire("k", 1);

        assertThat(charged("api")).isEqualTo(81);
    }

    @Test
    void aDebtEndsTheStock() {
        takeFirstStock("api");
        RateLimiter api = limiter(a, "api");

        api.settle(api.tryAcquire("k"), 100_000);

        assertThat(admitted(a, "api", 1)).isZero();
    }

    @Test
    void anOrderFollowsWhatWasUsedInThePrefetchTime() {
        takeFirstStock("api");
        admitted(a, "api", 11);
        CLOCK.advance(ofMillis(10));

        admitted(a, "api", 1);

        assertThat(charged("api"))
                .as("the ninth call, 11 from stock, and this one")
                .isEqualTo(12 + 1);
    }

    @Test
    void stockLapsesUnused() {
        takeFirstStock("api");
        CLOCK.advance(ofMillis(10));
        assertThat(limiter(b, "api").tryAcquire("k", 1000).allowed()).isTrue();

        assertThat(admitted(a, "api", 1)).isZero();
    }

    @ParameterizedTest
    @ValueSource(strings = {"off", "window"})
    void aDefaultLeavesOutWindowsAndLimitsThatTurnItOff(String limit) {
        admitted(a, limit, 50);

        assertThat(charged(limit)).isEqualTo(50);
    }

    @Test
    void everyReturnKindDrawsOnTheStock() {
        takeFirstStock("api");
        Search search = a.get(Search.class);
        long scripts = redis.scriptCalls();

        assertThat(List.of(
                        search.plain(),
                        search.future().join(),
                        search.waiting().block(),
                        search.stream().blockLast()))
                .containsOnly("ok");

        assertThat(redis.scriptCalls()).isEqualTo(scripts);
        assertThat(limiter(a, "api").tryAcquire("k").remaining()).isEqualTo(991 - 4);
    }

    @Test
    void aCallThatAnotherLimitRefusesIsChargedNothing() {
        takeFirstStock("api");
        Search search = a.get(Search.class);
        search.stacked("ann");

        for (int i = 0; i < 5; i++) {
            assertThatExceptionOfType(RateLimitExceededException.class).isThrownBy(() -> search.stacked("ann"));
        }

        assertThat(admitted(a, "api", 1000)).isEqualTo(1000 - CALLS_UNTIL_BUSY - 1);
    }

    @Test
    void aCallFromStockIsRefundedOnlyWhatItHasInUse() {
        takeFirstStock("api");
        RateLimiter api = limiter(a, "api");
        List<Decision> drawn =
                Stream.generate(() -> api.tryAcquire("k")).limit(FIRST_STOCK).toList();
        api.settle(drawn.get(0), 0);
        assertThat(charged("api")).isEqualTo(24);
        CLOCK.advance(ofMillis(1));
        limiter(b, "api").tryAcquire("k", 100);

        drawn.stream().skip(1).forEach(decision -> api.settle(decision, 0));

        assertThat(charged("api")).as("the other node's permits stay in use").isBetween(100L, 101L);
    }

    @Test
    void aBlockHoldsOnItsOwnNodeAtOnceAndOnAnotherWhenTheStockLapses() {
        takeFirstStock("banning");
        admitted(b, "banning", CALLS_UNTIL_BUSY);

        limiter(a, "banning").block("k", ofHours(1));

        assertThat(limiter(a, "banning").tryAcquire("k").blocked()).isTrue();
        CLOCK.advance(ofMillis(10));
        assertThat(limiter(b, "banning").tryAcquire("k").blocked()).isTrue();
    }

    @Test
    void aRefusedOrderCountsTowardsNoBan() {
        limiter(b, "banning").tryAcquire("k", 600);

        assertThat(admitted(a, "banning", 400)).isEqualTo(400);
    }

    @Test
    void aResetDropsTheStock() {
        takeFirstStock("api");

        limiter(a, "api").reset("k");

        assertThat(admitted(a, "api", 1)).isOne();
        assertThat(charged("api")).isOne();
    }

    @Test
    void anOverrideBeatsTheStock() {
        takeFirstStock("api");

        limiter(a, "api").override("k", Limit.of("5/s"), ofHours(1));
        try {
            assertThat(admitted(a, "api", 1)).isZero();
        } finally {
            limiter(a, "api").removeOverride("k");
            TestRedis.until(() -> limiter(b, "api").peek("k").limit() == 1000);
        }
    }
}
