package dev.weir.actuate;

import static dev.weir.actuate.Actuator.json;
import static dev.weir.testing.TestRedis.until;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.annotation.JsonIgnore;
import dev.weir.actuate.internal.nodes.Nodes;
import dev.weir.cache.Cached;
import dev.weir.cache.Caches;
import dev.weir.internal.stats.ChangeLog;
import dev.weir.limit.Limit;
import dev.weir.limit.MovingClock;
import dev.weir.limit.RateLimited;
import dev.weir.limit.RateLimiter;
import dev.weir.limit.RateLimiters;
import dev.weir.testing.App;
import dev.weir.testing.Relay;
import dev.weir.testing.TestRedis;
import java.time.Clock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.CacheEvict;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.cache.interceptor.CacheResolver;
import org.springframework.context.annotation.Bean;
import tools.jackson.databind.JsonNode;

/** What one node says of the calls that others have served. Only the node that is asked has the endpoint. */
class AllNodesTest {

    private static App.Builder shop(App.Builder builder) {
        return builder.with(Shop.class);
    }

    private static App withEndpoint(App.Builder builder) {
        return builder.properties(Operator.EXPOSED).start();
    }

    @ParameterizedTest
    @MethodSource("dev.weir.testing.TestRedis#both")
    void countsAndTopKeysAreThoseOfAllNodes(TestRedis redis) {
        App.Builder shop = shop(App.on(redis));
        try (App asked = withEndpoint(shop);
                App other = shop.start()) {
            List.of("ann", "bob").forEach(asked.get(RateLimiters.class).get("log-in")::tryAcquire);
            List.of("ann", "ann", "ann").forEach(other.get(RateLimiters.class).get("log-in")::tryAcquire);
            List.of("kettle", "kettle", "skip").forEach(asked.get(Shop.class)::find);
            List.of("kettle", "kettle", "skip", "<b>").forEach(other.get(Shop.class)::find);
            other.get(RateLimiters.class).of("only-there", Limit.of("9/1h")).tryAcquire(7, 5);
            Operator operator = new Operator(asked);

            var limit = inBackground(() -> operator.limit("logIn"));
            var elsewhere = inBackground(() -> operator.limit("only-there"));
            var cache = inBackground(() -> operator.cache("products", null, null));
            JsonNode overview = operator.overview().get("allNodes");

            assertThat(overview.get("complete").asBoolean()).isTrue();
            assertThat(overview.get("nodes")).hasSize(2);
            assertIs(
                    overview.at("/limits/log-in/lastMinute"),
                    "{'allowed': 3, 'refused': 2, 'shadow': 0, 'degradedAllowed': 0, 'degradedRefused': 0}");
            assertThat(overview.at("/limits/only-there/counts/permits").asInt()).isEqualTo(5);
            assertThat(limit.join().at("/decisions/allowed").asInt())
                    .as("this node's own")
                    .isEqualTo(2);
            assertIs(
                    limit.join().at("/allNodes/mostUsed"),
                    "[{'key': 'ann', 'permits': 2}, {'key': 'bob', 'permits': 1}]");
            assertIs(limit.join().at("/allNodes/mostRefused"), "[{'key': 'ann', 'refusals': 2}]");
            assertIs(elsewhere.join().at("/allNodes/mostUsed"), "[{'key': '7', 'permits': 5}]");
            JsonNode products = cache.join().get("allNodes");
            assertIs(
                    products.get("hotKeys"),
                    "[{'key': 'kettle', 'reads': 4}, {'key': 'skip', 'reads': 2}, {'key': '%3cb%3e', 'reads': 1}]");
            assertThat(products.at("/hitRatio/local").asDouble()).isEqualTo(2 / 7.0);
            assertThat(products.at("/hitRatio/redis").asDouble()).isEqualTo(1 / 7.0);
            assertThat(products.at("/uncached/unless").asInt()).isEqualTo(2);
            assertThat(Duration.parse(products.get("loadTimeSaved").asString()).toMillis())
                    .isEqualTo(3 * products.at("/counts/loadMicros").asLong() / 4 / 1000);

            assertThat(redis.keys(asked.prefix() + ":{nodes}:*"))
                    .hasSize(6)
                    .allMatch(key -> redis.commands().pttl(key) > 0);
        }
    }

