package dev.weir.limit;

import static dev.weir.limit.Calls.passed;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.weir.limit.internal.model.LimitStats.Outcome;
import dev.weir.limit.internal.model.NamedLimit;
import dev.weir.limit.internal.registry.LimitRegistry;
import dev.weir.limit.internal.registry.LimitUpkeep;
import dev.weir.testing.App;
import dev.weir.testing.TestRedis;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;

/** The recipes of the manual, through annotations and properties. */
@Tag("redis")
@ParameterizedClass
@MethodSource("dev.weir.testing.TestRedis#both")
@ExtendWith(OutputCaptureExtension.class)
class RecipesTest {

    private static final MovingClock CLOCK = new MovingClock();
    private static final Accounts ACCOUNTS = new Accounts();
    private static App app;
    private static Service service;
    private static RateLimiters limiters;

    private final TestRedis redis;

    RecipesTest(TestRedis redis) {
        this.redis = redis;
    }

    enum Plan {
        FREE,
        PRO,
        NO_LIMIT
    }

    record Completion(int tokens) {}

    public static final class Accounts {
        final Map<String, Limit> limits = new ConcurrentHashMap<>();

        public Limit limitOf(String customer) {
            return limits.get(customer);
        }
    }

    static class Service {
        @RateLimited(name = "per-user", rate = "2/1m", key = "#user")
        @RateLimited(name = "overall", rate = "3/1h")
        void send(String user) {}

        @RateLimited(name = "api", key = "#customer", tier = "#plan")
        void api(String customer, Object plan) {}

        @RateLimited(name = "quota", rate = "1/month", key = "#customer", tier = "@accounts.limitOf(#customer)")
        void report(String customer) {}

        @RateLimited(
                name = "login",
                rate = "5/10m",
                algorithm = Algorithm.SLIDING_LOG,
                key = "#user",
                finalCost = "#error == null ? 0 : 1")
        void login(String user, String password) {
            if (!password.equals("right")) {
                throw new IllegalStateException("wrong password");
            }
        }

        @RateLimited(name = "llm", rate = "1000/1000s", cost = "#estimate", finalCost = "#result.tokens")
        Optional<Completion> complete(int estimate, Integer actual) {
            return Optional.ofNullable(actual).map(Completion::new);
        }

        @RateLimited(name = "vendor", rate = "1/1m", outbound = true, fallbackMethod = "lastKnown")
        String quote(String symbol) {
            return "live " + symbol;
        }

        String lastKnown(String symbol, Decision refusal) {
            return symbol + " refused by " + refusal.name();
        }

        @RateLimited(name = "trial", rate = "1/1m", key = "#user.trim()")
        @RateLimited(name = "enforced", rate = "4/1m")
        void search(String user) {}

        @RateLimited(name = "bulk", rate = "5/1m", key = "#key", cost = "#cost", condition = "!#exempt")
        void bulk(Object key, double cost, boolean exempt) {}

        @RateLimited(rate = "5/1m", key = "caller.header('X-Api-Key')")
        void needsARequest() {}
    }

    @BeforeParameterizedClassInvocation
    static void start(TestRedis redis) {
        app = App.on(redis)
                .quiet()
                .with(Service.class)
                .bean("weirClock", Clock.class, CLOCK)
                .bean("accounts", Accounts.class, ACCOUNTS)
                .properties(
                        "weir.limits.api.rate=1/1m",
                        "weir.limits.api.tiers.free.rate=2/1m",
                        "weir.limits.api.tiers.pro.rate=10/1m",
                        "weir.limits.api.tiers.no-limit.rate=unlimited",
                        "weir.limits.trial.shadow=true")
                .start();
        app.get(LimitUpkeep.class).stop(); // For an outbound limit it runs scripts and writes, which tests here count.
        service = app.get(Service.class);
        limiters = app.get(RateLimiters.class);
    }

    @AfterParameterizedClassInvocation
    static void stop() {
        app.close();
    }

    @BeforeEach
    void reset() {
        limiters.resetAll();
        CLOCK.set(MovingClock.START);
    }

    @Test
    void perUserAndGlobalLimitsAreAllChargedOrNoneAndTheRefusalNamesItsLimit() {
        assertThat(passed(10, () -> service.send("ann"))).isEqualTo(2);
        assertThatThrownBy(() -> service.send("ann")).hasMessageContaining("'per-user'");

        assertThat(passed(10, () -> service.send("bob"))).isEqualTo(1);
        assertThatThrownBy(() -> service.send("bob")).hasMessageContaining("'overall'");
        assertThat(limiters.get("per-user").peek("bob").remaining()).isEqualTo(1);
        assertThatThrownBy(() -> service.send("ann"))
                .as("both refuse, and the longer wait is the true one")
                .hasMessageContaining("'overall'");
    }

    @Test
    void aDecisionIsOneRoundTripForEachSlot() {
        service.send("warm-up");
        long before = redis.scriptCalls();

        service.send("warm-up");

        assertThat(redis.scriptCalls() - before).isEqualTo(redis.isCluster() ? 2 : 1);
    }

