package dev.weir.limit;

import static dev.weir.limit.Calls.passed;
import static dev.weir.testing.TestRedis.until;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.weir.limit.internal.override.LiveOverrides;
import dev.weir.limit.internal.registry.LimitUpkeep;
import dev.weir.testing.App;
import dev.weir.testing.TestRedis;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.NullSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;
import org.springframework.web.client.HttpClientErrorException;

/** Bans, and blocks by hand, on two nodes. */
class BansTest extends TwoNodes {

    /** The manual's recipe, with a vendor that answers 429 whenever it is given a pause. */
    static class Quotes {
        private final RateLimiters limiters;

        Quotes(RateLimiters limiters) {
            this.limiters = limiters;
        }

        @RateLimited(name = "vendor", rate = "100/s", outbound = true)
        String quote(Supplier<String> vendor) {
            try {
                return vendor.get();
            } catch (HttpClientErrorException.TooManyRequests ex) {
                String seconds = ex.getResponseHeaders().getFirst("Retry-After");
                limiters.get("vendor").block(null, Duration.ofSeconds(seconds == null ? 60 : Long.parseLong(seconds)));
                throw ex;
            }
        }

        @RateLimited(name = "plans", rate = "10/1h", key = "#customer", tier = "#plan")
        void call(String customer, String plan) {}

        @RateLimited(name = "guarded", rate = "1/1h", key = "#customer", tier = "#plan")
        void guarded(String customer, String plan) {}

        @RateLimited(name = "first", rate = "1/1h", key = "'other ' + #user")
        @RateLimited(name = "login", key = "#user")
        void behindAnother(String user) {}
    }

    @BeforeParameterizedClassInvocation
    static void start(TestRedis redis) {
        startNodes(App.on(redis)
                .quiet()
                .with(Quotes.class)
                .properties(
                        "weir.limits.login.rate=1/10m",
                        "weir.limits.login.ban.after=3/1h",
                        "weir.limits.login.ban.duration=15 minutes",
                        "weir.limits.strict.ban.after=0/s",
                        "weir.limits.strict.ban.duration=1h",
                        "weir.limits.guarded.ban.after=0/s",
                        "weir.limits.guarded.ban.duration=1h",
                        "weir.limits.guarded.tiers.vip.rate=unlimited",
                        "weir.limits.paced.outbound=true",
                        "weir.limits.trial.shadow=true",
                        "weir.limits.trial.ban.after=0/s",
                        "weir.limits.trial.ban.duration=1h",
                        "weir.limits.plans.tiers.vip.rate=unlimited",
                        "weir.limits.plans.tiers.monthly.rate=100/month"));
        // The upkeep of outbound limits runs scripts, which some tests here would count.
        Stream.of(a, b).forEach(node -> node.get(LimitUpkeep.class).stop());
    }

    private static List<Boolean> blocked(int calls, Object key) {
        return IntStream.range(0, calls)
                .mapToObj(i ->
                        limiter(i % 2 == 0 ? a : b, "login").tryAcquire(key).blocked())
                .toList();
    }

    @ParameterizedTest
    @NullSource
    @ValueSource(strings = "203.0.113.2")
    void theFourthRefusalOnAnyNodeBansTheKeyForItsDuration(String key) {
        assertThat(blocked(5, key)).containsExactly(false, false, false, false, true);
        assertThat(limiter(b, "login").tryAcquire("another").allowed()).isTrue();

        CLOCK.advance(ofMinutes(12));
        Decision banned = limiter(b, "login").tryAcquire(key);
        assertThat(banned.retryAfter()).as("though the rate has room").contains(ofMinutes(3));
        assertThat(banned.remaining()).isZero();

        CLOCK.advance(ofMinutes(3));
        assertThat(limiter(a, "login").tryAcquire(key).allowed())
                .as("refusals do not prolong a ban")
                .isTrue();
        assertThat(blocked(4, key)).containsExactly(false, false, false, true);
    }

    @Test
    void aResetLiftsABanAndForgetsTheRefusals() {
        blocked(5, "ann");

        limiter(b, "login").reset("ann");

        assertThat(blocked(5, "ann")).containsExactly(false, false, false, false, true);
    }

