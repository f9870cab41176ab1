package dev.weir.limit;

import static dev.weir.limit.Calls.passed;
import static dev.weir.testing.TestRedis.until;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import dev.weir.testing.App;
import dev.weir.testing.TestRedis;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Overrides, on two nodes. */
class OverridesTest extends TwoNodes {

    static class Api {
        @RateLimited(name = "api", rate = "10/1h", key = "#customer", tier = "#plan")
        void call(String customer, Object plan) {}

        @RateLimited(name = "off", rate = "10/1h", key = "#customer")
        void disabled(String customer) {}

        @RateLimited(name = "trial", rate = "1/1h")
        void inShadow() {}

        @RateLimited(name = "open", rate = "unlimited", key = "#customer", cost = "#cost")
        void priced(String customer, String cost) {}

        @RateLimited(name = "overall", rate = "10/1h")
        @RateLimited(name = "each", rate = "1/1h", key = "#customer")
        void twice(String customer) {}
    }

    @BeforeParameterizedClassInvocation
    static void start(TestRedis redis) {
        startNodes(App.on(redis)
                .quiet()
                .with(Api.class)
                .properties(
                        "weir.limits.api.tiers.vip.rate=unlimited",
                        "weir.limits.api.tiers.suspended.rate=0/s",
                        "weir.limits.off.enabled=false",
                        "weir.limits.trial.shadow=true",
                        "weir.limits.log.rate=5/1h",
                        "weir.limits.log.algorithm=sliding-log",
                        "weir.limits.log.ban.after=0/s",
                        "weir.limits.log.ban.duration=1h",
                        "weir.limits.exports.rate=9/1h",
                        "weir.limits.exports.concurrent=1"));
    }

    private static void untilOtherNodeHas(long size, String name, String key) {
        until(() -> limiter(b, name).peek(key).limit() == size);
    }

    @Test
    void aRefusedCallerIsNotChargedToASharedBudgetThatAnOverrideAdded() {
        limiter(a, "overall").override(Limit.of("5/1h").withAlgorithm(Algorithm.SLIDING_LOG), ofMinutes(1));
        untilOtherNodeHas(5, "overall", null);
        a.get(Api.class).twice("acme");
        long before = redis.scriptCalls();

        assertThat(passed(1, () -> a.get(Api.class).twice("acme"))).isZero();

        assertThat(redis.scriptCalls() - before)
                .as("the shared budget is only peeked at, so no script hands a permit back")
                .isEqualTo(redis.isCluster() ? 2 : 1);
    }

    @Test
    void anOverrideTightensEveryTierOnAllNodesKeepsWhatWasUsedAndExpires() {
        passed(2, () -> a.get(Api.class).call("acme", null));

        assertThat(limiter(a, "api").override(Limit.of("3/1h"), ofMinutes(1))).isTrue();

        assertThat(limiter(a, "api").peek("acme").limit()).isEqualTo(3);
        untilOtherNodeHas(3, "api", "acme");
        assertThat(passed(5, () -> b.get(Api.class).call("acme", null))).isOne();
        assertThat(passed(5, () -> b.get(Api.class).call("big", "vip"))).isEqualTo(3);
        assertThat(passed(5, () -> b.get(Api.class).call("coded", Limit.of("50/month"))))
                .isEqualTo(3);

        CLOCK.advance(ofMinutes(1));
        assertThat(passed(20, () -> b.get(Api.class).call("acme", null))).isEqualTo(7);
    }

    @Test
    void aKeysOwnOverrideBeatsTheLimitsAndEachCanBeRemoved() {
        limiter(a, "api").override(Limit.of("0/s"), ofHours(1));
        limiter(a, "api").override("a {b} c", Limit.of("20/1h"), ofHours(1));
        limiter(a, "api").override(null, Limit.of("30/1h"), ofHours(1));
        untilOtherNodeHas(30, "api", null);

        assertThat(passed(30, () -> b.get(Api.class).call("a {b} c", null))).isEqualTo(20);
        assertThat(passed(1, () -> b.get(Api.class).call("*", "vip"))).isZero();

        limiter(a, "api").removeOverride();
        untilOtherNodeHas(10, "api", "*");
        assertThat(limiter(b, "api").peek("a {b} c").limit()).isEqualTo(20);
        limiter(a, "api").removeOverride("a {b} c");
        untilOtherNodeHas(10, "api", "a {b} c");
    }

