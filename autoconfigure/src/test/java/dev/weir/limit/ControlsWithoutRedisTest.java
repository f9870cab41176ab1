package dev.weir.limit;

import static dev.weir.limit.Calls.passed;
import static dev.weir.testing.TestRedis.until;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.weir.cache.Cache;
import dev.weir.cache.Caches;
import dev.weir.testing.App;
import dev.weir.testing.Relay;
import dev.weir.testing.Shop;
import dev.weir.testing.TestRedis;
import java.time.Clock;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Mono;

/** Concurrency bounds, bans and overrides when Redis is cut off, slow to answer, or not used at all. */
@Tag("redis")
class ControlsWithoutRedisTest {

    private static final String[] LIMITS = {
        "weir.limits.exports.concurrent=2",
        "weir.limits.api.rate=10/1h",
        "weir.limits.open.rate=10/1h",
        "weir.limits.open.on-redis-failure=allow",
        "weir.limits.login.rate=1/1h",
        "weir.limits.login.ban.after=2/1h",
        "weir.limits.login.ban.duration=2h"
    };

    private final MovingClock clock = new MovingClock();
    private final Relay relay = Relay.to(TestRedis.single());
    private final App.Builder nodes = App.on(relay).with(Exports.class).properties(LIMITS);

    static class Exports {
        @RateLimited("exports")
        Mono<String> export() {
            return Mono.just("done");
        }
    }

    @AfterEach
    void stop() {
        relay.close();
    }

    private App start(String... properties) {
        return nodes.bean("weirClock", Clock.class, clock)
                .properties(properties)
                .start();
    }

    private static RateLimiter limiter(App node, String name) {
        return node.get(RateLimiters.class).get(name);
    }

    private void cutOff(App node) {
        relay.cut();
        until(() -> !node.gateway().isAvailable("any"));
    }

    @Test
    void aNodeCountsItsOwnCallsInAnOutageAndTellsRedisOfThemAfterwards() {
        try (App app = start()) {
            RateLimiter exports = limiter(app, "exports");
            Decision before = exports.tryAcquire("acme");
            cutOff(app);

            Decision during = exports.tryAcquire("acme");
            assertThat(during.allowed() && during.degraded()).isTrue();
            assertThat(exports.tryAcquire("acme").allowed()).isFalse();
            exports.release(before);
            assertThat(exports.peek("acme").remaining()).isOne();

            clock.advance(ofSeconds(9));
            relay.restore();
            until(() -> {
                Decision seen = exports.peek("acme");
                return !seen.degraded() && seen.remaining() == 1;
            });
            exports.release(during);
            until(() -> exports.peek("acme").remaining() == 2);
        }
    }

    @Test
    void aCallThatEndedInAnOutageIsReleasedAfterwardsAndNeedNotLapse() {
        try (App app = start()) {
            RateLimiter exports = limiter(app, "exports");
            Decision before = exports.tryAcquire("acme");
            cutOff(app);
            exports.release(before);

            relay.restore();

            until(() -> TestRedis.single().keys(app.prefix() + ":l:exports:*").isEmpty());
            assertThat(exports.peek("acme").remaining()).isEqualTo(2);
        }
    }

    @Test
    void aCallThatIsCancelledWhileRedisAnswersKeepsNoPermit() {
        try (App app = start()) {
            RateLimiter exports = limiter(app, "exports");
            exports.peek(null);
            long before = TestRedis.single().scriptCalls();
            relay.freeze();

            app.get(Exports.class).export().subscribe().dispose();
            exports.tryAcquireAsync(null).cancel(true);
            relay.restore();

            until(() -> TestRedis.single().scriptCalls() >= before + 3);
            until(() -> exports.peek(null).remaining() == 2);
        }
    }

    @Test
    void knownBansAndOverridesHoldInAnOutageAndNewOnesSayThatRedisWasNotReached() {
        try (App app = start()) {
            RateLimiter login = limiter(app, "login");
            IntStream.range(0, 4).forEach(i -> login.tryAcquire("known"));
            limiter(app, "open").override(Limit.of("0/s"), ofHours(3));
            cutOff(app);
            clock.advance(ofHours(1));

            assertThat(login.tryAcquire("known").retryAfter()).contains(ofHours(1));
            assertThat(Stream.generate(() -> login.tryAcquire("new").blocked()).limit(4))
                    .containsExactly(false, false, false, true);
            assertThat(limiter(app, "open").tryAcquire("any").allowed()).isFalse();

            RateLimiter api = limiter(app, "api");
            assertThat(api.override(Limit.of("1/1h"), ofHours(1))).isFalse();
            assertThat(api.peek("acme").limit()).isEqualTo(10);
            assertThat(api.block("acme", ofHours(1))).isFalse();
            assertThat(api.tryAcquire("acme").blocked()).isTrue();
        }
    }

