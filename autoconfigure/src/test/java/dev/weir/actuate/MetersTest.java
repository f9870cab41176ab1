package dev.weir.actuate;

import static dev.weir.testing.TestRedis.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.weir.cache.Caches;
import dev.weir.limit.Decision;
import dev.weir.limit.Limit;
import dev.weir.limit.MovingClock;
import dev.weir.limit.RateLimiter;
import dev.weir.limit.RateLimiters;
import dev.weir.manual.Section;
import dev.weir.testing.App;
import dev.weir.testing.Relay;
import dev.weir.testing.TestRedis;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Clock;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.springframework.boot.micrometer.metrics.autoconfigure.MetricsAutoConfiguration;
import org.springframework.boot.micrometer.metrics.autoconfigure.export.simple.SimpleMetricsExportAutoConfiguration;

@Tag("redis")
class MetersTest {

    @Test
    void namesTypesAndTagsAreFixedAndHoldNoCallersKey() {
        try (App app = metered(App.on(TestRedis.single())).start()) {
            app.get(Shop.class).logIn("ann");
            app.get(Shop.class).find("kettle");

            assertThat(meters(app))
                    .containsExactlyInAnyOrder(
                            "COUNTER weir.limit.decisions limit=log-in outcome=allowed",
                            "COUNTER weir.limit.decisions limit=log-in outcome=refused",
                            "COUNTER weir.limit.decisions limit=log-in outcome=shadow",
                            "COUNTER weir.limit.decisions limit=log-in outcome=degraded",
                            "COUNTER weir.limit.events.dropped ",
                            "COUNTER weir.limit.permits change=charged limit=log-in",
                            "COUNTER weir.limit.permits change=refunded limit=log-in",
                            "TIMER weir.limit.waits limit=log-in",
                            "GAUGE weir.limit.calls.waiting limit=log-in",
                            "GAUGE weir.limit.calls.active limit=log-in",
                            "GAUGE weir.limit.overrides limit=log-in",
                            "GAUGE weir.limit.blocks limit=log-in",
                            "COUNTER weir.cache.invalidations cache=products kind=key",
                            "COUNTER weir.cache.invalidations cache=products kind=clear",
                            "COUNTER weir.cache.invalidations cache=* kind=tag",
                            "COUNTER weir.cache.invalidations cache=* kind=table",
                            "COUNTER weir.cache.invalidations cache=* kind=clear",
                            "COUNTER weir.cache.hits cache=products level=local",
                            "COUNTER weir.cache.hits cache=products level=redis",
                            "COUNTER weir.cache.misses cache=products",
                            "TIMER weir.cache.loads cache=products",
                            "COUNTER weir.cache.load.failures cache=products",
                            "COUNTER weir.cache.stale.serves cache=products",
                            "COUNTER weir.cache.unreadable cache=products",
                            "COUNTER weir.cache.verifications cache=products outcome=fresh",
                            "COUNTER weir.cache.verifications cache=products outcome=stale",
                            "COUNTER weir.cache.uncached cache=products reason=no-tables",
                            "COUNTER weir.cache.uncached cache=products reason=unfit",
                            "COUNTER weir.cache.uncached cache=products reason=too-large",
                            "COUNTER weir.cache.uncached cache=products reason=unless",
                            "COUNTER weir.cache.uncached cache=products reason=null",
                            "COUNTER weir.cache.uncached cache=products reason=superseded",
                            "COUNTER weir.cache.uncached cache=products reason=expired",
                            "COUNTER weir.cache.uncached cache=products reason=transaction",
                            "COUNTER weir.cache.uncached cache=products reason=redis-unavailable",
                            "GAUGE weir.cache.local.entries cache=products",
                            "GAUGE weir.cache.invalidations.pending ",
                            "GAUGE weir.cache.channel.connected ",
                            "TIMER weir.redis.latency ",
                            "GAUGE weir.redis.breakers state=open",
                            "GAUGE weir.redis.breakers state=closed");
        }
    }