    static class Awkward {
        record Member(String name, @JsonIgnore String hash) {}

        @Cached("logins")
        public Member login() {
            return new Member("ann", "hunter2");
        }

        @Cached("tasks")
        public Object task() {
            return (Runnable) () -> {};
        }
    }

    @Test
    void whyAnotherNodeKeptAValueOutOfRedisShows() {
        App.Builder nodes = App.on(TestRedis.single())
                .with(Awkward.class)
                .properties("management.endpoints.web.exposure.include=weir");
        try (App asked = nodes.start();
                App other = nodes.start()) {
            other.get(Awkward.class).login();
            other.get(Awkward.class).task();

            JsonNode logins = new Operator(asked).cache("logins", null, null).get("allNodes");
            JsonNode tasks = new Operator(asked).cache("tasks", null, null).get("allNodes");

            assertThat(logins.at("/counts/keptLocal").asInt()).isOne();
            assertThat(logins.at("/why/keptLocal").toString()).contains("hash").doesNotContain("hunter2");
            assertThat(tasks.at("/counts/unfit").asInt()).isOne();
            assertThat(tasks.at("/why/unfit").toString()).contains("lambda");
        }
    }

    @Test
    void whatVerifyFoundOnAnotherNodeShows() {
        App.Builder shop = shop(App.on(TestRedis.single())).properties("weir.caches.products.verify=100%");
        try (App asked = withEndpoint(shop);
                App other = shop.start()) {
            List.of("kettle", "kettle").forEach(other.get(Shop.class)::find);
            Operator operator = new Operator(asked);

            TestRedis.until(() -> operator.cache("products", null, null)
                            .at("/allNodes/counts/verifiedStale")
                            .asInt()
                    == 1);
            assertThat(operator.cache("products", null, null)
                            .at("/counts/verifications/stale")
                            .asInt(-1))
                    .as("this node's own")
                    .isZero();
        }
    }

    @Test
    void aNodeThatIsCutOffShowsAsSilentAndOneThatStopsIsGone() {
        try (Relay relay = Relay.to(TestRedis.single());
                App asked = withEndpoint(shop(App.on(TestRedis.single())))) {
            Operator operator = new Operator(asked);
            App other = shop(App.on(relay))
                    .properties("weir.key-prefix=" + asked.prefix(), "local.server.port=81")
                    .start();
            relay.cut();

            JsonNode all = operator.overview().get("allNodes");
            assertThat(all.get("complete").asBoolean()).isFalse();
            assertThat(all.at("/nodes/1/name").asString()).endsWith(":81");
            assertThat(all.at("/nodes/1/answering").asBoolean()).isFalse();

            relay.restore();
            until(() -> operator.overview().at("/allNodes/complete").asBoolean());
            other.close();
            until(() -> operator.overview().at("/allNodes/nodes").size() == 1);
        }
    }

    @Test
    void whenRedisLosesTheListTheNodesAreBackOnItBeforeTheAnswer() {
        App.Builder shop = shop(App.on(TestRedis.single()));
        try (App asked = withEndpoint(shop);
                App other = shop.start()) {
            TestRedis.single().commands().del(other.prefix() + ":{nodes}:seen");

            assertThat(new Operator(asked).overview().at("/allNodes/nodes")).hasSize(2);
        }
    }

