package dev.weir.actuate;

import static dev.weir.testing.TestRedis.until;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.limit.Limit;
import dev.weir.limit.RateLimited;
import dev.weir.limit.RateLimiter;
import dev.weir.limit.RateLimiters;
import dev.weir.testing.App;
import dev.weir.testing.TestRedis;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.WebApplicationType;
import org.springframework.web.bind.annotation.CookieValue;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.RestController;

/** A key that is a credential is neither stored nor shown, and what was stored under it in clear still counts. */
@Tag("redis")
@ParameterizedClass
@MethodSource("dev.weir.testing.TestRedis#both")
class SecretKeysTest {

    private static final HttpClient HTTP = HttpClient.newHttpClient();
    private static Actuator node;

    /** Has the same limits with no secret key, so it stores them in clear, as earlier versions did. */
    private static App earlier;

    private final String secret = "sk-" + UUID.randomUUID();

    @Parameter
    TestRedis redis;

    @RestController
    static class Api {
        @RateLimited(name = "by-header", key = "#id")
        @GetMapping("/header")
        void header(@RequestHeader("X-Api-Key") String id) {}

        @RateLimited(name = "by-cookie", key = "#p0")
        @GetMapping("/cookie")
        void cookie(@CookieValue("sid") String id) {}

        @RateLimited(name = "by-param", key = "{caller.method, caller.param('access_token')}")
        @GetMapping({"/param"})
        void param() {}

        @GetMapping("/paid")
        void paid() {}
    }

    @BeforeParameterizedClassInvocation
    static void start(TestRedis redis) {
        String[] limits = {
            "weir.defaults.limit.rate=5/month", "weir.limits.paid.ban.after=2/1h", "weir.limits.paid.ban.duration=1h"
        };
        node = new Actuator(Actuator.builder(WebApplicationType.SERVLET, redis.properties())
                .sources(Api.class)
                .properties(limits)
                .properties(
                        "weir.limits.paid.paths=/paid",
                        "weir.limits.paid.key=caller.header('X-Api-Key')",
                        "management.endpoints.web.exposure.include=weir",
                        "management.endpoint.weir.access=unrestricted")
                .run());
        earlier = App.on(redis)
                .properties(limits)
                .properties("weir.key-prefix=" + node.prefix())
                .start();
    }

    @AfterParameterizedClassInvocation
    static void stop() {
        node.close();
        earlier.close();
    }

    private long allowed(int requests, String path) {
        String port = node.context().getEnvironment().getRequiredProperty("local.server.port");
        HttpRequest request = HttpRequest.newBuilder(
                        URI.create("http://127.0.0.1:" + port + path + "?access_token=" + secret))
                .headers("X-Api-Key", secret, "Cookie", "sid=" + secret)
                .build();
        return Stream.generate(() -> HTTP.sendAsync(request, HttpResponse.BodyHandlers.discarding())
                        .join())
                .limit(requests)
                .filter(reply -> reply.statusCode() == 200)
                .count();
    }

    private static RateLimiter inClear() {
        return earlier.get(RateLimiters.class).get("paid");
    }

    private void assertNotShown() {
        assertThat(List.of(
                        node.get("weir"),
                        node.get("weir/changes"),
                        node.get("weir/limits/paid", "key", secret),
                        node.get("weir/memory", "top", "1000")))
                .allSatisfy(reply -> assertThat(reply.status()).isEqualTo(200))
                .noneMatch(reply -> reply.body().contains(secret));
    }

    @ParameterizedTest
    @ValueSource(strings = {"/paid", "/header", "/cookie", "/param"})
    void aSecretIsNotStored(String path) {
        assertThat(allowed(9, path)).isEqualTo(5);

        assertThat(redis.keys(node.prefix() + ":l:*")).isNotEmpty().noneMatch(key -> key.contains(secret));
    }

    @Test
    void theEndpointAndCodeFindItAndNeitherShowNorStoreIt() {
        allowed(2, "/paid");
        assertThat(node.get("weir/limits/paid", "key", secret)
                        .at("/peek/remaining")
                        .asInt())
                .isEqualTo(3);
        assertThat(node.bean(RateLimiters.class).get("paid").peek(secret).remaining())
                .isEqualTo(3);

        assertThat(node.post("weir/limits/paid/override", "key", secret, "rate", "8/month", "ttl", "1h")
                        .body())
                .doesNotContain(secret);
        assertThat(allowed(10, "/paid")).isEqualTo(6);

        assertNotShown();
        assertThat(redis.commands().hkeys(node.prefix() + ":l:overrides")).noneMatch(field -> field.contains(secret));
        assertThat(redis.commands().zrange(node.prefix() + ":l:paid:bans", 0, -1))
                .noneMatch(key -> key.contains(secret));
        assertThat(node.delete("weir/limits/paid", "key", secret).body()).doesNotContain(secret);
        assertThat(allowed(1, "/paid")).isOne();
    }

    @Test
    void aBudgetInClearCarriesOverAndIsSharedWithTheNodesThatStillUseIt() {
        inClear().tryAcquire(secret, 2);

        assertThat(allowed(1, "/paid")).isOne();
        assertThat(inClear().tryAcquire(secret).remaining()).isOne();
        assertThat(allowed(3, "/paid")).isOne();

        assertNotShown();
        node.delete("weir/limits/paid", "key", secret);
        assertThat(allowed(9, "/paid")).isEqualTo(5);
        assertThat(redis.keys(node.prefix() + ":l:*")).noneMatch(key -> key.contains(secret));
    }

    @Test
    void aBlockAndAnOverrideInClearHoldAndCanBeLifted() {
        inClear().block(secret, Duration.ofHours(1));
        inClear().override(secret, Limit.of("9/month"), Duration.ofHours(1));
        RateLimiter paid = node.bean(RateLimiters.class).get("paid");
        until(() -> paid.peek(secret).limit() == 9);

        assertThat(allowed(1, "/paid")).isZero();
        assertNotShown();

        paid.reset(secret);
        paid.removeOverride(secret);
        assertThat(allowed(9, "/paid")).isEqualTo(5);
        assertThat(redis.commands().zrange(node.prefix() + ":l:paid:bans", 0, -1))
                .doesNotContain(secret);
    }

    @Test
    void aNodeThatServesNoRequestsNamesTheSameBudget() {
        allowed(2, "/paid");
        try (App worker = App.on(redis)
                .properties(
                        "weir.key-prefix=" + node.prefix(),
                        "weir.limits.paid.rate=5/month",
                        "weir.limits.paid.paths=/paid",
                        "weir.limits.paid.key=caller.header('X-Api-Key')")
                .start()) {
            assertThat(worker.get(RateLimiters.class)
                            .get("paid")
                            .tryAcquire(secret)
                            .remaining())
                    .isEqualTo(2);
        }
    }
}
