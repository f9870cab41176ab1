package dev.weir.actuate;

import static dev.weir.actuate.Actuator.json;
import static dev.weir.testing.TestRedis.until;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.actuate.Actuator.Reply;
import dev.weir.cache.Cache;
import dev.weir.cache.Cached;
import dev.weir.cache.Caches;
import dev.weir.limit.Algorithm;
import dev.weir.limit.Limit;
import dev.weir.limit.MovingClock;
import dev.weir.limit.RateLimited;
import dev.weir.limit.RateLimiter;
import dev.weir.limit.RateLimiters;
import dev.weir.testing.Relay;
import dev.weir.testing.TestRedis;
import java.time.Clock;
import java.time.DayOfWeek;
import java.time.Duration;
import java.time.LocalDate;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.boot.WebApplicationType;
import org.springframework.context.annotation.Bean;
import tools.jackson.databind.node.ObjectNode;

/** Pins the routes and JSON of the endpoint and the health contributor, over HTTP. */
@Tag("redis")
@ParameterizedClass
@EnumSource(names = {"SERVLET", "REACTIVE"})
class EndpointTest {

    private static final List<String> ODD_KEYS = List.of(
            "a/b;c=../d", "2001:db8::1", "ann+1@example.com", "two words & ?#*", "{slot}|", "é漢😀\n", "x ".repeat(200));

    private static Relay relay;
    private static Actuator app;

    @Parameter
    WebApplicationType type;

    static class Plans {

        static final AtomicReference<String> TENANT = new AtomicReference<>("none");

        @Bean
        static Clock weirClock() {
            return new MovingClock();
        }

        @Bean
        static AtomicReference<String> tenant() {
            return TENANT;
        }

        @RateLimited(name = "export", rate = "1/1h", algorithm = Algorithm.SLIDING_LOG, key = "#user", tier = "#plan")
        public void export(String user, Limit plan) {}

        @Cached(name = "plans", ttl = "10m", tables = "Plan")
        public String plans() {
            return UUID.randomUUID().toString();
        }

        @Cached(name = "invoices", ttl = "10m", tags = "'billing'")
        public String invoice(int id) {
            return UUID.randomUUID().toString();
        }
    }

    @BeforeParameterizedClassInvocation
    static void start(WebApplicationType type) {
        relay = Relay.to(TestRedis.single());
        app = new Actuator(Actuator.builder(type, relay.properties())
                .sources(Plans.class)
                .properties(
                        "management.endpoints.web.exposure.include=weir,health",
                        "management.endpoint.weir.access=unrestricted",
                        "management.endpoint.health.show-details=always",
                        "management.endpoint.health.group.ranked.include=weir,ping",
                        "management.endpoint.health.group.ranked.status.order=down,out-of-service,degraded,up,unknown",
                        "management.health.diskspace.enabled=false",
                        "spring.jackson.property-naming-strategy=SNAKE_CASE",
                        "weir.limits.api.rate=1000 per day",
                        "weir.limits.api.zone=Europe/Berlin",
                        "weir.limits.api.paths=/api/**",
                        "weir.limits.api.methods=POST",
                        "weir.limits.api.key=caller.ip",
                        "weir.limits.api.tiers.gold.rate=5/s",
                        "weir.limits.api.tiers.staff.rate=unlimited",
                        "weir.limits.ingest.rate=100000/s",
                        "weir.limits.ingest.prefetch=10ms",
                        "weir.limits.jobs.concurrent=2",
                        "weir.limits.jobs.ban.after=3/1h",
                        "weir.limits.jobs.ban.duration=15m",
                        "weir.limits.off.rate=1/s",
                        "weir.limits.off.enabled=false",
                        "weir.caches.products.null-ttl=5s",
                        "weir.caches.orders.scope=@tenant.get()",
                        "weir.caches.orders.ttl=10m",
                        "weir.caches.invoices.scope=@tenant.get()",
                        "weir.caches.idle.ttl=1h")
                .run());
    }

    @AfterParameterizedClassInvocation
    static void stop() {
        app.close();
        relay.close();
    }