    @Test
    void aFullRedisStillCarriesTheSummaries() {
        try (TestRedis redis = TestRedis.start()) {
            App.Builder shop = shop(App.on(redis));
            try (App asked = withEndpoint(shop);
                    App other = shop.start()) {
                other.get(Shop.class).logIn("ann");
                redis.commands().configSet("maxmemory", "1");

                assertIs(
                        new Operator(asked).limit("log-in").at("/allNodes/mostUsed"), "[{'key': 'ann', 'permits': 1}]");
            }
        }
    }

    @Test
    void whatIsNoSummaryIsPassedOverAndDeadNodesAreForgotten() {
        try (App asked = withEndpoint(shop(App.on(TestRedis.single())))) {
            var redis = TestRedis.single().commands();
            String base = asked.prefix() + ":{nodes}:";
            long now = TestRedis.single().millis();
            redis.hset(
                    base + "seen", Map.of("new", now + " odd:1", "dead", (now - 200_000) + " dead:1", "junk", "junk"));
            redis.hset(
                    base + "seen",
                    "killed",
                    (now - 9_000) + " " + asked.get(Nodes.class).name());
            redis.hset(base + "summary:all", Map.of("new", now + " junk", "dead", "0 junk"));
            redis.zadd(base + "changes:endpoint", 1, "1\tLATER_ACTION");
            Operator operator = new Operator(asked);

            assertThat(operator.overview().at("/allNodes/nodes").findValuesAsString("answering"))
                    .containsExactly("true", "false");
            assertThat(operator.changes().get("changes")).isEmpty();
            assertThat(redis.hkeys(base + "seen")).hasSize(3).contains("new", "killed");
            assertThat(redis.hkeys(base + "summary:all")).doesNotContain("dead");
        }
    }

    @Test
    void anEntryIsDescribedWhileItIsValidAndALookupIsNoRead() {
        MovingClock clock = new MovingClock();
        App.Builder shop = shop(App.on(TestRedis.cluster()))
                .bean("weirClock", Clock.class, clock)
                .properties(
                        "weir.defaults.cache.jitter=0",
                        "weir.caches.products.tables=product",
                        "weir.caches.idle.max-idle=100s",
                        "weir.caches.idle.ttl=never");
        try (App app = withEndpoint(shop)) {
            Operator operator = new Operator(app);
            List.of("a", "b").forEach(app.get(Shop.class)::find);
            app.get(Caches.class).get("idle", String.class).put(7, "seven");
            clock.advance(Duration.ofSeconds(90));

            assertIs(operator.cache("products", "a", null).get("peek"), """
                    {'complete': true, 'entries': [{'key': 'a', 'age': 'PT1M30S', 'expiresAfter': 'PT8M30S', 'size': 16,
                                                    'tags': ['shop%20a'], 'tables': ['product']}], 'key': 'a'}""");
            assertThat(operator.cache("products", "a", null)
                            .at("/allNodes/hotKeys/0/reads")
                            .asInt())
                    .isEqualTo(1);
            app.get(Caches.class).invalidateTag("shop a");
            assertThat(operator.cache("products", "a", null).at("/peek/entries"))
                    .isEmpty();
            assertThat(operator.cache("products", "b", null).at("/peek/entries"))
                    .hasSize(1);
            app.get(Caches.class).invalidateTable("product");
            assertThat(operator.cache("products", "b", null).at("/peek/entries"))
                    .isEmpty();

            assertThat(operator.cache("idle", "7", null)
                            .at("/peek/entries/0/expiresAfter")
                            .asString())
                    .isEqualTo("PT20S");
            clock.advance(Duration.ofSeconds(20));
            assertThat(operator.cache("idle", "7", null).at("/peek/entries")).isEmpty();
        }
    }

    @Test
    void aCopyThatOutlivesItsEntryInRedisIsFound() {
        try (App app = withEndpoint(shop(App.on(TestRedis.single())))) {
            app.get(Shop.class).find("kettle");
            TestRedis.single().commands().del(app.prefix() + ":c:products:kettle");

            assertThat(new Operator(app)
                            .cache("products", "kettle", null)
                            .at("/peek/entries")
                            .findValues("node"))
                    .hasSize(1);
        }
    }

