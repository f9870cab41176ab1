package dev.weir.web;

import static dev.weir.testing.TestRedis.until;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.internal.key.KeyEncoder;
import dev.weir.limit.MovingClock;
import dev.weir.limit.RateLimiters;
import java.io.IOException;
import java.io.InputStream;
import java.net.http.HttpResponse;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.builder.SpringApplicationBuilder;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** The recipes for a public API, on two nodes. Spring MVC and WebFlux must both keep them. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class PublicApiContract {

    static final String BROWSER = "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8";

    static final String PAGE = "http://127.0.0.1:3000";

    WebServer a;
    WebServer b;

    abstract SpringApplicationBuilder application();

    /** Returns the paths of the exports whose handlers return before their responses end. */
    abstract List<String> streamedExports();

    @BeforeAll
    void start() {
        String prefix = "weir.key-prefix=p" + UUID.randomUUID();
        Supplier<WebServer> node = () -> new WebServer(application()
                .sources(PublicApi.class)
                .properties(prefix, "spring.config.additional-location=classpath:/public-api/limits.yml")
                .properties("weir.limits.unstaged.stage=before-security")
                .run());
        a = node.get();
        b = node.get();
    }

    @AfterAll
    void stop() {
        a.close();
        b.close();
    }

    @BeforeEach
    void reset() {
        PublicApi.GATES.clear();
        Stream.of(a, b)
                .forEach(node -> node.context().getBean(RateLimiters.class).resetAll());
    }

    /** Calls the two nodes in turn. */
    List<Integer> statuses(int calls, String path, String... headers) {
        return IntStream.range(0, calls)
                .mapToObj(i -> (i % 2 == 0 ? a : b).get(path, headers).statusCode())
                .toList();
    }

    static String[] token(String token) {
        return new String[] {"Authorization", "Bearer " + token};
    }

    private long remaining(String limit, Object key) {
        return b.context().getBean(RateLimiters.class).get(limit).peek(key).remaining();
    }

    private static JsonNode json(HttpResponse<String> reply) {
        return JsonMapper.shared().readTree(reply.body());
    }

    private static CompletableFuture<String> gate() {
        CompletableFuture<String> gate = new CompletableFuture<>();
        PublicApi.GATES.add(gate);
        return gate;
    }

    HttpResponse<String> logIn(WebServer node, String path, String password, String... headers) {
        String[] all = Stream.concat(Stream.of("Content-Type", "application/x-www-form-urlencoded"), Stream.of(headers))
                .toArray(String[]::new);
        return node.send("POST", path, "username=ann&password=" + password, all);
    }

    @ParameterizedTest
    @MethodSource("streamedExports")
    void aTenantStreamsThreeExportsAtOnceAndEachEndsItsPermitHoweverItEnds(String path) throws IOException {
        List<CompletableFuture<String>> gates = List.of(gate(), gate(), gate());
        List<HttpResponse<InputStream>> exports =
                Stream.of(a, b, a).map(node -> node.open(path, token("acme"))).toList();
        assertThat(exports).allMatch(export -> export.statusCode() == 200);

        HttpResponse<String> fourth = b.get(path, token("acme"));
        assertThat(fourth.statusCode()).isEqualTo(429);
        assertThat(fourth.body()).contains("in progress");
        assertThat(fourth.headers().allValues("RateLimit-Policy"))
                .containsExactly("\"exports\";q=3;qu=\"concurrent-requests\"");
        assertThat(fourth.headers().allValues("RateLimit")).containsExactly("\"exports\";r=0");
        assertThat(fourth.headers().firstValue("Retry-After")).isEmpty();
        assertThat(remaining("exports", "globex")).isEqualTo(3);

        gates.get(0).complete("done");
        assertThat(exports.get(0).body()).asString(StandardCharsets.UTF_8).contains("line");
        until(() -> remaining("exports", "acme") == 1);
        exports.get(1).body().close();
        until(() -> remaining("exports", "acme") == 2);
        gates.get(2).completeExceptionally(new IllegalStateException("A test's failure"));
        until(() -> remaining("exports", "acme") == 3);
    }

    @Test
    void aPathRulesPermitLastsAsLongAsTheResponse() {
        CompletableFuture<String> gate = gate();
        assertThat(a.open("/downloads/file").statusCode()).isEqualTo(200);
        assertThat(b.get("/downloads/file").statusCode()).isEqualTo(429);

        gate.complete("done");
        until(() -> remaining("downloads", null) == 1);

        assertThat(b.get("/downloads/broken").statusCode()).isEqualTo(500);
        until(() -> remaining("downloads", null) == 1);
    }

    @Test
    void failedFormLoginsGetAnAddressBannedAndAnOperatorSeesAndLiftsTheBan() {
        String[] from = {"X-Forwarded-For", "203.0.113.2"};
        for (int i = 0; i < 3; i++) {
            assertThat(logIn(a, "/login", "secret", from).statusCode()).isEqualTo(302);
            until(() -> remaining("login", "203.0.113.2") == 2);
        }

        assertThat(Stream.of(a, b, a, b, a)
                        .map(node -> logIn(node, "/login", "guess", from)
                                .headers()
                                .firstValue("Retry-After")
                                .orElse("-")))
                .containsExactly("-", "-", "300", "300", "900");
        assertThat(logIn(b, "/login", "secret", from).statusCode()).isEqualTo(429);
        assertThat(logIn(b, "/login", "secret", "X-Forwarded-For", "203.0.113.3")
                        .statusCode())
                .isEqualTo(302);

        until(() -> json(b.get("/actuator/weir/limits/login")).has("blocked"));
        JsonNode seen = json(b.get("/actuator/weir/limits/login?key=203.0.113.2"));
        assertThat(seen.at("/blocked")).hasToString("[{\"key\":\"203.0.113.2\",\"endsAfter\":\"PT15M\"}]");
        assertThat(seen.at("/peek/blocked").asBoolean()).isTrue();

        assertThat(b.send("DELETE", "/actuator/weir/limits/login?key=203.0.113.2", "")
                        .statusCode())
                .isEqualTo(200);
        assertThat(logIn(a, "/login", "secret", from).statusCode()).isEqualTo(302);
        assertThat(json(a.get("/actuator/weir/limits/login")).has("blocked")).isFalse();
    }

    @Test
    void anOperatorShutsALimitRaisesOneCustomersAndSeesWhoIsRefusedMost() {
        String limit = "/actuator/weir/limits/by-api-key";
        String shutAll = "{\"all\": true, \"rate\": \"0/s\", \"ttl\": \"30m\"}";
        assertThat(a.send("POST", limit + "/override", shutAll, "Content-Type", "application/json")
                        .statusCode())
                .isEqualTo(200);
        String raise = "{\"key\": \"big\", \"rate\": \"4/1h\", \"ttl\": \"1 day\"}";
        assertThat(a.send("POST", limit + "/override", raise, "Content-Type", "application/json")
                        .statusCode())
                .isEqualTo(200);
        until(() -> json(b.get(limit)).path("overrides").size() == 2);

        assertThat(json(b.get(limit)).at("/overrides"))
                .hasToString(
                        "[{\"all\":true,\"rate\":\"0/1s\",\"expiresAfter\":\"PT30M\"},{\"key\":\"%s\",\"rate\":\"4/1h\",\"expiresAfter\":\"PT24H\"}]"
                                .formatted(KeyEncoder.hash("big")));
        assertThat(statuses(5, "/api/a", "X-Api-Key", "big")).containsExactly(200, 200, 200, 200, 429);
        assertThat(statuses(40, "/api/a", "X-Api-Key", "noisy")).containsOnly(429);
        HttpResponse<String> shut = b.get("/api/a", "X-Api-Key", "noisy");
        assertThat(shut.headers().firstValue("Retry-After")).isEmpty();
        assertThat(shut.body()).contains("No requests are allowed");
        assertThat(json(b.get(limit)).at("/mostRefused/0"))
                .hasToString("{\"key\":\"%s\",\"refusals\":21}".formatted(KeyEncoder.hash("noisy")));

        assertThat(b.send("DELETE", limit + "/override?all=true", "").statusCode())
                .isEqualTo(200);
        until(() -> a.get("/api/a", "X-Api-Key", "small").statusCode() == 200);
    }

    @Test
    void anApiKeyIsLimitedButInternalNetworksAndHealthChecksAreExempt() {
        assertThat(statuses(3, "/api/a", "X-Api-Key", "one")).containsExactly(200, 200, 429);
        assertThat(statuses(1, "/api/a", "X-Api-Key", "two")).containsOnly(200);

        assertThat(statuses(2, "/api/health", "X-Api-Key", "one")).containsOnly(200);
        assertThat(statuses(2, "/api/health/", "X-Api-Key", "one")).containsOnly(200);
        assertThat(statuses(2, "/api/a", "X-Api-Key", "one", "X-Forwarded-For", "10.2.3.4"))
                .containsOnly(200);
        assertThat(statuses(2, "/api/a", "X-Api-Key", "one", "X-Forwarded-For", "[fd12::1]:4711"))
                .containsOnly(200);
        assertThat(statuses(2, "/api/a", "X-Api-Key", "one", "X-Forwarded-For", "10.2.3.4, 203.0.113.2"))
                .containsOnly(429);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "/api/",
                "/API/a",
                "/%61pi/a",
                "/api;v=1/a",
                "//api/a",
                "/x/../api/a",
                "/api/health/../a",
                "/api/a/../health",
                "/api/health/%2e%2e/a"
            })
    void everySpellingOfAPathCounts(String path) {
        statuses(2, "/api/a");

        assertThat(statuses(1, path)).containsOnly(429);
    }

    @Test
    void aTrailingSlashThatAFilterRemovesIsCounted() {
        assertThat(statuses(2, "/reports/", token("acme"))).containsExactly(200, 429);

        logIn(a, "/login", "guess");
        logIn(b, "/login", "guess");
        assertThat(logIn(a, "/login/", "guess").statusCode()).isEqualTo(429);
    }

    @Test
    void aClaimIsAKeyAndARoleATierAlsoThroughTheRoleHierarchy() {
        assertThat(statuses(2, "/reports", token("acme.USER"))).containsExactly(200, 429);
        assertThat(statuses(2, "/reports", token("globex.USER"))).containsExactly(200, 429);

        assertThat(statuses(1, "/reports", token("acme.ADMIN"))).containsExactly(200);
        assertThat(statuses(2, "/reports", token("acme.OWNER"))).containsExactly(200, 429);
    }

    @Test
    void aPathVariableIsAKeyInARuleAndOnAHandler() {
        assertThat(statuses(2, "/projects/apollo/tasks")).containsExactly(200, 429);
        assertThat(statuses(1, "/projects/%61pollo")).containsExactly(429);
        assertThat(statuses(1, "/projects/apollo/../other")).containsExactly(429);
        assertThat(statuses(1, "/projects/gemini/tasks")).containsExactly(200);

        assertThat(statuses(2, "/shops/north", "X-Forwarded-For", "2001:DB8::7"))
                .containsExactly(200, 429);
        assertThat(remaining("by-shop", List.of("north", "GET", "2001:db8::7"))).isZero();
        assertThat(statuses(1, "/shops/south", "X-Forwarded-For", "2001:DB8::7"))
                .containsExactly(200);
    }

    @Test
    void aRuleThatCallsABeanRunsAtItsStage() {
        assertThat(statuses(2, "/tenant", "X-Api-Key", "acme"))
                .as("behind Spring Security")
                .containsOnly(401);

        for (String tenant : List.of("acme", "globex")) {
            assertThat(statuses(2, "/tenant", "Authorization", "Bearer " + tenant, "X-Api-Key", tenant))
                    .containsExactly(200, 429);
        }
        assertThat(statuses(2, "/unstaged")).as("ahead of Spring Security").endsWith(429);
    }

    @Test
    void refusalsAndErrorsUseNoPaidQuotaAndUsageShowsWhatIsLeft() {
        assertThat(statuses(4, "/paid/search", token("acme"))).containsExactly(200, 429, 429, 429);
        assertThat(statuses(1, "/paid/broken", token("acme"))).containsExactly(500);
        assertThat(statuses(1, "/paid/missing", token("acme"))).containsExactly(404);

        until(() -> remaining("quota", "acme") == 9);
        assertThat(json(a.get("/usage", token("acme"))))
                .hasToString("{\"quota\":10,\"remaining\":9,\"resetAfter\":\"PT600H\"}");
    }

    @Test
    void theDocumentedHandlerTellsAVendorsLimitFromTheCustomers() {
        assertThat(statuses(2, "/quote")).containsExactly(200, 503);

        assertThat(statuses(2, "/quote?cached=yes")).containsExactly(200, 429);
    }

    @Test
    void legacyHeadersGiveTheLimitWhatIsLeftAndTheUnixTimeWhenAllIsBack() {
        long now = MovingClock.START.getEpochSecond();

        assertThat(Stream.of(a, b, a)
                        .map(node -> node.get("/api/a").headers())
                        .map(headers -> Stream.of("Limit", "Remaining", "Reset")
                                .map(part -> headers.firstValueAsLong("X-RateLimit-" + part)
                                        .orElseThrow())
                                .toList()))
                .containsExactly(List.of(2L, 1L, now + 1800), List.of(2L, 0L, now + 3600), List.of(2L, 0L, now + 3600));
    }

    @ParameterizedTest
    @ValueSource(strings = {"/cors/annotation", "/cors/mapping", "/cors/security", "/cors/filter", "/cors-method"})
    void anAllowedOriginMayReadARefusalAndItsHeadersAndNoOtherMay(String path) {
        List<HttpResponse<String>> replies = List.of(a.get(path, "Origin", PAGE), b.get(path, "Origin", PAGE));

        assertThat(replies).extracting(HttpResponse::statusCode).containsExactly(200, 429);
        assertThat(replies).allSatisfy(reply -> {
            assertThat(reply.headers().allValues("Access-Control-Allow-Origin")).containsExactly(PAGE);
            assertThat(reply.headers().allValues("Access-Control-Expose-Headers"))
                    .containsExactly(
                            "X-Own, Retry-After, RateLimit, RateLimit-Policy, X-RateLimit-Limit, X-RateLimit-Remaining, X-RateLimit-Reset");
        });
        HttpResponse<String> stranger = a.get(path, "Origin", "https://elsewhere.test");
        assertThat(stranger.statusCode()).isEqualTo(path.startsWith("/cors/") ? 429 : 403);
        assertThat(stranger.headers().map().keySet()).noneMatch(name -> name.matches("(?i)access-control.*"));
    }

    @Test
    @Timeout(60)
    void aCrossOriginPageReadsIts429InChromium(@TempDir Path profile) throws IOException {
        String script = """
                const seen = [];
                for (const path of ['/cors/annotation', '/cors/mapping', '/cors/security', '/cors/filter', '/cors/closed']) {
                  for (const node of ['%s', '%s']) {
                    seen.push(await fetch(node + path, {headers: {'X-Api-Key': 'needs a preflight'}}).then(
                        async reply => [reply.status, reply.headers.get('X-RateLimit-Remaining'),
                            reply.ok ? await reply.text() : reply.headers.get('Retry-After') + ' ' + (await reply.json()).title].join(' '),
                        () => 'hidden'));
                  }
                }
                return seen.join('|');
                """.formatted(a.url(""), b.url(""));

        assertThat(Browser.run(script, profile))
                .isEqualTo("200 0 ok|429 0 3600 Too Many Requests|".repeat(4) + "hidden|hidden");
    }

    @ParameterizedTest
    @ValueSource(strings = {"/projects/apollo", "/shops/north"})
    void aBrowserGetsTheApplicationsErrorPage(String path) {
        a.get(path);

        HttpResponse<String> page = b.get(path, "Accept", BROWSER);

        assertThat(page.statusCode()).isEqualTo(429);
        assertThat(page.body()).contains("<title>Slow down</title>");
        assertThat(page.headers().allValues("Retry-After")).containsExactly("3600");
        assertThat(b.get(path, "Accept", "application/json, text/html").body()).contains("quota-exceeded");
    }
}