    @Test
    void listsEachLimitWithItsEffectiveSettingsAndItsUses() {
        Reply all = app.get("weir");

        assertThat(all.at("").propertyNames()).containsExactly("enabled", "keyPrefix", "limits", "caches", "allNodes");
        assertThat(all.text("/keyPrefix")).isEqualTo(app.prefix());
        assertThat(all.at("/limits/api/settings")).isEqualTo(json("""
                {'rate': '1000/1d', 'capacity': 1000, 'algorithm': 'fixed-window', 'zone': 'Europe/Berlin',
                 'tiers': {'gold': {'rate': '5/1s', 'capacity': 5, 'algorithm': 'token-bucket'},
                           'staff': {'rate': 'unlimited'}},
                 'onRedisFailure': 'local', 'outbound': false, 'shadow': false, 'enabled': true}"""));
        assertThat(all.at("/limits/api/usedBy"))
                .isEqualTo(json("[{'paths': ['/api/**'], 'httpMethods': ['POST'], 'key': 'caller.ip'}]"));
        assertThat(all.text("/limits/ingest/settings/prefetch")).isEqualTo("PT0.01S");
        assertThat(all.at("/limits/off/decisions"))
                .isEqualTo(json("{'allowed': 0, 'refused': 0, 'shadow': 0, 'degraded': 0}"));
        assertThat(all.at("/limits/log-in/usedBy"))
                .isEqualTo(json("[{'method': 'Shop.logIn(String)', 'key': '#user'}]"));
    }

    @Test
    void listsEachCacheWithItsEffectiveSettingsAndItsMethods() {
        Reply all = app.get("weir");

        assertThat(all.at("/caches/products/settings")).isEqualTo(json("""
                {'ttl': 'PT10M', 'maxIdle': 'PT0S', 'sourceLag': 'PT0S',
                 'localTtl': 'PT1M', 'nullTtl': 'PT5S', 'refreshAfter': 'PT0S', 'staleIfError': 'PT0S',
                 'localSize': 10000, 'localMemory': 33554432, 'maxValueSize': 1048576, 'jitter': 0.1,
                 'loadWait': 'PT10S', 'store': 'redis', 'refresh': 'caller', 'copy': true,
                 'tables': [], 'verify': 0.0, 'enabled': true}"""));
        assertThat(all.at("/caches/products/cachedBy")).isEqualTo(json("['Shop.find(String)']"));
        assertThat(all.at("/caches/products/invalidatedBy")).isEqualTo(json("['Shop.save(String)']"));
        assertThat(all.text("/caches/orders/settings/scope")).isEqualTo("@tenant.get()");
        assertThat(all.at("/caches/idle/localEntries").asInt()).isZero();
        assertThat(all.at("/caches/idle/counts")).isEqualTo(json("""
                {'localHits': 0, 'redisHits': 0, 'misses': 0, 'loads': 0, 'loadFailures': 0, 'staleServes': 0,
                 'unreadable': 0, 'uncached': {'unfit': 0, 'too-large': 0, 'unless': 0, 'null': 0, 'superseded': 0,
                                               'expired': 0, 'transaction': 0, 'no-tables': 0, 'redis-unavailable': 0},
                 'verifications': {'fresh': 0, 'stale': 0}}"""));
        assertThat(((ObjectNode) app.get("weir/caches/IDLE").at("")).without("allNodes"))
                .isEqualTo(all.at("/caches/idle"));
    }

    @Test
    void aPeekChargesNothingAndAResetFreesOneCaller() {
        List.of("ann", "ann", "bob").forEach(app.bean(Shop.class)::logIn);

        assertThat(peek("log-in", "ann").at("/peek")).isEqualTo(json("""
                {'key': 'ann', 'allowed': false, 'degraded': false, 'limit': 2, 'remaining': 0,
                 'retryAfter': 'PT30M', 'resetAfter': 'PT1H', 'tiers': {}}"""));
        assertThat(remaining("log-in", "bob")).isEqualTo(1);
        assertThat(app.delete("weir/limits/log-in", "key", "ann")).isEqualTo(new Reply(200, "{\"key\":\"ann\"}"));
        assertThat(remaining("log-in", "bob")).isEqualTo(1);
        assertThat(remaining("log-in", "ann")).isEqualTo(2);
    }

