package dev.weir.web;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.weir.limit.RateLimitExceededException;
import dev.weir.limit.RateLimited;
import org.junit.jupiter.api.Test;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.annotation.Bean;
import org.springframework.http.ResponseEntity;
import org.springframework.security.config.Customizer;
import org.springframework.security.config.web.server.ServerHttpSecurity;
import org.springframework.security.core.userdetails.ReactiveUserDetailsService;
import org.springframework.security.core.userdetails.User;
import org.springframework.security.web.server.SecurityWebFilterChain;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.bind.annotation.RestControllerAdvice;
import org.springframework.web.service.annotation.GetExchange;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

class NettyTest extends HttpContract {

    static class Security {
        @Bean
        ReactiveUserDetailsService users() {
            return name ->
                    Mono.just(User.withUsername(name).password("{noop}secret").build());
        }

        @Bean
        SecurityWebFilterChain chain(ServerHttpSecurity http) {
            return http.authorizeExchange(exchanges -> exchanges
                            .pathMatchers("/api/**", "/me")
                            .authenticated()
                            .anyExchange()
                            .permitAll())
                    .csrf(csrf -> csrf.disable())
                    .httpBasic(Customizer.withDefaults())
                    .build();
        }
    }

    @RestController
    static class Waiting {
        @RateLimited(name = "waiting", rate = "1/50ms", maxWait = "1s")
        @GetMapping("/waiting")
        Mono<String> waiting() {
            return Mono.just(Schedulers.isInNonBlockingThread() + " "
                    + Thread.currentThread().getName());
        }
    }

    @RestController
    static class Blocking {
        @RateLimited(rate = "1/s")
        @GetMapping("/plain")
        String plain() {
            return "ok";
        }
    }

    interface VendorClient {
        @RateLimited(name = "client", rate = "10/s", outbound = true)
        @GetExchange("/quote")
        String quote();
    }

    @RestControllerAdvice
    static class OwnHandler {
        /** It blocks, but is no handler, so it does not stop start-up. */
        @Bean
        VendorClient client() {
            return () -> "quote";
        }

        @ExceptionHandler
        ResponseEntity<String> refused(RateLimitExceededException ex) {
            return ResponseEntity.status(429).body("mine");
        }
    }

    @Override
    SpringApplicationBuilder application() {
        return WebServer.builder(WebApplicationType.REACTIVE, NettyServer.class, Security.class, Waiting.class);
    }

    @Test
    void theApplicationsHandlerAnswersAPathRulesRefusal() {
        try (WebServer own = new WebServer(application()
                .sources(OwnHandler.class)
                .properties("weir.limits.a.rate=1/h", "weir.limits.a.paths=/waiting")
                .run())) {
            own.get("/waiting");

            assertThat(own.get("/waiting").body()).isEqualTo("mine");
        }
    }

    @Test
    void aCallThatWaitedGoesOnInReactorsOwnThreads() {
        server.get("/waiting");

        assertThat(server.get("/waiting").body()).startsWith("true parallel-");
    }

    @Test
    void aBlockingHandlerOrABadPathRuleStopsStartUp() {
        SpringApplicationBuilder wrong = application()
                .sources(Blocking.class)
                .properties(
                        "weir.limits.a.rate=1/s",
                        "weir.limits.a.paths=api/**,/{open",
                        "weir.limits.a.methods=FETCH",
                        "weir.limits.a.key=#id",
                        "weir.limits.b.paths=/b",
                        "weir.limits.c.rate=1/s",
                        "weir.limits.c.paths=/shops/{shop}",
                        "weir.limits.c.exclude-paths=health",
                        "weir.limits.c.stage=before-security",
                        "weir.limits.c.key={caller.pathVariable('id'), caller.claim('org')}",
                        "weir.limits.c.final-cost=#result",
                        "weir.limits.d.stage=after-security",
                        "weir.http.headers=none,legacy,github",
                        "weir.http.trusted-proxies=10.0.0.0/8,proxy.test");

        assertThatThrownBy(wrong::run)
                .hasMessageContainingAll(
                        "Blocking.plain(): a limit on this WebFlux handler would block",
                        "weir.limits.a.paths: 'api/**' must start with a slash",
                        "weir.limits.a.paths: '/{open' is not a path pattern",
                        "weir.limits.a.methods: 'FETCH'",
                        "weir.limits.a: key \"#id\" uses #id, but there are no parameters",
                        "(weir.limits.b): has no rate",
                        "weir.limits.c.exclude-paths: 'health' must start with a slash",
                        "none of its paths has {id}",
                        "nobody knows before Spring Security",
                        "there are only #status and #responseHeaders",
                        "weir.limits.d: methods, exclude-paths and stage describe paths",
                        "weir.http.headers: none does not go with other values",
                        "weir.http.headers: 'github' is not one of",
                        "weir.http.trusted-proxies: 'proxy.test' is not an IP address");
    }
}
