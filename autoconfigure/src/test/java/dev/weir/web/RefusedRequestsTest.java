package dev.weir.web;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.limit.RateLimited;
import dev.weir.limit.RateLimiters;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.WebApplicationType;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import reactor.core.publisher.Mono;

/** A refused request costs nothing, and one name on a path and a method is charged once. */
@ParameterizedClass
@EnumSource(names = {"SERVLET", "REACTIVE"})
class RefusedRequestsTest {

    private static WebServer server;

    @Parameter
    WebApplicationType type;

    static class Reports {
        @RateLimited(name = "reports", rate = "3/1h")
        Mono<String> make() {
            return Mono.just("ok");
        }
    }

    @RestController
    static class Api {
        @Autowired
        Reports reports;

        @RateLimited(rate = "3/1h")
        @GetMapping({"/api/search", "/settled/search"})
        Mono<String> search() {
            return Mono.just("ok");
        }

        @GetMapping("/api/report")
        Mono<String> report() {
            return reports.make();
        }

        @RateLimited(rate = "1/1h", fallbackMethod = "late")
        @GetMapping("/api/fallback")
        Mono<String> withFallback() {
            return Mono.just("ok");
        }

        @GetMapping("/api/late")
        Mono<String> late() {
            return Mono.just("ok");
        }

        @RateLimited("quota")
        @GetMapping("/api/both")
        Mono<String> both() {
            return Mono.just("ok");
        }

        @RateLimited(name = "quota", cost = "5")
        @GetMapping("/api/dear")
        Mono<String> dear() {
            return Mono.just("ok");
        }
    }

    @RestController
    static class Blocking {
        @RateLimited(rate = "3/1h")
        @GetMapping("/api/plain")
        String plain() {
            return "ok";
        }
    }

    @BeforeParameterizedClassInvocation
    static void start(WebApplicationType type) {
        server = new WebServer(WebServer.unsecured(type, Api.class, Reports.class)
                .sources(type == WebApplicationType.SERVLET ? Blocking.class : NettyServer.class)
                .properties(
                        "weir.limits.quota.rate=100/month",
                        "weir.limits.quota.concurrent=2",
                        "weir.limits.quota.paths=/api/**",
                        "weir.limits.settled.rate=100/month",
                        "weir.limits.settled.paths=/settled/**",
                        "weir.limits.settled.final-cost=#status < 400 ? 1 : 0",
                        "weir.limits.late.rate=3/1h",
                        "weir.limits.late.paths=/api/late",
                        "weir.limits.late.stage=after-security",
                        "weir.defaults.limit.max-wait=5s")
                .run());
    }

    @AfterParameterizedClassInvocation
    static void stop() {
        server.close();
    }

    @BeforeEach
    void reset() {
        server.context().getBean(RateLimiters.class).resetAll();
    }

    private static long left(String limit) {
        return server.context()
                .getBean(RateLimiters.class)
                .get(limit)
                .peek(null)
                .remaining();
    }

    private static long allowed(int requests, String path) {
        return Stream.generate(() -> server.get(path).statusCode())
                .limit(requests)
                .filter(status -> status == 200)
                .count();
    }

    @ParameterizedTest
    @ValueSource(strings = {"/api/search", "/api/late"})
    void aRefusalFurtherInRefundsThePathRule(String path) {
        assertThat(allowed(20, path)).isEqualTo(3);

        assertThat(left("quota")).isEqualTo(97);
        assertThat(server.get(path).headers().firstValue("RateLimit").orElseThrow())
                .contains("\"quota\";r=97");
    }

    @Test
    void soDoesThatOfABlockingHandler() {
        assertThat(allowed(20, type == WebApplicationType.SERVLET ? "/api/plain" : "/api/search"))
                .isEqualTo(3);

        assertThat(left("quota")).isEqualTo(97);
    }

    @Test
    void aRequestWhoseHandlerOrFallbackHasRunStaysCharged() {
        assertThat(allowed(5, "/api/report")).isEqualTo(3);
        assertThat(allowed(5, "/api/fallback")).isEqualTo(5);

        assertThat(left("quota")).isEqualTo(90);
    }

    @Test
    void aFinalCostDoesNotRefundARequestAgain() {
        allowed(20, "/settled/search");

        assertThat(left("settled")).isEqualTo(97);
    }

    @Test
    void oneNameOnAPathAndAMethodIsChargedOnceAtTheMethodsCost() {
        assertThat(allowed(4, "/api/both")).isEqualTo(4);
        assertThat(left("quota")).isEqualTo(96);

        assertThat(allowed(2, "/api/dear")).isEqualTo(2);
        assertThat(left("quota")).isEqualTo(86);
    }
}