    @Test
    void aPeekShowsEveryTierAndWithNoKeyTheSharedBudget() {
        limiters().get("api").withTier("gold").tryAcquire(null, 2);
        limiters().get("api").tryAcquire(null, 7);
        Reply shared = app.get("weir/limits/api");

        assertThat(shared.at("/peek/remaining").asInt()).isEqualTo(993);
        assertThat(shared.at("/peek/tiers/gold/remaining").asInt()).isEqualTo(3);
        assertThat(shared.at("/peek/tiers/staff")).isEqualTo(json("{'allowed': true, 'degraded': false}"));
        assertThat(app.delete("weir/limits/api").status()).isEqualTo(200);
        assertThat(app.get("weir/limits/api").at("/peek/tiers/gold/remaining").asInt())
                .isEqualTo(5);
    }

    @Test
    void oddKeysAreFoundAsTheyAreTyped() {
        Shop shop = app.bean(Shop.class);
        for (String key : ODD_KEYS) {
            shop.logIn(key);
            assertThat(remaining("log-in", key)).as(key).isEqualTo(1);
            String asInRedis = peek("log-in", key).text("/peek/key");
            app.delete("weir/limits/log-in", "key", asInRedis);
            assertThat(remaining("log-in", key)).as(key).isEqualTo(2);

            String cached = shop.find(key);
            assertThat(app.delete("weir/caches/products", "key", key).status()).isEqualTo(200);
            assertThat(shop.find(key)).as(key).isNotEqualTo(cached);
        }
    }

    @Test
    void doubleQuotesMarkTextThatLooksLikeAnotherKey() {
        Shop shop = app.bean(Shop.class);
        for (String key : List.of("42", "o'brien", "[a,b]", "100%", "null", "")) {
            shop.logIn(key);
            assertThat(remaining("log-in", '"' + key + '"')).as(key).isEqualTo(1);

            String cached = shop.find(key);
            app.delete("weir/caches/products", "key", '"' + key + '"');
            assertThat(shop.find(key)).as(key).isNotEqualTo(cached);
        }
        assertThat(remaining("log-in", "42")).as("the number").isEqualTo(2);
    }

    @Test
    void aLimitThatOnlyCodeKnowsIsReachedByStatingIt() {
        RateLimiter replies = limiters().of("replies", Limit.of("3/1m"), Limit.of("10/1h"));
        replies.tryAcquire("ann", 2);
        RateLimiter posts = limiters()
                .of(
                        "posts",
                        Limit.of("3/1m").withAlgorithm(Algorithm.LEAKY_BUCKET).withCapacity(9));
        posts.tryAcquire("ann");
        app.bean(Plans.class).export("ann", Limit.of("5/10m"));

        assertThat(app.get("weir/limits/replies").at("").has("peek")).isFalse();
        assertRefused(app.delete("weir/limits/replies", "key", "ann"), 400, "Only code knows the rate");
        assertThat(remaining("replies", "ann", "rate", "3/1m,10/1h")).isEqualTo(1);
        assertThat(remaining("posts", "ann", "rate", "3/m", "algorithm", "Leaky_Bucket", "capacity", "9"))
                .isEqualTo(8);
        assertThat(remaining("export", "ann", "rate", "5/10m")).isEqualTo(4);
        assertThat(remaining("replies", "bob", "rate", "7/day", "zone", " europe/BERLIN"))
                .isEqualTo(7);
        app.delete("weir/limits/replies", "key", "ann", "rate", "3/1m,10/1h");
        assertThat(replies.peek("ann").remaining()).isEqualTo(3);
    }

    @Test
    void invalidatesAKeyATagOrACacheAndNoMore() {
        Shop shop = app.bean(Shop.class);
        String kettle = shop.find("kettle");
        String mug = shop.find("mug/1");
        String pot = shop.find("pot");

        assertThat(app.delete("weir/caches/products", "key", "kettle").at(""))
                .isEqualTo(json("{'key': 'kettle', 'pendingInvalidations': 0}"));
        assertThat(shop.find("kettle")).isNotEqualTo(kettle);
        assertThat(shop.find("mug/1")).isEqualTo(mug);
        assertThat(app.delete("weir/caches", "tag", "shop mug/1").at(""))
                .isEqualTo(json("{'tag': 'shop mug/1', 'pendingInvalidations': 0}"));
        assertThat(shop.find("mug/1")).isNotEqualTo(mug);
        assertRefused(app.delete("weir/caches/products", "kye", "kettle"), 400, "either key");
        assertRefused(app.delete("weir/caches/products", "key", "kettle", "all", "true"), 400, "either key");
        assertRefused(app.delete("weir/caches"), 400, "Give tag");
        assertThat(shop.find("pot")).isEqualTo(pot);
        assertThat(app.delete("weir/caches/products", "all", "true").status()).isEqualTo(200);
        assertThat(shop.find("pot")).isNotEqualTo(pot);
    }