    @Test
    void theManualsAlertsNameMetersAndTagsThatExist() {
        Pattern selector = Pattern.compile("(weir_\\w+)(?:\\{(\\w+)=~?\"([^\"]+)\"})?");
        String rules =
                Section.at("operations.md#what-to-alert-on").blocks("yaml").get(0);
        try (App app = metered(App.on(TestRedis.single())).start()) {
            assertThat(selector.matcher(rules).results()).hasSize(7).allSatisfy(alert -> {
                String name =
                        alert.group(1).replaceAll("_(total|seconds_max)$", "").replace('_', '.');
                String type = alert.group(1).endsWith("_total")
                        ? "COUNTER"
                        : alert.group(1).endsWith("_max") ? "TIMER" : "GAUGE";
                List<String> series = meters(app).stream()
                        .filter(meter -> meter.startsWith(type + " " + name + " "))
                        .toList();
                assertThat(series).as(name).isNotEmpty();
                if (alert.group(2) != null) {
                    assertThat(alert.group(3).split("\\|"))
                            .allMatch(value ->
                                    series.stream().anyMatch(meter -> meter.endsWith(alert.group(2) + "=" + value)));
                }
            });
        }
    }

    @Test
    void decisionsAreCountedByOutcomeAlsoForALimitThatCodeNamesLater() {
        App.Builder builder =
                App.on(TestRedis.single()).properties("weir.limits.trial.rate=1/1h", "weir.limits.trial.shadow=true");
        try (App app = metered(builder).start()) {
            RateLimiter late = app.get(RateLimiters.class).of("late", Limit.of("2/1h"));
            for (int i = 0; i < 5; i++) {
                late.tryAcquire("ann");
                app.get(RateLimiters.class).get("trial").tryAcquire("ann");
            }
            late.peek("ann");

            assertThat(value(app, "weir.limit.decisions", "limit", "late", "outcome", "allowed"))
                    .isEqualTo(2);
            assertThat(value(app, "weir.limit.decisions", "limit", "late", "outcome", "refused"))
                    .isEqualTo(3);
            assertThat(value(app, "weir.limit.decisions", "limit", "trial", "outcome", "shadow"))
                    .isEqualTo(4);
            assertThat(value(app, "weir.limit.decisions", "limit", "trial", "outcome", "refused"))
                    .isZero();
            var latency = app.get(MeterRegistry.class).get("weir.redis.latency").timer();
            until(() -> latency.count() >= 7);
            assertThat(latency.totalTime(TimeUnit.NANOSECONDS)).isPositive();
        }
    }

    @Test
    void permitsAreCountedOnceAtTheirFinalCostAndDecisionsByTier() {
        App.Builder builder = App.on(TestRedis.single())
                .properties(
                        "weir.limits.api.rate=10/1h",
                        "weir.limits.api.outbound=true",
                        "weir.limits.api.tiers.gold.rate=100/1h");
        try (App app = metered(builder).start()) {
            RateLimiter api = app.get(RateLimiters.class).get("api");
            api.settle(api.tryAcquire("ann", 4), 1);
            api.settle(api.withTier("GOLD").tryAcquire("bob", 20), 25);
            api.settle(api.tryAcquire("ann", 11), 50);

            assertThat(value(app, "weir.limit.permits", "limit", "api", "change", "charged"))
                    .isEqualTo(29);
            assertThat(value(app, "weir.limit.permits", "limit", "api", "change", "refunded"))
                    .isEqualTo(3);
            assertThat(value(app, "weir.limit.decisions", "limit", "api", "outcome", "allowed"))
                    .isEqualTo(2);
            assertThat(value(app, "weir.limit.tier.decisions", "tier", "gold", "outcome", "allowed"))
                    .isEqualTo(1);
            assertThat(value(app, "weir.limit.tier.decisions", "tier", "(base)", "outcome", "refused"))
                    .isEqualTo(1);
        }
    }