    @Test
    void aClearByCodeThatRedisHasMissedIsListedAsPending() {
        try (Relay relay = Relay.to(TestRedis.single());
                App app = withEndpoint(shop(App.on(relay)))) {
            relay.cut();
            app.get(Caches.class).get("products", String.class).invalidateAll();

            until(() -> new Operator(app)
                    .changes()
                    .at("/changes/0/outcome")
                    .asString("")
                    .equals("pending"));
        }
    }

    @Test
    void anEntryInAnotherNodesMemoryIsFound() {
        App.Builder shop = shop(App.on(TestRedis.single())).properties("weir.caches.products.store=local");
        try (App asked = withEndpoint(shop);
                App other = shop.properties("local.server.port=81").start()) {
            assertThat("Aa".hashCode()).isEqualTo("BB".hashCode());
            List.of("Aa", "BB").forEach(other.get(Shop.class)::find);

            JsonNode entries = new Operator(asked).cache("products", "Aa", null).at("/peek/entries");

            assertThat(entries).hasSize(1);
            assertThat(entries.at("/0/node").asString()).endsWith(":81");
            assertIs(entries.at("/0/tags"), "['shop%20Aa']");
        }
    }

    @Test
    @ExtendWith(OutputCaptureExtension.class)
    void changesAreLoggedAndListedOnEveryNodeAndAFloodByCodePushesOutNoOther(CapturedOutput log) {
        App.Builder shop = shop(App.on(TestRedis.cluster())).properties(Operator.EXPOSED);
        try (App asked = shop.start()) {
            try (App other = shop.start()) {
                new Operator(other).remove("ann\nINFO forged", "limits", "log-in", "42", null);
                new Operator(other).remove(null, "caches", "products", null, null);
                RateLimiter limiter = other.get(RateLimiters.class).get("log-in");
                limiter.override("acme", Limit.of("9/s").withCapacity(20), Duration.ofMinutes(90));
                for (int i = 0; i < 300; i++) {
                    other.get(RateLimiters.class)
                            .of("limit" + i % 3, Limit.of("1/s"))
                            .reset("user" + i);
                }
            }
            until(() -> new Operator(asked).changes().get("changes").size() == 23);

            assertThat(new Operator(asked).changes().get("changes").valueStream())
                    .filteredOn(change -> !change.path("limit").asString("").startsWith("limit"))
                    .extracting(change -> Stream.of("action", "limit", "cache", "key", "detail", "author")
                            .filter(change::has)
                            .map(field -> change.get(field).asString())
                            .collect(Collectors.joining(" ")))
                    .containsExactlyInAnyOrder(
                            "reset log-in 42 ann?INFO forged",
                            "clear products anonymous",
                            "override log-in acme 9/1s, capacity 20 for 1h30m AllNodesTest.changesAreLoggedAndListedOnEveryNodeAndAFloodByCodePushesOutNoOther");
            assertThat(log.getAll())
                    .contains(
                            "reset: limit 'log-in', key 42, by ann?INFO forged",
                            "clear: cache 'products', by anonymous",
                            "override: limit 'log-in', key acme")
                    .doesNotContain("user0");
        }
    }

    record Login(String user, String password) {}

    record Attempt(Login login, int number) {}

    record Setting(String key) {}

    @EnableCaching
    static class Accounts {

        @RateLimited(name = "checks", rate = "9/1h", key = "#login")
        @Cached(name = "checks", ttl = "1m")
        public boolean check(Login login) {
            return true;
        }

        @Cached(name = "owners", ttl = "1m", tags = "'of' + #apiKey")
        public String ownerOf(String apiKey) {
            return "ann";
        }

        @Cacheable("roles")
        public String roleOf(String token) {
            return "admin";
        }