    @Test
    void showsACachesTablesAndInvalidatesOne() {
        Plans plans = app.bean(Plans.class);
        String before = plans.plans();
        assertThat(app.get("weir/caches/plans").at("/tables")).isEqualTo(json("['plan']"));

        app.delete("weir/tables/other");
        assertThat(plans.plans()).isEqualTo(before);
        assertThat(app.delete("weir/tables/shop.PLAN").at(""))
                .isEqualTo(json("{'table': 'shop.PLAN', 'pendingInvalidations': 0}"));
        assertThat(plans.plans()).isNotEqualTo(before);
        assertRefused(app.delete("weir/tables/a,b"), 400, "is not a table");
        assertThat(app.delete("weir/tables/a~2fb").text("/table")).isEqualTo("a/b");
        assertRefused(app.delete("weir/tables/plan", "scope", "a"), 400, "every scope");
    }

    @Test
    void aScopeConfinesAnInvalidationToOneTenant() {
        for (String tenant : List.of("acme inc", "7", "globex")) {
            orders(tenant).put(1, "one");
            orders(tenant).put(2, "two");
        }

        assertRefused(app.delete("weir/caches/orders", "key", "1"), 400, "has a scope");
        assertRefused(app.delete("weir/caches/products", "all", "true", "scope", "7"), 400, "no scope");
        assertThat(app.delete("weir/caches/orders", "key", "1", "scope", "acme inc")
                        .text("/scope"))
                .isEqualTo("acme%20inc");
        app.delete("weir/caches/orders", "all", "true", "scope", "\"7\"");
        assertThat(orders("acme inc").getIfPresent(1)).isEmpty();
        assertThat(orders("acme inc").getIfPresent(2)).contains("two");
        assertThat(orders("7").getIfPresent(2)).isEmpty();
        assertThat(orders("globex").getIfPresent(1)).contains("one");
        app.delete("weir/caches/orders", "all", "true");
        assertThat(orders("globex").getIfPresent(1)).isEmpty();
    }

    @Test
    void anUnquotedKeyOrScopeAlsoNamesTheSameText() {
        List.of("000001", "true", "o'brien").forEach(text -> {
            orders(text).put(text, "one");
            orders(text).put(2, "two");
            String invoice = app.bean(Plans.class).invoice(1);

            assertThat(app.get("weir/caches/orders", "key", text, "scope", text).at("/peek/entries"))
                    .hasSize(1);
            app.delete("weir/caches/orders", "key", text, "scope", text);
            assertThat(orders(text).getIfPresent(text)).isEmpty();
            assertThat(orders(text).getIfPresent(2)).contains("two");
            app.delete("weir/caches/orders", "all", "true", "scope", text);
            assertThat(orders(text).getIfPresent(2)).isEmpty();
            app.delete("weir/caches", "tag", "billing", "scope", text);
            assertThat(app.bean(Plans.class).invoice(1)).isNotEqualTo(invoice);
        });
        orders("7").put(List.of("ann", 1), "a list");
        app.delete("weir/caches/orders", "key", "[ann, 1]", "scope", "7");
        assertThat(orders("7").getIfPresent(List.of("ann", 1))).isEmpty();
        orders("7").put(7, "the number");
        app.delete("weir/caches/orders", "key", "\"7\"", "scope", "7");
        assertThat(orders("7").getIfPresent(7)).contains("the number");
    }

    @Test
    void aValueInAKeyNeedsNeitherItsQuotesNorItsType() {
        Map.of(
                        "[000001,7]", List.of("000001", 7),
                        "MONDAY", DayOfWeek.MONDAY,
                        "[FRIDAY, 2030-01-07]", List.of(DayOfWeek.FRIDAY, LocalDate.of(2030, 1, 7)),
                        "[1,2,3,4,5,6,'7']", List.of("1", 2, "3", 4, "5", 6, "7"))
                .forEach((typed, key) -> {
                    orders("acme").put(key, "kept");
                    assertThat(app.get("weir/caches/orders", "key", typed, "scope", "acme")
                                    .at("/peek/entries"))
                            .hasSize(1);
                    app.delete("weir/caches/orders", "key", typed, "scope", "acme");
                    assertThat(orders("acme").getIfPresent(key)).isEmpty();
                });
    }

