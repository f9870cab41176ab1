package dev.weir.web;

import dev.weir.limit.RateLimitExceededException;
import dev.weir.limit.RateLimited;
import dev.weir.limit.RateLimiters;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import org.springframework.context.annotation.Bean;
import org.springframework.http.MediaType;
import org.springframework.http.ResponseEntity;
import org.springframework.security.access.hierarchicalroles.RoleHierarchy;
import org.springframework.security.access.hierarchicalroles.RoleHierarchyImpl;
import org.springframework.security.core.Authentication;
import org.springframework.security.core.context.SecurityContextHolder;
import org.springframework.security.oauth2.jwt.Jwt;
import org.springframework.security.oauth2.server.resource.authentication.JwtAuthenticationConverter;
import org.springframework.security.oauth2.server.resource.authentication.JwtAuthenticationToken;
import org.springframework.security.oauth2.server.resource.authentication.JwtGrantedAuthoritiesConverter;
import org.springframework.web.bind.annotation.CrossOrigin;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.cors.CorsConfiguration;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** The application of {@link PublicApiContract}, as far as Spring MVC and WebFlux can share it. */
@RestController
class PublicApi {

    static final String PAGES = "http://127.0.0.1:[*]";

    /** Each streamed response waits for the next of these. */
    static final BlockingQueue<CompletableFuture<String>> GATES = new LinkedBlockingQueue<>();

    private final RateLimiters limiters;

    PublicApi(RateLimiters limiters) {
        this.limiters = limiters;
    }

    /** Reads a token such as {@code acme.ADMIN}. */
    static Jwt jwt(String token) {
        List<String> parts = List.of(token.split("\\.", -1));
        return Jwt.withTokenValue(token)
                .header("alg", "none")
                .subject("user-of-" + parts.get(0))
                .claim("org", parts.get(0))
                .claim("roles", parts.subList(1, parts.size()))
                .build();
    }

    static JwtAuthenticationConverter roles() {
        JwtGrantedAuthoritiesConverter roles = new JwtGrantedAuthoritiesConverter();
        roles.setAuthoritiesClaimName("roles");
        roles.setAuthorityPrefix("ROLE_");
        JwtAuthenticationConverter converter = new JwtAuthenticationConverter();
        converter.setJwtGrantedAuthoritiesConverter(roles);
        return converter;
    }

    static CorsConfiguration allowPages() {
        CorsConfiguration rules = new CorsConfiguration();
        rules.addAllowedOriginPattern(PAGES);
        rules.addAllowedHeader("*");
        rules.addExposedHeader("X-Own");
        return rules;
    }

    @Bean
    static RoleHierarchy roleHierarchy() {
        return RoleHierarchyImpl.fromHierarchy("ROLE_OWNER > ROLE_ADMIN");
    }

    @Bean
    static Tenants tenants() {
        return new Tenants();
    }

    public static final class Tenants {
        /** In WebFlux no thread has a security context. */
        public String of(String otherwise) {
            Authentication user = SecurityContextHolder.getContext().getAuthentication();
            return user != null ? user.getName() : otherwise;
        }
    }

    /** Its lines go on until the gate opens, so that the server notices a client that has left. */
    static Flux<String> lines() {
        CompletableFuture<String> gate = GATES.remove();
        return Flux.interval(Duration.ZERO, Duration.ofMillis(20))
                .onBackpressureDrop()
                .map(i -> "line")
                .takeUntilOther(Mono.fromFuture(gate, true));
    }

    @RateLimited(name = "exports", concurrent = "3", key = "caller.claim('org')")
    @GetMapping(path = "/exports/flux", produces = MediaType.TEXT_EVENT_STREAM_VALUE)
    Flux<String> export() {
        return lines();
    }

    @GetMapping(path = "/downloads/file", produces = MediaType.TEXT_EVENT_STREAM_VALUE)
    Flux<String> download() {
        return lines();
    }

    @RateLimited(name = "search", rate = "1/1h")
    @GetMapping("/paid/search")
    Mono<String> search() {
        return Mono.just("ok");
    }

    @GetMapping({"/paid/broken", "/downloads/broken"})
    Mono<String> broken() {
        throw new IllegalStateException("A test's failure");
    }

    record Usage(long quota, long remaining, Duration resetAfter) {}

    @GetMapping("/usage")
    Mono<Usage> usage(JwtAuthenticationToken user) {
        return Mono.fromFuture(limiters.get("quota").peekAsync(user.getToken().getClaim("org")))
                .map(now -> new Usage(now.limit(), now.remaining(), now.resetAfter()));
    }

    @RateLimited(name = "by-shop", rate = "1/1h", key = "{caller.pathVariable('shop'), caller.method, caller.address}")
    @GetMapping("/shops/{shop}")
    Mono<String> shop() {
        return Mono.just("ok");
    }

    @CrossOrigin(originPatterns = PAGES, exposedHeaders = "X-Own")
    @GetMapping("/cors/annotation")
    Mono<String> annotated() {
        return Mono.just("ok");
    }

    @CrossOrigin(originPatterns = PAGES, exposedHeaders = "X-Own")
    @RateLimited(name = "cors-method", rate = "1/1h")
    @GetMapping("/cors-method")
    Mono<String> annotatedAndLimited() {
        return Mono.just("ok");
    }

    @GetMapping({"/api/**", "/reports", "/projects/**", "/tenant", "/cors/{place}"})
    Mono<String> anything() {
        return Mono.just("ok");
    }

    @RestController
    static class Vendor {
        @RateLimited(name = "customer", rate = "2/1h")
        @RateLimited(name = "vendor", rate = "1/1h", outbound = true, condition = "caller.param('cached') == null")
        @GetMapping("/quote")
        Mono<String> quote() {
            return Mono.just("ok");
        }

        /** The manual's handler. */
        @ExceptionHandler
        ResponseEntity<String> refused(RateLimitExceededException ex) {
            if (ex.decision().outbound()) {
                return ResponseEntity.status(503).body("Please try again later");
            }
            var reply = ResponseEntity.status(429);
            ex.decision()
                    .retryAfter()
                    .ifPresent(wait -> reply.header(
                            "Retry-After", "" + wait.plusMillis(999).toSeconds()));
            return reply.body("Slow down");
        }
    }
}
