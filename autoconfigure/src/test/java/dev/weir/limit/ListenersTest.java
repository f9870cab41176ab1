package dev.weir.limit;

import static dev.weir.limit.Calls.passed;
import static dev.weir.testing.TestRedis.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.weir.limit.internal.engine.DecisionEvents;
import dev.weir.testing.App;
import dev.weir.testing.TestRedis;
import java.time.Clock;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.annotation.Bean;

@Tag("redis")
@ExtendWith(OutputCaptureExtension.class)
class ListenersTest {

    private final Queue<Decision> heard = new ConcurrentLinkedQueue<>();
    private final App.Builder nodes = App.on(TestRedis.single())
            .with(Api.class)
            .bean("weirClock", Clock.class, new MovingClock())
            .bean("audit", RateLimitListener.class, heard::add)
            .properties(
                    "weir.limits.quota.tiers.Pro-Plan.rate=20/month",
                    "weir.limits.quota.tiers.vip.rate=unlimited",
                    "weir.limits.trial.shadow=true");

    static class Api {
        @RateLimited(name = "burst", rate = "1/1m", concurrent = "5", key = "#customer", fallbackMethod = "later")
        @RateLimited(name = "quota", rate = "10/month", key = "#customer", tier = "#plan")
        String call(long customer, String plan) {
            return "ok";
        }

        String later(long customer, String plan) {
            return "later";
        }

        @RateLimited(name = "trial", rate = "1/1h")
        void inShadow() {}
    }

    /** The manual's recipe. */
    static class Notices {
        @Bean
        RateLimitListener quotaNotice(RateLimiters limiters, Queue<Object> mails) {
            RateLimiter once = limiters.of("quota-notice", Limit.of("1/month"));
            return decision -> {
                if (decision.name().equals("quota")
                        && decision.allowed()
                        && decision.remaining() <= decision.limit() / 5
                        && once.tryAcquire(decision.key()).allowed()) {
                    mails.add(decision.key());
                }
            };
        }
    }

    @Test
    void aListenerHearsEachLimitsDecisionOnEveryNodeBeforeItStops() {
        try (App a = nodes.start()) {
            a.get(Api.class).call(7, "PRO_PLAN");
            a.get(RateLimiters.class).get("quota").peek(7);
        }
        try (App b = nodes.start()) {
            assertThat(b.get(Api.class).call(7, null)).isEqualTo("later");
            b.get(Api.class).call(8, "vip");
            passed(2, b.get(Api.class)::inShadow);
        }

        assertThat(heard)
                .extracting(
                        Decision::name,
                        Decision::key,
                        Decision::tier,
                        Decision::allowed,
                        Decision::unlimited,
                        Decision::shadow)
                .containsExactly(
                        tuple("burst", 7L, null, true, false, false),
                        tuple("quota", 7L, "Pro-Plan", true, false, false),
                        tuple("burst", 7L, null, false, false, false),
                        tuple("burst", 8L, null, true, false, false),
                        tuple("quota", 8L, "vip", true, true, false),
                        tuple("trial", null, null, true, false, false),
                        tuple("trial", null, null, true, false, true));
    }

    @Test
    void aRefusalFromMemoryIsHeardWithItsKey() {
        try (App app = App.on(TestRedis.single())
                .bean("audit", RateLimitListener.class, heard::add)
                .start()) {
            RateLimiter limiter = app.get(RateLimiters.class).of("flood", Limit.of("1/1h"));
            IntStream.range(0, 1001).forEach(i -> limiter.tryAcquire("mallory"));
        }

        assertThat(heard)
                .filteredOn(decision -> !decision.allowed())
                .hasSize(1000)
                .extracting(Decision::key)
                .containsOnly("mallory");
    }

    @Test
    void aCustomerGetsOneNoticeAtEightyPercentWhicheverNodesItCalls() {
        Queue<Object> mails = new ConcurrentLinkedQueue<>();
        App.Builder noticing = nodes.with(Notices.class)
                .customize(context -> context.getBeanFactory().registerSingleton("mails", mails));
        try (App a = noticing.start();
                App b = noticing.start()) {
            a.get(RateLimiters.class).get("quota").tryAcquire("below", 7);
            for (App node : List.of(a, b, a, b, a)) {
                node.get(RateLimiters.class).get("quota").tryAcquire("acme", 2);
            }
        }

        assertThat(mails).containsExactly("acme");
    }

    @Test
    void aListenerThatThrowsOrBlocksHarmsNoCallAndNoOtherListener(CapturedOutput log) {
        CompletableFuture<Boolean> unstuck = new CompletableFuture<>();
        AtomicInteger failures = new AtomicInteger();
        App.Builder node = nodes.bean("stuck", RateLimitListener.class, decision -> unstuck.join())
                .bean("broken", RateLimitListener.class, decision -> {
                    throw new AssertionError(failures.incrementAndGet());
                });
        try (App app = node.start()) {
            assertThat(passed(3, app.get(Api.class)::inShadow)).isEqualTo(3);

            until(() -> heard.size() == 3 && failures.get() == 3);
            unstuck.complete(true);
        }
        assertThat(log.getAll()).containsOnlyOnce("RateLimitListener 'broken' failed");
    }

    @Test
    void aListenerThatIsFarBehindMissesAllowedCallsFirstAndThatIsCounted() {
        CompletableFuture<Boolean> unstuck = new CompletableFuture<>();
        App.Builder node = App.builder()
                .properties("weir.redis.enabled=false")
                .bean("slow", RateLimitListener.class, decision -> {
                    heard.add(decision);
                    unstuck.join();
                });
        try (App app = node.start()) {
            RateLimiters limiters = app.get(RateLimiters.class);
            limiters.of("open", Limit.of("unlimited")).tryAcquire(null);
            until(() -> heard.size() == 1);

            for (String rate : List.of("unlimited", "0/s")) {
                IntStream.range(0, 10_005)
                        .forEach(i -> limiters.of("any", Limit.of(rate)).tryAcquire(i));
            }

            assertThat(app.get(DecisionEvents.class).dropped().sum()).isEqualTo(10);
            unstuck.complete(true);
        }
        assertThat(heard).filteredOn(decision -> !decision.allowed()).hasSize(10_000);
    }
}