    @Test
    void aListenerHearsTheDecisionsThatAreMadeInAnOutage() {
        Queue<Decision> heard = new ConcurrentLinkedQueue<>();
        try (App app = nodes.bean("audit", RateLimitListener.class, heard::add).start()) {
            cutOff(app);
            limiter(app, "login").tryAcquire("ann");
            limiter(app, "login").tryAcquire("ann");
            limiter(app, "open").tryAcquire("ann");
        }

        assertThat(heard)
                .extracting(Decision::name, Decision::allowed, Decision::degraded)
                .containsExactly(tuple("login", true, true), tuple("login", false, true), tuple("open", true, true));
    }

    @Test
    void aNodeThatWasCutOffLearnsOfAnOverrideWhenItIsBack() {
        try (App cutOff = start();
                App other = start(TestRedis.single().properties())) {
            cutOff(cutOff);
            limiter(other, "api").override(Limit.of("1/1h"), ofHours(1));

            relay.restore();

            until(() -> limiter(cutOff, "api").peek("acme").limit() == 1);
        }
    }

    /** Under Redis's own clock, a node repeats refusals from memory. */
    @Test
    void rememberedRefusalsHideNeitherARefusalFromABanNorALocalReleaseOrReset() {
        try (App app = nodes.start()) {
            RateLimiter login = limiter(app, "login");
            assertThat(Stream.generate(() -> login.tryAcquire("ann").blocked()).limit(5))
                    .containsExactly(false, false, false, true, true);
            login.reset("ann");
            assertThat(login.tryAcquire("ann").allowed()).isTrue();

            RateLimiter exports = limiter(app, "exports");
            Decision first = exports.tryAcquire("acme");
            assertThat(Stream.generate(() -> exports.tryAcquire("acme").allowed())
                            .limit(3))
                    .containsExactly(true, false, false);
            exports.release(first);
            assertThat(exports.tryAcquire("acme").allowed()).isTrue();
        }
    }

    @Test
    void allOfItWorksInMemoryWithRedisTurnedOff() {
        try (App app = start("weir.redis.enabled=false")) {
            RateLimiter exports = limiter(app, "exports");
            Decision first = exports.tryAcquire("acme");
            assertThat(Stream.generate(() -> exports.tryAcquire("acme").allowed())
                            .limit(2))
                    .containsExactly(true, false);
            exports.release(first);
            assertThat(exports.peek("acme").remaining()).isOne();

            RateLimiter login = limiter(app, "login");
            assertThat(Stream.generate(() -> login.tryAcquire("ann").blocked()).limit(4))
                    .containsExactly(false, false, false, true);
            RateLimiter api = limiter(app, "api");
            assertThat(api.block("acme", ofHours(1)) && api.override(Limit.of("1/1h"), ofHours(1)))
                    .isTrue();
            assertThat(api.peek("acme").blocked()).isTrue();
            assertThat(api.peek("other").limit()).isOne();

            app.get(RateLimiters.class).resetAll();
            assertThat(exports.peek("acme").remaining()).isEqualTo(2);
            assertThat(login.peek("ann").allowed()).isTrue();
            assertThat(api.peek("acme").remaining()).isEqualTo(10);
        }
    }

    @Test
    void aNodeHoldsFiftyThousandPermitsAtMost() {
        try (App app = start("weir.redis.enabled=false")) {
            RateLimiter exports = limiter(app, "exports");
            List<Decision> held =
                    IntStream.range(0, 50_000).mapToObj(exports::tryAcquire).toList();
            assertThat(held).allMatch(Decision::allowed);

            Decision past = exports.tryAcquire("one more");
            assertThat(!past.allowed() && past.degraded()).isTrue();

            exports.release(held.get(0));
            assertThat(exports.tryAcquire("one more").allowed()).isTrue();
        }
    }

    @Test
    void withWeirTurnedOffTheyDoNothing() {
        try (App app = start("weir.enabled=false")) {
            RateLimiter api = limiter(app, "api");

            assertThat(api.block("acme", ofHours(1))
                            && api.override(Limit.of("0/s"), ofHours(1))
                            && api.removeOverride("acme"))
                    .isTrue();

            Decision decision = api.tryAcquire("acme");
            api.release(decision);
            assertThat(decision.allowed() && decision.unlimited()).isTrue();
        }
    }

    /** The manual's way to run an existing test suite. */
    @Test
    void onePropertySwitchesLimitsOffAndKeepsCaches() {
        Shop.Database database = new Shop.Database();
        try (App app = Shop.in(nodes, database)
                .properties("weir.defaults.limit.enabled=false", "weir.redis.enabled=false")
                .start()) {
            assertThat(Stream.generate(() -> limiter(app, "login").tryAcquire("ann"))
                            .limit(9))
                    .allMatch(Decision::allowed);
            assertThat(passed(200, () -> app.get(Shop.class).order("ann"))).isEqualTo(200);

            Cache<String> cache = app.get(Caches.class).get("texts", String.class);
            assertThat(Stream.of("first", "second").map(text -> cache.get("key", () -> text)))
                    .containsOnly("first");
        }
    }
}