    @Test
    void aBrowserGetsTheConsoleAndItsFilesAndNothingElse() {
        Reply page = app.open("weir", "text/html,application/xhtml+xml,*/*;q=0.8");

        assertThat(page.body()).contains("data-access=\"unrestricted\"", "./weir/console/files/js/main.js");
        assertThat(app.open("weir", "*/*").at("/enabled").asBoolean()).isTrue();
        assertThat(app.open("weir/console/files/js/main.js", "*/*").body()).contains("import");
        assertThat(List.of("js/none.js", "js/main.css", "js/Console.class", "css/index.html"))
                .allMatch(file -> app.open("weir/console/files/" + file, "*/*").status() == 404);
    }

    @Test
    void aTagInAScopedCacheIsInvalidatedForOneTenant() {
        Plans plans = app.bean(Plans.class);
        Plans.TENANT.set("initech");
        String ofInitech = plans.invoice(1);
        Plans.TENANT.set("hooli");
        String ofHooli = plans.invoice(1);

        app.delete("weir/caches", "tag", "billing", "scope", "initech");

        assertThat(plans.invoice(1)).isEqualTo(ofHooli);
        Plans.TENANT.set("initech");
        assertThat(plans.invoice(1)).isNotEqualTo(ofInitech);
    }

    @Test
    void aCommandThatRedisRejectsIsNotTakenForAnOutage() {
        TestRedis.single().commands().sadd(app.prefix() + ":l:login:tb:{clash}", "a set");

        assertRefused(peek("log-in", "clash"), 502, "WRONGTYPE");
    }

    @Test
    void noReplyHoldsACachedValue() {
        assertThat(app.bean(Shop.class).find("diary")).startsWith(Shop.SECRET);
        Reply memory = app.get("weir/memory", "top", "1000", "seconds", "60");

        assertThat(memory.body()).contains(app.prefix() + ":c:products:diary");
        assertThat(List.of(
                        memory,
                        app.get("weir"),
                        app.get("weir/caches/products", "key", "diary"),
                        app.delete("weir/caches/products", "key", "diary")))
                .allMatch(reply -> reply.status() == 200)
                .noneMatch(reply -> reply.body().contains(Shop.SECRET));
    }

    @Test
    void aMistakeIsAnsweredWithItsCause() {
        assertRefused(app.get("weir/limits/nope"), 404, "log-in");
        assertRefused(app.delete("weir/caches/nope", "all", "true"), 404, "products");
        assertRefused(app.get("weir/nope"), 404, "limits/{name}");
        assertRefused(app.get("weir/limits/api", "rate", "fast"), 400, "not a rate");
        assertRefused(app.get("weir/limits/api", "rate", "1/s", "algorithm", "magic"), 400, "token-bucket");
        assertRefused(app.get("weir/limits/api", "rate", "1/d", "zone", "Mars"), 400, "Europe/Berlin");
        assertRefused(app.get("weir/limits/api", "capacity", "5"), 400, "give rate");
        assertRefused(app.delete("weir/limits/api", "all", "true"), 400, "one key at a time");
        assertRefused(app.delete("weir/limits/off", "key", "ann"), 409, "disabled");
        assertRefused(app.get("weir/memory", "seconds", "61"), 400, "from 1 to 60");
        assertRefused(app.get("weir/memory", "top", "0"), 400, "from 1 to 1000");
        assertThat(app.get("weir/memory", "top", "many").status()).isEqualTo(400);
        assertThat(app.get("weir").at("/limits").has("nope")).isFalse();
    }