    @Test
    void anUpgradeAppliesOnTheNextCallAndKeepsWhatWasUsed() {
        assertThat(passed(20, () -> service.api("acme", Plan.FREE))).isEqualTo(2);
        assertThat(passed(20, () -> service.api("acme", " Pro"))).isEqualTo(8);
        assertThat(passed(20, () -> service.api("acme", Plan.NO_LIMIT))).isEqualTo(20);
    }

    @Test
    void anUnknownTierGetsTheBaseRateAndOneWarning(CapturedOutput output) {
        int before = output.getAll().length();

        assertThat(passed(3, () -> service.api("acme", "gold\nforged line"))).isEqualTo(1);

        assertThat(output.getAll().substring(before)).containsOnlyOnce("has no tier 'gold?forged line'");
    }

    @Test
    void aQuotaFromADatabaseEndsWithTheCustomersMonth() {
        ACCOUNTS.limits.put("tokyo", Limit.of("3/month").withZone(ZoneId.of("Asia/Tokyo")));
        CLOCK.set(Instant.parse("2030-02-28T14:59:59Z"));

        assertThat(passed(5, () -> service.report("tokyo"))).isEqualTo(3);
        assertThat(passed(5, () -> service.report("no plan"))).isEqualTo(1);
        CLOCK.advance(Duration.ofSeconds(1));

        assertThat(passed(5, () -> service.report("tokyo"))).isEqualTo(3);
        assertThat(passed(5, () -> service.report("no plan"))).isZero();
    }

    @Test
    void aPlanFromADatabaseIsResetThroughItsTier() {
        ACCOUNTS.limits.put("weekly", Limit.of("2/week"));
        assertThat(passed(5, () -> service.report("weekly"))).isEqualTo(2);

        limiters.get("quota").withTier(ACCOUNTS.limitOf("weekly")).reset("weekly");

        assertThat(passed(5, () -> service.report("weekly"))).isEqualTo(2);
    }

    @Test
    void onlyFailedLoginsCountAndAResetClearsThem() {
        assertThat(passed(20, () -> service.login("ann", "right"))).isEqualTo(20);
        for (int i = 0; i < 5; i++) {
            assertThatIllegalStateException().isThrownBy(() -> service.login("ann", "guess"));
        }
        assertThat(passed(1, () -> service.login("ann", "right"))).isZero();

        limiters.get("login").reset("ann");

        assertThat(passed(1, () -> service.login("ann", "right"))).isEqualTo(1);
    }

    @Test
    void theTrueTokenCountReplacesTheEstimateAndAnExcessIsDebt() {
        service.complete(500, 100);
        assertThat(limiters.get("llm").peek(null).remaining()).isEqualTo(900);

        service.complete(200, null);
        assertThat(limiters.get("llm").peek(null).remaining())
                .as("the expression failed, so the estimate stands")
                .isEqualTo(700);

        service.complete(100, 1000);
        assertThat(limiters.get("llm").peek(null).retryAfter()).contains(Duration.ofSeconds(301));
    }

    @Test
    void aRefusalCallsTheFallback() {
        assertThat(List.of(service.quote("X"), service.quote("X"))).containsExactly("live X", "X refused by vendor");
    }

    @Test
    void aShadowLimitCountsWhatItWouldRefuseAndRefusesNothing() {
        NamedLimit trial = app.get(LimitRegistry.class).find("trial");

        assertThat(passed(3, () -> service.search("ann"))).isEqualTo(3);
        assertThat(passed(3, () -> service.search(null)))
                .as("its failing key does no harm, and the other limit still holds")
                .isEqualTo(1);

        assertThat(trial.stats().count(Outcome.ALLOWED)).isEqualTo(1);
        assertThat(trial.stats().count(Outcome.SHADOW)).isEqualTo(2);
        assertThat(trial.stats().count(Outcome.REFUSED)).isZero();
    }

    @Test
    void costAndConditionApplyAndNullKeysShareABudget() {
        assertThat(passed(5, () -> service.bulk(null, 1.5, false))).isEqualTo(2);
        assertThat(passed(5, () -> service.bulk(null, 2, true))).isEqualTo(5);
        assertThat(passed(5, () -> service.bulk("null", 2, false))).isEqualTo(2);
        assertThat(limiters.get("bulk").peek(null).remaining()).isEqualTo(1);
    }

    @Test
    void aNegativeCostOrAnUnusableKeyThrowsAndChargesNothing() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> service.bulk("k", -0.5, false))
                .withMessageContainingAll("Service.bulk", "#cost", "not negative");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> service.bulk(new Object(), 1, false))
                .withMessageContainingAll("Service.bulk", "cannot be a key");
        assertThatIllegalStateException()
                .isThrownBy(service::needsARequest)
                .withMessageContainingAll("needsARequest", "not part of an HTTP request");

        assertThat(redis.keys(app.prefix() + ":l:*")).isEmpty();
    }
}