        @Cacheable(cacheNames = "roles", cacheResolver = "renaming")
        public String otherRoleOf(String token) {
            return "guest";
        }

        @Bean
        static CacheResolver renaming(ObjectProvider<CacheManager> manager) {
            return call -> List.of(manager.getObject().getCache("renamed"));
        }

        @CacheEvict("roles")
        public void revoke(String token) {}

        @Cacheable("results")
        public String search(String keyword) {
            return "none";
        }

        public String tenantSecret() {
            return "hunter2";
        }
    }

    @Test
    void secretsShowNowhereButAreFoundWhenTypedAndSpringsMethodsAreListed() {
        App.Builder builder = App.on(TestRedis.single())
                .with(Accounts.class)
                .properties(
                        "weir.spring-cache.enabled=true",
                        "weir.caches.bills.scope=@'allNodesTest.Accounts'.tenantSecret()",
                        "weir.limits.api.rate=1/s",
                        "weir.limits.api.key=caller.header('X-Api-Key')");
        try (App app = withEndpoint(builder)) {
            Operator operator = new Operator(app);
            app.get(Accounts.class).ownerOf("hunter2");
            app.get(Accounts.class).roleOf("hunter2");
            app.get(Accounts.class).otherRoleOf("hunter2");
            TestRedis.single().commands().set(app.prefix() + ":c:unmet:hunter2", "of another node");
            app.get(Accounts.class).search("kettle");
            app.get(Caches.class).get("user-sessions", String.class).get("hunter2", () -> "ann");
            app.get(Caches.class).get("bills", String.class).get(1, () -> "paid");
            app.get(RateLimiters.class).get("api").tryAcquire("hunter2");

            List<JsonNode> replies = new ArrayList<>(List.of(
                    operator.memory(),
                    operator.limit("api"),
                    operator.remove("ann", "limits", "api", "hunter2", null)));
            for (String cache : List.of("owners", "roles", "renamed", "user-sessions", "bills")) {
                String key = cache.equals("bills") ? "1" : "hunter2";
                String scope = cache.equals("bills") ? "hunter2" : null;
                JsonNode found = operator.cache(cache, key, scope);
                assertThat(found.at("/peek/entries")).hasSize(1);
                assertThat(found.at("/allNodes/hotKeys")).hasSize(1);
                replies.addAll(List.of(found, operator.remove("ann", "caches", cache, key, scope)));
            }
            ChangeLog.asOperator("ann", () -> operator.endpoint().removeTagged("caches", "ofhunter2", null));
            replies.add(operator.changes());

            assertThat(replies)
                    .noneMatch(reply -> reply.has("error") || reply.toString().contains("hunter2"));
            String fingerprint = operator.cache("owners", null, null)
                    .at("/allNodes/hotKeys/0/key")
                    .asString();
            assertThat(operator.remove("ann", "caches", "owners", fingerprint, null)
                            .get("error")
                            .asString())
                    .contains("Type the secret itself");
            assertThat(operator.cache("results", null, null)
                            .at("/allNodes/hotKeys/0/key")
                            .asString())
                    .isEqualTo("kettle");
            assertIs(operator.cache("roles", null, null).get("cachedBy"), "['AllNodesTest.Accounts.roleOf(String)']");
            assertIs(
                    operator.cache("roles", null, null).get("invalidatedBy"),
                    "['AllNodesTest.Accounts.revoke(String)']");
        }
    }