    @Test
    void overridesAndBlocksOneKeyOfAConcurrencyBound() {
        assertThat(app.post("weir/limits/jobs/override", "key", "a/b c", "concurrent", "5", "ttl", "1h30m")
                        .at(""))
                .isEqualTo(json("{'overrides': [{'key': 'a/b%20c', 'concurrent': 5, 'expiresAfter': 'PT1H30M'}]}"));
        Reply raised = peek("jobs", "a/b c");
        assertThat(raised.at("/peek/concurrentRemaining").asInt()).isEqualTo(5);
        assertThat(raised.at("/settings/concurrent").asInt()).isEqualTo(2);
        assertThat(raised.at("/settings/ban")).isEqualTo(json("{'after': '3/1h', 'duration': 'PT15M'}"));

        assertThat(app.post("weir/limits/jobs/block", "key", "a/b c", "duration", "10 minutes")
                        .at(""))
                .isEqualTo(json("{'key': 'a/b%20c', 'duration': 'PT10M'}"));
        assertThat(limiters().get("jobs").tryAcquire("a/b c").blocked()).isTrue();
        assertThat(app.get("weir/limits/jobs").at("/blocked"))
                .isEqualTo(json("[{'key': 'a/b%20c', 'endsAfter': 'PT10M'}]"));

        app.delete("weir/limits/jobs", "key", "a/b c");
        assertThat(app.delete("weir/limits/jobs/override", "key", "a/b c").at(""))
                .isEqualTo(json("{'overrides': []}"));
        assertThat(limiters().get("jobs").peek("a/b c").remaining()).isEqualTo(2);
    }

    @Test
    void aNumberOrUuidThatAnOperatorTypesAlsoNamesTheSameText() {
        RateLimiter jobs = limiters().get("jobs");
        for (Object id : List.of(42, UUID.randomUUID())) {
            String typed = id.toString();
            List<Object> keys = List.of(id, typed);

            app.post("weir/limits/jobs/override", "key", typed, "concurrent", "5", "ttl", "1h");
            app.post("weir/limits/jobs/block", "key", typed, "duration", "1h");
            assertThat(keys)
                    .allMatch(
                            key -> jobs.peek(key).limit() == 5 && jobs.peek(key).blocked());
            assertThat(peek("jobs", typed).at("/peek/asText/blocked").asBoolean())
                    .isTrue();

            app.delete("weir/limits/jobs/override", "key", typed);
            app.delete("weir/limits/jobs", "key", typed);
            assertThat(keys).allMatch(key -> jobs.peek(key).remaining() == 2);
        }
    }

    @Test
    void aResetUnderAMisstatedRateStillFreesTheCaller() {
        RateLimiter digest = limiters().of("digest", Limit.of("1/day"));
        digest.tryAcquire("ann");

        app.delete("weir/limits/digest", "key", "ann", "rate", "1/1h", "algorithm", "sliding-log");

        assertThat(digest.peek("ann").allowed()).isTrue();
    }

    enum Shade {
        TEAL
    }

    @Test
    void aLimitsKeyNeedsNoQuotesInsideAListAndNoTypeBeforeAConstant() {
        RateLimiter jobs = limiters().get("jobs");
        Map.<String, Object>of("[ann,7]", List.of("ann", "7"), "TEAL", Shade.TEAL)
                .forEach((typed, key) -> {
                    jobs.block(key, Duration.ofHours(1));
                    assertThat(peek("jobs", typed)
                                    .at("/peek/otherKeys/0/blocked")
                                    .asBoolean())
                            .isTrue();

                    app.delete("weir/limits/jobs", "key", typed);

                    assertThat(jobs.peek(key).blocked()).isFalse();
                });
    }

    @Test
    void aBadOverrideOrBlockGetsAClearErrorAndChangesNothing() {
        String override = "weir/limits/log-in/override";

        assertRefused(
                app.post("weir/limits/nope/override", "all", "true", "rate", "1/s", "ttl", "1m"),
                404,
                "knows no limit");
        assertRefused(app.post(override, "all", "true", "rate", "1/s"), 400, "give a ttl");
        assertRefused(app.post(override, "all", "true", "rate", "1/s", "ttl", "60"), 400, "has no unit");
        assertRefused(app.post(override, "all", "true", "rate", "1/s", "ttl", "2 years"), 400, "to a year");
        assertRefused(app.post(override, "all", "true", "rate", "fast", "ttl", "1m"), 400, "is not a rate");
        assertRefused(app.post(override, "all", "true", "ttl", "1m"), 400, "one rate, or concurrent");
        assertRefused(app.post(override, "all", "true", "concurrent", "1", "ttl", "1m"), 400, "no concurrency bound");
        assertRefused(app.post(override, "kye", "ann", "rate", "0/s", "ttl", "1m"), 400, "either key");
        assertRefused(app.delete(override), 400, "either key");
        assertRefused(app.post("weir/limits/log-in/block", "key", "ann"), 400, "give a duration");
        assertRefused(app.post("weir/limits/log-in/block", "kye", "ann", "duration", "1m"), 400, "shared=true");
        assertRefused(app.post("weir/limits/off/block", "duration", "1m"), 409, "disabled");
        assertRefused(app.post("weir/limits/log-in/ban", "duration", "1m"), 404, "POST takes");

        assertThat(TestRedis.single().keys(app.prefix() + ":l:*"))
                .noneMatch(key -> key.matches(".*(log-?in|off):.*ban.*"));
        assertThat(app.get("weir/limits/log-in").at("").has("overrides")).isFalse();
    }