    @Test
    void refusalsThatShareARoundTripEachCount() {
        List<CompletableFuture<Decision>> calls = Stream.generate(
                        () -> limiter(a, "login").tryAcquireAsync("ann"))
                .limit(50)
                .toList();

        assertThat(calls.stream().map(CompletableFuture::join))
                .filteredOn(Decision::blocked)
                .hasSize(46);
    }

    @Test
    void aRefusalCountsBesideAnotherLimitsButAPeekDoesNot() {
        passed(4, () -> a.get(Quotes.class).behindAnother("ann"));
        assertThat(limiter(b, "login").peek("ann").blocked()).isFalse();
        assertThat(limiter(b, "login").peek("ann").blocked()).isFalse();

        passed(1, () -> a.get(Quotes.class).behindAnother("ann"));
        assertThat(limiter(b, "login").peek("ann").blocked()).isTrue();
    }

    @Test
    void aCallThatWaitsAndGetsInWasNotRefused() {
        RateLimiter window =
                a.get(RateLimiters.class).of("strict", Limit.of("1/20ms").withAlgorithm(Algorithm.SLIDING_LOG));
        window.tryAcquire("ann");
        long before = redis.scriptCalls();
        CompletableFuture<Decision> waiting = window.acquireAsync("ann", 1, ofMinutes(1));
        until(() -> redis.scriptCalls() > before + 2);

        CLOCK.advance(ofMillis(20));

        assertThat(waiting.join().allowed()).isTrue();
        assertThatThrownBy(() -> window.acquire("ann", 1, ofMillis(5)))
                .isInstanceOfSatisfying(
                        RateLimitExceededException.class,
                        ex -> assertThat(ex.decision().retryAfter()).contains(ofHours(1)));
    }

    @ParameterizedTest
    @NullSource
    @ValueSource(strings = "ann")
    void aBanAddsNoRoundTrip(String key) {
        limiter(a, "login").peek(key);
        long before = redis.scriptCalls();

        blocked(3, key);

        assertThat(redis.scriptCalls() - before).isEqualTo(3);
    }

    @Test
    void afterAVendorsRetryAfterNoNodeCallsItUntilThen() {
        HttpHeaders headers = new HttpHeaders();
        headers.set("Retry-After", "30");
        assertThatThrownBy(() -> a.get(Quotes.class).quote(() -> {
                    throw HttpClientErrorException.create(HttpStatus.TOO_MANY_REQUESTS, "", headers, null, null);
                }))
                .isInstanceOf(HttpClientErrorException.class);

        CLOCK.advance(ofSeconds(29));
        limiter(a, "vendor").block(null, ofMillis(1));
        assertThatThrownBy(() -> b.get(Quotes.class).quote(() -> "called"))
                .isInstanceOfSatisfying(RateLimitExceededException.class, ex -> {
                    assertThat(ex.decision().retryAfter()).contains(ofSeconds(1));
                    assertThat(ex.decision().outbound()).isTrue();
                });

        CLOCK.advance(ofSeconds(1));
        assertThat(b.get(Quotes.class).quote(() -> "called")).isEqualTo("called");
    }

    @Test
    void aCallThatHasItsTurnAlreadyHonoursABlockFromAnotherNode() {
        Limit funnel = Limit.of("1/s").withCapacity(5).withAlgorithm(Algorithm.LEAKY_BUCKET);
        RateLimiter here = a.get(RateLimiters.class).of("paced", funnel);
        here.tryAcquire(null);
        CompletableFuture<Decision> waiting = here.acquireAsync(null, 1, ofSeconds(10));
        until(() -> here.peek(null).remaining() == 3);

        b.get(RateLimiters.class).of("paced", funnel).block(null, ofMinutes(1));

        assertThat(waiting)
                .failsWithin(ofSeconds(15))
                .withThrowableThat()
                .havingCause()
                .isInstanceOfSatisfying(
                        RateLimitExceededException.class,
                        ex -> assertThat(ex.decision().retryAfter()).contains(ofMinutes(1)));
    }

    @Test
    void aCallWaitsOutABlockThatEndsInTime() {
        limiter(b, "vendor").block(null, ofMillis(20));
        long before = redis.scriptCalls();
        CompletableFuture<Decision> waiting = limiter(a, "vendor").acquireAsync(null, 1, ofMinutes(1));
        until(() -> redis.scriptCalls() > before + 2);
        assertThat(waiting).isNotDone();

        CLOCK.advance(ofMillis(20));

        assertThat(waiting.join().remaining()).isEqualTo(99);
    }

