package dev.weir.web;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.weir.limit.RateLimited;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.annotation.Bean;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.filter.ForwardedHeaderFilter;
import org.springframework.web.server.adapter.ForwardedHeaderTransformer;
import reactor.core.publisher.Mono;

/** {@code caller.ip} behind proxies, under each way in which Boot can handle forwarded headers. The test is the last proxy. */
class ForwardedAddressTest {

    private static final String TRUSTED = "weir.http.trusted-proxies=127.0.0.1, 10.1.0.0/16";

    @RestController
    static class Routes {
        @RateLimited(name = "by-address", rate = "1/1h", key = "caller.ip")
        @GetMapping("/")
        Mono<String> any() {
            return Mono.just("ok");
        }
    }

    private static WebServer start(WebApplicationType type, String... properties) {
        SpringApplicationBuilder application =
                WebServer.unsecured(type, Routes.class).properties(properties);

        return new WebServer(
                (type == WebApplicationType.REACTIVE ? application.sources(NettyServer.class) : application).run());
    }

    private static List<Integer> statuses(WebServer server, String header, String... values) {
        return Stream.of(values)
                .map(value -> server.get("/", header, value).statusCode())
                .toList();
    }

    @ParameterizedTest
    @CsvSource({"SERVLET, native", "SERVLET, framework", "REACTIVE, native", "REACTIVE, framework"})
    void behindTrustedProxiesAClientCannotChooseItsAddress(WebApplicationType type, String strategy) {
        try (WebServer server = start(type, TRUSTED, "server.forward-headers-strategy=" + strategy)) {
            assertThat(statuses(
                            server,
                            "X-Forwarded-For",
                            "198.51.100.1, 203.0.113.2",
                            "198.51.100.2, 203.0.113.2, 10.1.2.3",
                            "10.1.0.9, 203.0.113.2:50001",
                            "203.0.113.2:50002",
                            "203.0.113.3"))
                    .containsExactly(200, 429, 429, 429, 200);
            assertThat(server.get(
                                    "/",
                                    "X-Forwarded-For",
                                    "198.51.100.3",
                                    "X-Forwarded-For",
                                    "203.0.113.2",
                                    "Forwarded",
                                    "for=198.51.100.4")
                            .statusCode())
                    .isEqualTo(429);
        }
    }

    @ParameterizedTest
    @CsvSource({"SERVLET, framework", "REACTIVE, native"})
    void aPeerThatIsNoTrustedProxyIsNotBelieved(WebApplicationType type, String strategy) {
        try (WebServer server = start(
                type,
                "weir.http.trusted-proxies=10.0.0.0/8",
                "server.forward-headers-strategy=" + strategy,
                "weir.http.headers=none")) {
            assertThat(statuses(server, "X-Forwarded-For", "203.0.113.2", "203.0.113.3"))
                    .containsExactly(200, 429);

            assertThat(server.get("/").headers().map().keySet())
                    .anyMatch("Retry-After"::equalsIgnoreCase)
                    .noneMatch(name -> name.matches("(?i).*ratelimit.*"));
        }
    }

    @ParameterizedTest
    @CsvSource({
        "SERVLET,  server.forward-headers-strategy=native",
        "SERVLET,  server.forward-headers-strategy=FRAMEWORK",
        "REACTIVE, server.forward-headers-strategy=framework",
        "REACTIVE, spring.main.cloud-platform=kubernetes"
    })
    void withoutTrustedProxiesTheInternalAddressesAreTheProxies(WebApplicationType type, String property) {
        try (WebServer server = start(type, property)) {
            assertThat(statuses(
                            server, "X-Forwarded-For", "203.0.113.2:50001", "203.0.113.2:50002", "203.0.113.3:50001"))
                    .containsExactly(200, 429, 200);
            assertThat(statuses(
                            server,
                            "X-Forwarded-For",
                            "198.51.100.1, 203.0.113.2",
                            "198.51.100.2, 203.0.113.2, 10.4.5.6"))
                    .containsOnly(429);
        }
    }

    @SuppressWarnings("removal") // Boot 3.5 has only these constructors.
    static class RemovesTheHeaders {
        @Bean
        ForwardedHeaderFilter filter() {
            ForwardedHeaderFilter filter = new ForwardedHeaderFilter();
            filter.setRemoveOnly(true);
            return filter;
        }

        @Bean
        ForwardedHeaderTransformer forwardedHeaderTransformer() {
            ForwardedHeaderTransformer transformer = new ForwardedHeaderTransformer();
            transformer.setRemoveOnly(true);
            return transformer;
        }
    }

    @Test
    void headersThatTheApplicationOnlyRemovesAreNotRead() {
        try (WebServer server =
                new WebServer(WebServer.unsecured(WebApplicationType.SERVLET, Routes.class, RemovesTheHeaders.class)
                        .run())) {
            assertThat(statuses(server, "X-Forwarded-For", "203.0.113.2", "203.0.113.3"))
                    .containsExactly(200, 429);
        }
    }

    /** Has the name by which Weir knows Jetty, which these tests do not have. */
    static class Jetty {
        @Bean
        JettyServletWebServerFactory jetty() {
            return new JettyServletWebServerFactory();
        }
    }

    static class JettyServletWebServerFactory {}

    @Test
    void aServerThatHidesThePeerStopsStartUp() {
        assertThatThrownBy(() -> WebServer.builder(WebApplicationType.SERVLET, Routes.class, Jetty.class)
                        .properties("spring.main.cloud-platform=kubernetes")
                        .run()
                        .close())
                .hasMessageContainingAll("caller.ip", "Set it to framework");
    }
}