    @Test
    void inShadowNoMoreIsRefundedThanWasCharged() {
        try (App app = metered(App.on(TestRedis.single()).properties("weir.defaults.limit.shadow=true"))
                .start()) {
            RateLimiter two = app.get(RateLimiters.class).of("two", Limit.of("1000/1d"), Limit.of("10/1h"));
            two.tryAcquire("ann", 10);
            two.settle(two.tryAcquire("ann", 10), 1);

            assertThat(value(app, "weir.limit.permits", "limit", "two", "change", "charged"))
                    .isEqualTo(20);
            assertThat(value(app, "weir.limit.permits", "limit", "two", "change", "refunded"))
                    .isEqualTo(9);
        }
    }

    @Test
    void callsInProgressWaitsOverridesAndBlocksShowWhileTheyLast() {
        App.Builder builder = App.on(TestRedis.single())
                .properties(
                        "weir.limits.jobs.concurrent=1",
                        "weir.limits.jobs.ban.after=9/1h",
                        "weir.limits.jobs.ban.duration=1m");
        try (App app = metered(builder).start()) {
            RateLimiter jobs = app.get(RateLimiters.class).get("jobs");
            Decision running = jobs.tryAcquire("ann");
            CompletableFuture<Decision> next = jobs.acquireAsync("ann", 1, Duration.ofMinutes(1));
            until(() -> value(app, "weir.limit.calls.waiting", "limit", "jobs") == 1);
            assertThat(value(app, "weir.limit.calls.active", "limit", "jobs")).isEqualTo(1);

            jobs.release(running);
            jobs.release(next.join());
            jobs.override("bob", Limit.of("1/s"), Duration.ofMinutes(1));
            List.of("eve", "mallory").forEach(key -> jobs.block(key, Duration.ofMinutes(1)));

            until(() -> value(app, "weir.limit.waits", "limit", "jobs") == 1);
            assertThat(value(app, "weir.limit.calls.waiting", "limit", "jobs")).isZero();
            assertThat(value(app, "weir.limit.calls.active", "limit", "jobs")).isZero();
            assertThat(value(app, "weir.limit.overrides", "limit", "jobs")).isEqualTo(1);
            assertThat(value(app, "weir.limit.blocks", "limit", "jobs")).isEqualTo(2);
        }
    }

    @Test
    void eachWriteCountsOnceForWhatItInvalidates() {
        try (App app = metered(App.on(TestRedis.cluster())).start()) {
            Caches caches = app.get(Caches.class);
            app.get(Shop.class).save("7");
            app.get(Shop.class).save("kettle");
            caches.get("products", String.class).invalidateAll();
            caches.invalidateTag("shop");
            caches.invalidateTable("product");
            caches.invalidateAll();

            assertThat(value(app, "weir.cache.invalidations", "cache", "products", "kind", "key"))
                    .isEqualTo(2);
            assertThat(value(app, "weir.cache.invalidations", "cache", "products", "kind", "clear"))
                    .isEqualTo(1);
            assertThat(List.of("tag", "table", "clear"))
                    .allMatch(kind -> value(app, "weir.cache.invalidations", "cache", "*", "kind", kind) == 1);
        }
    }

    @Test
    void aCacheCountsHitsByLevelLoadsAndWhatItDidNotStore() {
        App.Builder builder = metered(App.on(TestRedis.single()));
        try (App other = builder.start();
                App app = builder.start()) {
            other.get(Shop.class).find("kettle");
            Shop shop = app.get(Shop.class);
            List.of("kettle", "kettle", "kettle", "mug", "skip").forEach(shop::find);
            assertThatIllegalStateException().isThrownBy(() -> shop.find("broken"));

            assertThat(value(app, "weir.cache.hits", "level", "redis")).isEqualTo(1);
            assertThat(value(app, "weir.cache.hits", "level", "local")).isEqualTo(2);
            assertThat(value(app, "weir.cache.misses")).isEqualTo(3);
            assertThat(value(app, "weir.cache.load.failures")).isEqualTo(1);
            assertThat(value(app, "weir.cache.uncached", "reason", "unless")).isEqualTo(1);
            assertThat(value(app, "weir.cache.local.entries")).isEqualTo(2);
            var loads = app.get(MeterRegistry.class).get("weir.cache.loads").functionTimer();
            assertThat(loads.count()).isEqualTo(3);
            assertThat(loads.totalTime(TimeUnit.NANOSECONDS)).isPositive();
        }
    }

