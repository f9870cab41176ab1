package dev.weir.web;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.internal.key.KeyEncoder;
import dev.weir.limit.RateLimitExceededException;
import dev.weir.limit.RateLimited;
import dev.weir.limit.RateLimiters;
import dev.weir.testing.TestRedis;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.http.MediaType;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.bind.annotation.RestControllerAdvice;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import tools.jackson.databind.json.JsonMapper;

/** What Spring MVC on Tomcat and WebFlux on Netty must both do, behind Spring Security and a catch-all handler. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class HttpContract {

    WebServer server;

    @RestController
    static class Routes {
        private final RateLimiters limiters;

        Routes(RateLimiters limiters) {
            this.limiters = limiters;
        }

        @RateLimited(name = "burst", rate = "2/1m", key = "caller.ip")
        @RateLimited(name = "daily", rate = "1000/day", key = "caller.ip")
        @GetMapping("/mono")
        Mono<String> mono() {
            return Mono.delay(Duration.ofMillis(1)).thenReturn("ok");
        }

        @RateLimited(name = "burst", key = "caller.ip")
        @GetMapping(path = "/stream", produces = MediaType.TEXT_EVENT_STREAM_VALUE)
        Flux<String> stream() {
            return Flux.just("a", "b");
        }

        @RateLimited("burst")
        @GetMapping("/future")
        CompletableFuture<String> future() {
            return CompletableFuture.completedFuture("ok");
        }

        @RateLimited(
                name = "keyed",
                rate = "1/1m",
                key = "{caller.header('X-Api-Key'), caller.param('token'), caller.name}",
                cost = "caller.param('cost') ?: 1")
        @GetMapping("/keyed")
        Mono<String> keyed() {
            return Mono.just("ok");
        }

        @RateLimited(name = "vendor", rate = "1/1m", outbound = true)
        @GetMapping("/outbound")
        Mono<String> outbound() {
            return Mono.just("ok");
        }

        @GetMapping("/thrown")
        Mono<String> thrown() {
            throw new RateLimitExceededException(
                    limiters.get("burst").tryAcquireAsync(null, 3).join());
        }

        @GetMapping("/broken")
        Mono<String> broken() {
            return Mono.error(new IllegalStateException());
        }

        @RequestMapping({"/api/{any}", "/me"})
        Mono<String> unannotated() {
            return Mono.delay(Duration.ofMillis(1)).thenReturn("ok");
        }
    }

    @RestController
    @RateLimited(name = "own", rate = "1/1m")
    static class WithOwnHandler {
        @GetMapping("/own")
        Mono<String> own() {
            return Mono.just("ok");
        }

        @ExceptionHandler
        ResponseEntity<String> refused(RateLimitExceededException ex) {
            return ResponseEntity.status(418).body(ex.decision().name());
        }
    }

    @RestController
    static class WithOwnCatchAll {
        @RateLimited(name = "own")
        @GetMapping("/own-catch-all")
        Mono<String> own() {
            return Mono.just("ok");
        }

        @ExceptionHandler
        ResponseEntity<String> anything(RuntimeException ex) {
            return ResponseEntity.internalServerError().body("caught");
        }
    }

    @RestControllerAdvice
    static class CatchAll {
        @ExceptionHandler(Exception.class)
        ResponseEntity<String> anything() {
            return ResponseEntity.internalServerError().body("caught");
        }
    }

    abstract SpringApplicationBuilder application();

    @BeforeAll
    void start() {
        server = new WebServer(application()
                .sources(Routes.class, WithOwnHandler.class, WithOwnCatchAll.class, CatchAll.class)
                .properties(
                        "weir.limits.blanket.rate=3/1m",
                        "weir.limits.blanket.key=caller.ip",
                        "weir.limits.blanket.paths=/api/**",
                        "weir.limits.blanket.methods=get, Options",
                        "weir.limits.by-name.rate=1/1m",
                        "weir.limits.by-name.key=caller.name",
                        "weir.limits.by-name.paths=/me")
                .run());
    }

    @AfterAll
    void stop() {
        server.close();
    }

    @BeforeEach
    void reset() {
        server.context().getBean(RateLimiters.class).resetAll();
    }

    List<Integer> statuses(int calls, String path, String... headers) {
        return Stream.generate(() -> server.get(path, headers).statusCode())
                .limit(calls)
                .toList();
    }

    List<String> keys() {
        String prefix = server.context().getEnvironment().getProperty("weir.key-prefix") + ":l:";
        return TestRedis.single().keys(prefix + "*").stream()
                .map(key -> key.substring(prefix.length()))
                .filter(key -> !key.equals("overrides")) // Nodes with an outbound limit are counted there.
                .toList();
    }

    @Test
    void anAllowedReplySaysWhereTheCallerStandsAndIsChargedOnce() {
        HttpResponse<String> reply = server.get("/mono");

        assertThat(reply.body()).isEqualTo("ok");
        assertThat(reply.headers().allValues("RateLimit-Policy"))
                .containsExactly("\"burst\";q=2;w=60,\"daily\";q=1000;w=86400");
        assertThat(reply.headers().allValues("RateLimit"))
                .containsExactly("\"burst\";r=1;t=30,\"daily\";r=999;t=86400");
        assertThat(reply.headers().firstValue("Retry-After")).isEmpty();
    }

    @Test
    void aRefusalIsA429WithAProblemBodyDespiteTheCatchAll() {
        assertThat(statuses(2, "/mono")).containsOnly(200);

        HttpResponse<String> reply = server.get("/mono", "X-Forwarded-For", "203.0.113.9");

        assertThat(reply.statusCode()).isEqualTo(429);
        assertThat(reply.headers().allValues("Retry-After")).containsExactly("30");
        assertThat(reply.headers().allValues("RateLimit"))
                .containsExactly("\"burst\";r=0;t=30,\"daily\";r=998;t=86400");
        assertThat(reply.headers().allValues("Content-Type")).containsExactly("application/problem+json");
        String problem = """
                {"type": "https://iana.org/assignments/http-problem-types#quota-exceeded",
                 "title": "Too Many Requests", "status": 429, "detail": "Rate limit exceeded. Retry after 30 s.",
                 "violated-policies": ["burst"]}""";
        assertThat(JsonMapper.shared().readTree(reply.body()))
                .isEqualTo(JsonMapper.shared().readTree(problem));
        assertThat(keys()).contains("burst:tb:{127.0.0.1}");
        assertThat(server.get("/broken").body()).isEqualTo("caught");
    }

    @ParameterizedTest
    @ValueSource(strings = {"/stream", "/future"})
    void streamsAndFuturesAreLimited(String path) {
        assertThat(statuses(3, path)).containsExactly(200, 200, 429);
    }

    @Test
    void aStreamCarriesTheHeaders() {
        assertThat(server.get("/stream").headers().allValues("RateLimit")).containsExactly("\"burst\";r=1;t=30");
    }

    @Test
    void aRefusalThatCodeThrowsIsA429() {
        assertThat(server.get("/thrown").statusCode()).isEqualTo(429);
    }

    @Test
    void theApplicationsHandlerWinsButItsControllersCatchAllDoesNot() {
        assertThat(statuses(3, "/own")).containsExactly(200, 418, 418);
        assertThat(statuses(1, "/own-catch-all")).containsExactly(429);
    }

    @Test
    void callerGivesHeadersParametersAndTheName() {
        server.get("/keyed?token=a%20b", "x-api-key", "{k}", "Authorization", WebServer.basic("ann", "secret"));
        server.get("/keyed");

        assertThat(keys())
                .containsExactlyInAnyOrder(
                        "keyed:tb:{" + KeyEncoder.hash("[%7bk%7d,a%20b,ann]") + "}",
                        "keyed:tb:{" + KeyEncoder.hash("[null,null,null]") + "}");
    }

    @Test
    void aHugeHeaderBecomesOneOrdinaryKey() {
        assertThat(statuses(2, "/keyed", "X-Api-Key", "k".repeat(1_000_000))).containsExactly(200, 429);

        assertThat(keys()).singleElement().asString().matches("keyed:tb:\\{#.{43}}");
    }

    @Test
    void aCostAboveTheCapacityHasNoRetryAfter() {
        HttpResponse<String> reply = server.get("/keyed?cost=2");

        assertThat(reply.statusCode()).isEqualTo(429);
        assertThat(reply.headers().firstValue("Retry-After")).isEmpty();
    }

    @Test
    void anOutboundLimitIsA503AndShowsNoHeaders() {
        List<HttpResponse<String>> replies = List.of(server.get("/outbound"), server.get("/outbound"));

        assertThat(replies).extracting(HttpResponse::statusCode).containsExactly(200, 503);
        assertThat(replies).allSatisfy(reply -> {
            assertThat(reply.headers().map().keySet()).noneMatch(name -> name.matches("(?i)ratelimit.*|retry-after"));
            assertThat(reply.body()).doesNotContain("vendor");
        });
    }

    @Test
    void aPathLimitCountsUnauthenticatedCallsAndEachAsyncRequestOnce() {
        HttpResponse<String> signedIn = server.get("/api/a", "Authorization", WebServer.basic("ann", "secret"));
        assertThat(signedIn.body()).isEqualTo("ok");
        assertThat(signedIn.headers().allValues("RateLimit")).containsExactly("\"blanket\";r=2;t=20");

        assertThat(statuses(3, "/%61pi/b")).containsExactly(401, 401, 429);
        assertThat(server.send("HEAD", "/api/a", "").statusCode()).isEqualTo(429);
        assertThat(server.send("DELETE", "/api/a", "").statusCode()).isEqualTo(401);
    }

    @Test
    void aPreflightIsNotChargedToAPathLimit() {
        server.send("OPTIONS", "/api/a", "", "Origin", "http://shop.test", "Access-Control-Request-Method", "GET");
        assertThat(keys()).isEmpty();

        server.send("OPTIONS", "/api/a", "");
        assertThat(keys()).hasSize(1);
    }

    @Test
    void aPathLimitByNameRunsBehindSecurity() {
        assertThat(statuses(2, "/me")).containsExactly(401, 401);
        assertThat(statuses(2, "/me", "Authorization", WebServer.basic("ann", "secret")))
                .containsExactly(200, 429);

        assertThat(keys()).containsExactly("byname:tb:{ann}");
    }
}