    @Test
    void aNodeThatStartsLaterObeysItOnItsFirstCallAndAsksRedisNothingMore() {
        limiter(a, "api").override(Limit.of("2/1h"), ofHours(1));
        untilOtherNodeHas(2, "api", "acme");

        try (App later = nodes.start()) {
            long before = redis.scriptCalls();
            assertThat(passed(3, () -> later.get(Api.class).call("acme", null))).isEqualTo(2);
            assertThat(redis.scriptCalls() - before).isEqualTo(3);
        }
    }

    @Test
    void anOverrideEnforcesALimitThatIsDisabledOrInShadow() {
        limiter(a, "off").override("acme", Limit.of("1/1h"), ofHours(1));
        limiter(a, "trial").override(Limit.of("2/1h"), ofHours(1));

        assertThat(passed(3, () -> a.get(Api.class).disabled("acme"))).isOne();
        assertThat(passed(30, () -> a.get(Api.class).disabled("another"))).isEqualTo(30);
        assertThat(passed(3, a.get(Api.class)::inShadow)).isEqualTo(2);
    }

    @Test
    void aCostThatCannotBeReadIsNoWayRoundAnOverride() {
        limiter(a, "open").override("acme", Limit.of("1/1h"), ofHours(1));

        a.get(Api.class).priced("another", "x");

        assertThatIllegalArgumentException().isThrownBy(() -> a.get(Api.class).priced("acme", "x"));
    }

    @Test
    void anOverrideLeavesWhatItDoesNotSet() {
        RateLimiter exports = limiter(a, "exports");
        exports.override(Limit.concurrent(2), ofHours(1));
        exports.override("acme", Limit.of("5/1h"), ofHours(1));

        assertThat(Stream.generate(() -> exports.tryAcquire("acme")).limit(3))
                .extracting(Decision::allowed, Decision::limit)
                .containsExactly(tuple(true, 5L), tuple(true, 5L), tuple(false, 2L));
        assertThat(exports.peek("another").limit()).isEqualTo(9);
    }

    @Test
    void anOverrideOfLimitsFromCodeCountsWhereTheOneOfItsPeriodDid() {
        RateLimiter two = a.get(RateLimiters.class).of("two", Limit.of("4/1m"), Limit.of("6/1h"));
        two.tryAcquire("acme", 3);

        two.override(Limit.of("10/1h"), ofHours(1));

        assertThat(two.peek("acme").remaining()).isEqualTo(7);
    }

    @Test
    void aRateOfZeroRefusesEveryCallWithNoRetryAfterAndWithoutRedis() {
        long before = redis.scriptCalls();

        assertThat(passed(3, () -> a.get(Api.class).call("acme", "suspended"))).isZero();
        Decision free = limiter(a, "api").withTier("suspended").tryAcquire("acme", 0);
        assertThatThrownBy(() -> limiter(a, "api").withTier("suspended").acquire("acme", 1, ofHours(1)))
                .hasMessageContaining("allows no calls");

        assertThat(free.allowed()).isFalse();
        assertThat(free.degraded()).isFalse();
        assertThat(free.retryAfter()).isEmpty();
        assertThat(redis.scriptCalls()).isEqualTo(before);
    }

    @Test
    void anOverrideLastsNoLongerThanItsTtlAfterTheClockHasSteppedBack() {
        limiter(a, "api").override(Limit.of("0/s"), Duration.ofMinutes(15));

        CLOCK.advance(Duration.ofHours(-5));

        try (App later = nodes.start()) {
            assertThat(limiter(later, "api").tryAcquire("ann").allowed()).isFalse();
            CLOCK.advance(Duration.ofMinutes(15));
            assertThat(limiter(later, "api").tryAcquire("ann").allowed()).isTrue();
        }
    }

    @Test
    void shuttingALimitBansNobody() {
        limiter(a, "log").override(Limit.of("0/s"), ofHours(1));
        assertThat(limiter(a, "log").tryAcquire("acme").allowed()).isFalse();

        limiter(a, "log").removeOverride();

        assertThat(limiter(a, "log").tryAcquire("acme").allowed()).isTrue();
    }