    @Test
    void aStaleServeIsCounted() {
        MovingClock clock = new MovingClock();
        App.Builder builder = App.on(TestRedis.single())
                .bean("weirClock", Clock.class, clock)
                .properties("weir.defaults.cache.ttl=10m", "weir.defaults.cache.stale-if-error=1h");
        try (App app = metered(builder).start()) {
            var prices = app.get(Caches.class).get("prices", String.class);
            prices.get("tea", () -> "old");
            clock.advance(Duration.ofMinutes(11));

            assertThat(prices.get("tea", () -> {
                        throw new IllegalStateException("The database is down");
                    }))
                    .isEqualTo("old");
            assertThat(value(app, "weir.cache.stale.serves", "cache", "prices")).isEqualTo(1);
        }
    }

    @Test
    void anOutageShowsAndClears() {
        try (Relay relay = Relay.to(TestRedis.single());
                App app = metered(App.on(relay)).start()) {
            assertThat(value(app, "weir.redis.breakers", "state", "closed")).isEqualTo(1);
            relay.cut();
            until(() -> value(app, "weir.redis.breakers", "state", "open") == 1
                    && value(app, "weir.cache.channel.connected") == 0);
            app.get(Shop.class).logIn("ann");
            app.get(Shop.class).find("kettle");
            app.get(Shop.class).save("kettle");

            assertThat(value(app, "weir.redis.breakers", "state", "closed")).isZero();
            assertThat(value(app, "weir.limit.decisions", "outcome", "degraded"))
                    .isEqualTo(1);
            assertThat(value(app, "weir.cache.uncached", "reason", "redis-unavailable"))
                    .isEqualTo(1);
            assertThat(value(app, "weir.cache.invalidations.pending")).isEqualTo(1);

            relay.restore();
            until(() -> value(app, "weir.redis.breakers", "state", "open") == 0
                    && value(app, "weir.cache.channel.connected") == 1
                    && value(app, "weir.cache.invalidations.pending") == 0);
        }
    }

    @Test
    void knowingNoPrimaryCountsAsAnOpenBreaker() {
        try (Relay relay = Relay.to(TestRedis.single())) {
            relay.cut();
            App.Builder builder = App.builder().properties("spring.data.redis.cluster.nodes=127.0.0.1:" + relay.port());
            try (App app = metered(builder).start()) {
                assertThat(app.gateway().primaries()).isEmpty();
                assertThat(value(app, "weir.redis.breakers", "state", "open")).isEqualTo(1);
            }
        }
    }

    @Test
    void thereAreNoMetersWhileWeirIsOff() {
        try (App app = metered(App.builder().properties("weir.enabled=false")).start()) {
            assertThat(meters(app)).isEmpty();
        }
    }

    private static App.Builder metered(App.Builder builder) {
        return builder.with(Shop.class)
                .autoConfigure(MetricsAutoConfiguration.class, SimpleMetricsExportAutoConfiguration.class);
    }

    private static double value(App app, String name, String... tags) {
        Meter meter = app.get(MeterRegistry.class).get(name).tags(tags).meter();
        return meter.measure().iterator().next().getValue();
    }

    private static List<String> meters(App app) {
        return app.get(MeterRegistry.class).getMeters().stream()
                .map(Meter::getId)
                .filter(id -> id.getName().startsWith("weir"))
                .map(id -> id.getTags().stream()
                        .map(tag -> tag.getKey() + "=" + tag.getValue())
                        .collect(Collectors.joining(" ", id.getType() + " " + id.getName() + " ", "")))
                .toList();
    }
}