    @Test
    void aKeyIsSecretIfAnObjectInItHasASecretField() {
        try (App app = withEndpoint(
                App.on(TestRedis.single()).with(Accounts.class).properties("weir.spring-cache.enabled=true"))) {
            Operator operator = new Operator(app);
            Login login = new Login("ann", "hunter2");
            app.get(Accounts.class).check(login);
            Stream.of(new Attempt(login, 1), "as text: " + login, new Setting("colour"))
                    .forEach(key ->
                            app.get(Caches.class).get("mixed", String.class).get(key, () -> "value"));
            JsonNode found = operator.cache("checks", "AllNodesTest.Login(ann,hunter2)", null);
            JsonNode mixed = operator.cache("mixed", null, null);

            assertThat(found.at("/peek/entries")).hasSize(1);
            assertThat(mixed.at("/allNodes/hotKeys").findValuesAsString("key"))
                    .hasSize(3)
                    .contains("AllNodesTest.Setting(colour)");
            assertThat(operator.limit("checks").at("/allNodes/mostUsed")).hasSize(1);
            assertThat(List.of(
                            found,
                            mixed,
                            operator.limit("checks"),
                            operator.memory(),
                            operator.remove("ann", "caches", "checks", "AllNodesTest.Login(ann, hunter2)", null),
                            operator.changes()))
                    .noneMatch(reply -> reply.has("error") || reply.toString().contains("hunter2"));
        }
    }

    static class Profiles {
        @Cached(name = "profiles", ttl = "1m", tags = "'of ' + #login")
        public String find(Login login) {
            return "ann";
        }
    }

    @Test
    void soIsATagThatHoldsSuchAnObject() {
        try (App app = withEndpoint(App.on(TestRedis.single()).with(Profiles.class))) {
            Operator operator = new Operator(app);
            Login login = new Login("ann", "hunter2");
            app.get(Profiles.class).find(login);
            JsonNode memory = operator.memory();
            ChangeLog.asOperator("ann", () -> operator.endpoint().removeTagged("caches", "of " + login, null));

            assertThat(memory.toString()).contains(":c::tag:").doesNotContain("hunter2");
            assertThat(operator.changes().toString()).contains("tag").doesNotContain("hunter2");
        }
    }

    @Test
    void underHashKeysNoKeyShowsAndAHashCanBeLookedUp() {
        try (App app = withEndpoint(shop(App.on(TestRedis.single())).properties("weir.hash-keys=true"))) {
            Operator operator = new Operator(app);
            app.get(Shop.class).find("kettle");
            app.get(Shop.class).logIn("kettle");
            JsonNode found = operator.cache("products", "kettle", null);

            assertThat(found.at("/peek/entries")).hasSize(1);
            assertThat(operator.cache(
                                    "products",
                                    found.at("/allNodes/hotKeys/0/key").asString(),
                                    null)
                            .at("/peek/entries"))
                    .hasSize(1);
            assertThat(List.of(
                            found,
                            operator.limit("log-in"),
                            operator.remove("ann", "caches", "products", "kettle", null),
                            operator.remove("ann", "limits", "log-in", "kettle", null),
                            operator.changes()))
                    .noneMatch(reply -> reply.has("error") || reply.toString().contains("kettle"));
        }
    }

    @Test
    void withoutRedisTheViewIsThisNodes() {
        try (App app = withEndpoint(shop(App.builder()).properties("weir.redis.enabled=false"))) {
            Operator operator = new Operator(app);
            app.get(Shop.class).find("kettle");

            assertThat(operator.cache("products", "kettle", null).at("/peek/entries"))
                    .hasSize(1);
            operator.remove("ann", "caches", "products", "kettle", null);

            assertThat(operator.cache("products", "kettle", null).at("/peek/entries"))
                    .isEmpty();
            assertThat(operator.overview().at("/allNodes/complete").asBoolean()).isTrue();
            assertThat(operator.changes().at("/changes/0/author").asString()).isEqualTo("ann");
        }
    }

    /** The first request for a subject waits a second for the other node, so several are made at once. */
    private static CompletableFuture<JsonNode> inBackground(Supplier<JsonNode> request) {
        return CompletableFuture.supplyAsync(request, task -> new Thread(task).start());
    }

    private static void assertIs(JsonNode actual, String expected) {
        assertThat(actual.toString()).isEqualTo(json(expected).toString());
    }
}
