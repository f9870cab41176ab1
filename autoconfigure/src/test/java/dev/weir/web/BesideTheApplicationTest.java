package dev.weir.web;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.limit.RateLimitExceededException;
import dev.weir.limit.RateLimited;
import jakarta.servlet.Filter;
import jakarta.servlet.http.HttpServletRequest;
import java.net.http.HttpResponse;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.web.servlet.FilterRegistrationBean;
import org.springframework.context.annotation.Bean;
import org.springframework.context.i18n.LocaleContextHolder;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.bind.annotation.RestControllerAdvice;
import org.springframework.web.context.annotation.RequestScope;
import org.springframework.web.cors.CorsConfiguration;
import org.springframework.web.filter.CorsFilter;

/** Limits beside an MVC application's own filters, scopes and exception handlers. */
class BesideTheApplicationTest {

    private static WebServer server;

    @RequestScope
    static class Basket {
        public String name() {
            return "basket";
        }
    }

    static class Meter {
        @RateLimited(name = "by-name", rate = "1/h", key = "caller.name")
        public void count() {}
    }

    static class Filters {
        /** It runs ahead of Weir's filter, so a refusal has its headers already. */
        @Bean
        FilterRegistrationBean<CorsFilter> cors() {
            var filter = new FilterRegistrationBean<>(
                    new CorsFilter(request -> new CorsConfiguration().applyPermitDefaultValues()));
            filter.setOrder(-102);
            return filter;
        }

        @Bean
        Filter metering(Meter meter) {
            return (request, response, chain) -> {
                if (((HttpServletRequest) request).getRequestURI().equals("/me")) {
                    meter.count();
                }
                chain.doFilter(request, response);
            };
        }
    }

    @RestControllerAdvice
    static class Handlers {
        @ExceptionHandler
        ResponseEntity<String> refused(RateLimitExceededException ex) {
            return ResponseEntity.status(429).body("mine");
        }

        @ExceptionHandler
        ResponseEntity<String> other(RuntimeException ex) {
            return ResponseEntity.status(500).body(ex.getClass().getSimpleName());
        }
    }

    @RestController
    static class Shop {
        @Autowired
        Basket basket;

        @GetMapping("/unlimited")
        public CompletableFuture<String> unlimited() {
            return CompletableFuture.completedFuture(basket.name());
        }

        @RateLimited(rate = "100/m")
        @GetMapping("/scoped")
        public CompletableFuture<String> scoped() {
            return CompletableFuture.completedFuture(basket.name());
        }

        @RateLimited(rate = "100/m")
        @GetMapping("/locale")
        public CompletableFuture<String> locale() {
            return CompletableFuture.completedFuture(
                    LocaleContextHolder.getLocale().getLanguage());
        }

        @GetMapping({"/me", "/ruled", "/cors"})
        public String ok() {
            return "ok";
        }
    }

    @BeforeAll
    static void start() {
        server = new WebServer(WebServer.builder(
                        WebApplicationType.SERVLET,
                        TomcatTest.Security.class,
                        Basket.class,
                        Meter.class,
                        Filters.class,
                        Handlers.class,
                        Shop.class)
                .properties(
                        "weir.limits.login.rate=5/10m",
                        "weir.limits.ruled.rate=1/h",
                        "weir.limits.ruled.paths=/ruled",
                        "weir.limits.cors.rate=1/h",
                        "weir.limits.cors.paths=/cors")
                .run());
    }

    @AfterAll
    static void stop() {
        server.close();
    }

    @Test
    void aLimitedFutureCanUseARequestScopedBean() {
        assertThat(server.get("/unlimited").body()).isEqualTo("basket");
        assertThat(IntStream.range(0, 10)
                        .mapToObj(i -> server.get("/scoped").body())
                        .toList())
                .containsOnly("basket");
    }

    @Test
    void aLimitedFutureKeepsTheRequestsLocale() {
        assertThat(IntStream.range(0, 10)
                        .mapToObj(i ->
                                server.get("/locale", "Accept-Language", "de").body())
                        .toList())
                .containsOnly("de");
    }

    @Test
    void callerHasItsNameInAFilterBehindSecurity() {
        assertThat(server.get("/me", "Authorization", WebServer.basic("ann", "secret"))
                        .statusCode())
                .isEqualTo(200);
        assertThat(server.get("/me", "Authorization", WebServer.basic("bob", "secret"))
                        .statusCode())
                .isEqualTo(200);
    }

    @Test
    void theApplicationsHandlerAnswersAPathRulesRefusal() {
        server.get("/ruled");
        assertThat(server.get("/ruled").body()).isEqualTo("mine");
    }

    @Test
    void aBrowserCanReadAPathRulesRefusal() {
        String[] origin = {"Origin", "http://shop.test"};
        assertThat(server.get("/cors", origin).headers().firstValue("Access-Control-Allow-Origin"))
                .isPresent();
        HttpResponse<String> refused = server.get("/cors", origin);
        assertThat(refused.statusCode()).isEqualTo(429);
        assertThat(refused.headers().firstValue("Access-Control-Allow-Origin")).isPresent();
    }
}