    @ParameterizedTest
    @NullSource
    @ValueSource(strings = "acme")
    void aBlockHoldsOnEveryTierOfAnOrdinaryLimitAndKeepsWhatWasUsed(String customer) {
        a.get(Quotes.class).call(customer, "monthly");

        assertThat(limiter(a, "plans").block(customer, ofMinutes(1))).isTrue();

        until(() -> limiter(b, "plans").peek(customer).blocked());
        for (String plan : new String[] {null, "vip", "monthly"}) {
            assertThat(passed(1, () -> b.get(Quotes.class).call(customer, plan)))
                    .as("on %s", plan)
                    .isZero();
            assertThat(passed(1, () -> b.get(Quotes.class).call("another", plan)))
                    .isOne();
        }
        CLOCK.advance(ofMinutes(1));
        assertThat(limiter(b, "plans").withTier("monthly").peek(customer).remaining())
                .isEqualTo(99);
    }

    @ParameterizedTest
    @ValueSource(strings = {"10/1m", "5000/day", "unlimited"})
    void theBlockOfCallsWithNoKeyOutlivesAnOverrideThatCountsElsewhere(String rate) {
        RateLimiter vendor = a.get(RateLimiters.class).of("paced", Limit.of("1000/day"));
        vendor.block(null, ofHours(1));

        vendor.override(Limit.of(rate), ofHours(2));
        assertThat(vendor.tryAcquire(null).blocked()).isTrue();

        vendor.reset(null);
        assertThat(vendor.tryAcquire(null).allowed()).isTrue();
    }

    @Test
    void aBanHoldsWhenItsKeyMovesToAnUnlimitedTier() {
        assertThat(passed(2, () -> a.get(Quotes.class).guarded("ann", "free"))).isOne();

        assertThat(passed(1, () -> b.get(Quotes.class).guarded("ann", "vip"))).isZero();
        assertThat(passed(3, () -> b.get(Quotes.class).guarded("bob", "vip"))).isEqualTo(3);
        CLOCK.advance(ofHours(1));
        assertThat(passed(3, () -> b.get(Quotes.class).guarded("ann", "vip"))).isEqualTo(3);
    }

    @Test
    void aBlockLastsNoLongerThanItsLengthAfterTheClockHasSteppedBack() {
        limiter(a, "login").block("ann", ofMinutes(15));

        CLOCK.advance(ofHours(-5));

        assertThat(limiter(b, "login").tryAcquire("ann").retryAfter()).contains(ofMinutes(15));
        CLOCK.advance(ofMinutes(15));
        assertThat(limiter(b, "login").tryAcquire("ann").allowed()).isTrue();
    }

    @Test
    void aShadowLimitBansNobody() {
        RateLimiter trial = a.get(RateLimiters.class).of("trial", Limit.of("1/1h"));
        assertThat(trial.tryAcquire("acme", 2).shadow()).isTrue();

        trial.override("acme", Limit.of("5000/1h"), ofHours(1));

        assertThat(trial.tryAcquire("acme").allowed()).isTrue();
    }

    @Test
    void aWaitThatRunsOutWhileRedisAnswersCountsAsARefusal() {
        RateLimiter busy = a.get(RateLimiters.class).of("strict", Limit.concurrent(1));
        busy.tryAcquire("ann");

        assertThatThrownBy(() -> busy.acquire("ann", 1, Duration.ofNanos(100_000)))
                .isInstanceOfSatisfying(
                        RateLimitExceededException.class,
                        ex -> assertThat(ex.decision().blocked()).isTrue());
    }

    /** Only a lower bound, which a slow machine cannot break. */
    @Test
    void aBlockThatNodesMustFirstHearOfReturnsNoSoonerThanTheyPoll() {
        RateLimiter unlimited = a.get(RateLimiters.class).of("ordinary", Limit.of("unlimited"));
        long start = System.nanoTime();
        CompletableFuture<Boolean> first = unlimited.blockAsync("ann", ofMinutes(1));
        until(() -> unlimited.peek("ann").blocked());

        unlimited.block("bob", ofSeconds(1));

        assertThat(Duration.ofNanos(System.nanoTime() - start)).isGreaterThan(LiveOverrides.POLL_INTERVAL);
        assertThat(first.join()).isTrue();
    }
}