    @Test
    void anOutageShowsAndTheApplicationStaysInService() {
        String cached = app.bean(Shop.class).find("lamp");
        assertThat(app.get("health/weir").at("")).isEqualTo(json("""
                {'status': 'UP', 'details': {'primaries': [{'address': '127.0.0.1:%d', 'breaker': 'closed'}],
                                             'channelConnected': true, 'pendingInvalidations': 0}}""".formatted(relay.port())));
        relay.cut();
        try {
            until(() ->
                    app.get("health/weir").text("/details/primaries/0/breaker").equals("open"));
            Reply health = app.get("health");
            assertThat(health.status()).isEqualTo(200);
            assertThat(health.text("/status")).isEqualTo("UP");
            assertThat(health.text("/components/weir/status")).isEqualTo("DEGRADED");
            assertThat(health.text("/components/weir/details/primaries/0/problem"))
                    .contains("unavailable");
            assertThat(app.get("health/weir").status()).isEqualTo(200);
            assertThat(app.get("health/ranked").status()).isEqualTo(200);
            assertThat(app.get("health/ranked").text("/status")).isEqualTo("DEGRADED");

            assertThat(app.get("weir").text("/allNodes/problem")).contains("unavailable");
            assertThat(app.get("weir").at("/allNodes/complete").asBoolean()).isFalse();
            assertThat(app.get("weir/caches/products", "key", "lamp")
                            .at("/peek/complete")
                            .asBoolean())
                    .isFalse();
            assertThat(peek("log-in", "eve").at("/peek/degraded").asBoolean()).isTrue();
            assertRefused(app.delete("weir/limits/log-in", "key", "eve"), 503, "the outcome is unknown");
            assertRefused(
                    app.post("weir/limits/log-in/override", "all", "true", "rate", "1/s", "ttl", "1m"),
                    503,
                    "the outcome is unknown");
            assertRefused(
                    app.post("weir/limits/log-in/block", "key", "eve", "duration", "1m"),
                    503,
                    "the outcome is unknown");
            assertRefused(app.get("weir/memory"), 503, "unavailable");
            Reply accepted = app.delete("weir/caches/products", "key", "lamp");
            assertThat(accepted.status()).isEqualTo(202);
            assertThat(accepted.at("/pendingInvalidations").asInt()).isEqualTo(1);
        } finally {
            relay.restore();
            until(() -> app.get("health/weir").text("/status").equals("UP"));
        }
        assertThat(app.bean(Shop.class).find("lamp")).isNotEqualTo(cached);
        until(() -> TestRedis.single()
                .commands()
                .zrange(app.prefix() + ":{nodes}:changes:endpoint", 0, -1)
                .toString()
                .contains("PENDING"));
        assertThat(app.get("weir/changes").at("/changes").valueStream().limit(4))
                .extracting(change -> change.get("action").asString() + " "
                        + change.get("outcome").asString())
                .containsExactlyInAnyOrder("invalidate pending", "block unknown", "override unknown", "reset unknown");
    }

    private static RateLimiters limiters() {
        return app.bean(RateLimiters.class);
    }

    private static Cache<String> orders(String tenant) {
        Plans.TENANT.set(tenant);
        return app.bean(Caches.class).get("orders", String.class);
    }

    private static Reply peek(String limit, String key, String... more) {
        String[] query = Arrays.copyOf(more, more.length + 2);
        query[more.length] = "key";
        query[more.length + 1] = key;
        return app.get("weir/limits/" + limit, query);
    }

    private static int remaining(String limit, String key, String... more) {
        return peek(limit, key, more).at("/peek/remaining").asInt();
    }

    private static void assertRefused(Reply reply, int status, String cause) {
        assertThat(reply.status()).as(reply.body()).isEqualTo(status);
        assertThat(reply.text("/error")).contains(cause);
    }
}