    @Test
    void shuttingALimitStopsACallThatHasItsTurnAlready() {
        RateLimiter paced = a.get(RateLimiters.class).of("paced", Limit.of("1/s"));
        paced.tryAcquire("acme");
        CompletableFuture<Decision> waiting = paced.acquireAsync("acme", 1, ofMinutes(1));

        paced.override(Limit.of("0/s"), ofHours(1));

        assertThat(waiting).failsWithin(ofSeconds(15)).withThrowableThat().withMessageContaining("allows no calls");
    }

    @Test
    void aBadOverrideIsRefusedAndChangesNothing() {
        RateLimiter log = limiter(a, "log");
        Limit one = Limit.of("1/1h");

        for (Duration ttl : new Duration[] {null, Duration.ZERO, ofSeconds(-1), Duration.ofDays(367)}) {
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> log.override(one, ttl))
                    .withMessageContaining("always expires");
        }
        assertThatIllegalArgumentException()
                .isThrownBy(() -> log.override(Limit.of("20000/1h"), ofHours(1)))
                .withMessageContaining("SLIDING_WINDOW");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> log.override(one.withConcurrent(1), ofHours(1)))
                .withMessageContaining("concurrent: unlimited");
        assertThatIllegalArgumentException().isThrownBy(() -> log.override(new Object(), one, ofHours(1)));

        assertThat(log.peek("acme").limit()).isEqualTo(5);
        assertThat(redis.keys(a.prefix() + ":l:*")).isEmpty();
    }

    @Test
    void pastAThousandOverridesANewOneIsRefusedButOneCanStillBeChanged() {
        long expires = ChronoUnit.MICROS.between(Instant.EPOCH, CLOCK.instant().plusSeconds(60));
        redis.commands()
                .hset(
                        a.prefix() + ":l:overrides",
                        IntStream.range(0, 999)
                                .boxed()
                                .collect(Collectors.toMap(i -> "api:" + i, i -> expires + " rate=1/1h")));
        RateLimiter api = limiter(a, "api");
        api.override("last", Limit.of("2/1h"), ofHours(1));

        assertThatThrownBy(() -> api.override("more", Limit.of("2/1h"), ofHours(1)))
                .isInstanceOf(IllegalStateException.class)
                .hasMessageContaining("1000 overrides");
        assertThat(api.peek("more").limit()).isEqualTo(10);
        assertThat(api.override(7, Limit.of("3/1h"), ofHours(1))).isTrue();

        CLOCK.advance(ofMinutes(1));
        assertThat(api.override("more", Limit.of("2/1h"), ofHours(1)))
                .as("expired ones make room")
                .isTrue();
        assertThat(redis.commands().hkeys(a.prefix() + ":l:overrides"))
                .containsOnly(":version", "api:last", "api:7", "api:more");
    }

    @ParameterizedTest
    @EnumSource
    void anOverrideWithAnotherPeriodIsEnforcedBesideAQuota(Algorithm algorithm) {
        RateLimiter quota =
                a.get(RateLimiters.class).of("quota", Limit.of("5/month").withAlgorithm(algorithm));
        quota.tryAcquire("spent", 5);

        quota.override(Limit.of("20/1m"), ofHours(1));
        quota.override("tight", Limit.of("2/1m"), ofHours(1));

        assertThat(passed(10, () -> quota.acquire("spent", 1, Duration.ZERO))).isZero();
        assertThat(passed(10, () -> quota.acquire("tight", 1, Duration.ZERO))).isEqualTo(2);
        quota.override(Limit.of("0/s"), ofHours(1));
        quota.override("spent", Limit.of("20/1m"), ofHours(1));
        assertThat(quota.tryAcquire("spent").allowed())
                .as("one that is let through a shut limit")
                .isFalse();
        quota.removeOverride();
        quota.removeOverride("tight");
        assertThat(quota.peek("tight").remaining())
                .as("the quota was charged meanwhile")
                .isEqualTo(3);
    }

    @Test
    void anOverrideOfTheSamePeriodOrAnUnlimitedOneLiftsAQuota() {
        RateLimiter quota = a.get(RateLimiters.class).of("quota", Limit.of("3/s"), Limit.of("5/month"));
        quota.tryAcquire("acme", 3);

        quota.override(Limit.of("8/month"), ofHours(1));
        assertThat(passed(10, () -> quota.acquire("acme", 1, Duration.ZERO))).isEqualTo(5);
        quota.override(Limit.of("unlimited"), ofHours(1));
        assertThat(passed(10, () -> quota.acquire("acme", 1, Duration.ZERO))).isEqualTo(10);
    }
}
