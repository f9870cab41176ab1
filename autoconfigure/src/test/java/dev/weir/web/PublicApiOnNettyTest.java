package dev.weir.web;

import dev.weir.limit.RateLimited;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.annotation.Bean;
import org.springframework.core.annotation.Order;
import org.springframework.http.MediaType;
import org.springframework.http.ResponseEntity;
import org.springframework.security.config.Customizer;
import org.springframework.security.config.web.server.ServerHttpSecurity;
import org.springframework.security.core.userdetails.ReactiveUserDetailsService;
import org.springframework.security.core.userdetails.User;
import org.springframework.security.oauth2.server.resource.authentication.ReactiveJwtAuthenticationConverterAdapter;
import org.springframework.security.web.server.SecurityWebFilterChain;
import org.springframework.security.web.server.util.matcher.ServerWebExchangeMatchers;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.cors.reactive.CorsWebFilter;
import org.springframework.web.cors.reactive.UrlBasedCorsConfigurationSource;
import org.springframework.web.filter.reactive.UrlHandlerFilter;
import org.springframework.web.reactive.config.CorsRegistry;
import org.springframework.web.reactive.config.WebFluxConfigurer;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.WebFilterChain;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

@Tag("slow")
class PublicApiOnNettyTest extends PublicApiContract {

    @RestController
    static class WebFlux implements WebFluxConfigurer {

        @Bean
        SecurityWebFilterChain chain(ServerHttpSecurity http) {
            return http.authorizeExchange(exchanges -> exchanges
                            .pathMatchers("/tenant")
                            .authenticated()
                            .anyExchange()
                            .permitAll())
                    .csrf(csrf -> csrf.disable())
                    .formLogin(Customizer.withDefaults())
                    .oauth2ResourceServer(server ->
                            server.jwt(jwt -> jwt.jwtDecoder(token -> Mono.just(PublicApi.jwt(token)))
                                    .jwtAuthenticationConverter(
                                            new ReactiveJwtAuthenticationConverterAdapter(PublicApi.roles()))))
                    .build();
        }

        @Bean
        @Order(0)
        SecurityWebFilterChain withCors(ServerHttpSecurity http) {
            return http.securityMatcher(ServerWebExchangeMatchers.pathMatchers("/cors/security"))
                    .cors(cors -> cors.configurationSource(exchange -> PublicApi.allowPages()))
                    .build();
        }

        @Bean
        ReactiveUserDetailsService users() {
            return name ->
                    Mono.just(User.withUsername(name).password("{noop}secret").build());
        }

        /** It would turn away a preflight that it has no rules for, so those of other paths pass it by. */
        @Bean
        CorsWebFilter cors() {
            UrlBasedCorsConfigurationSource rules = new UrlBasedCorsConfigurationSource();
            rules.registerCorsConfiguration("/cors/filter", PublicApi.allowPages());
            return new CorsWebFilter(rules) {
                @Override
                public Mono<Void> filter(ServerWebExchange exchange, WebFilterChain chain) {
                    return rules.getCorsConfiguration(exchange) == null
                            ? chain.filter(exchange)
                            : super.filter(exchange, chain);
                }
            };
        }

        @Bean
        UrlHandlerFilter trailingSlashes() {
            return UrlHandlerFilter.trailingSlashHandler("/**").mutateRequest().build();
        }

        @Override
        public void addCorsMappings(CorsRegistry registry) {
            registry.addMapping("/cors/mapping")
                    .allowedOriginPatterns(PublicApi.PAGES)
                    .exposedHeaders("X-Own");
        }

        @RateLimited(name = "exports", key = "caller.claim('org')")
        @GetMapping(path = "/exports/entity", produces = MediaType.TEXT_EVENT_STREAM_VALUE)
        Mono<ResponseEntity<Flux<String>>> entity() {
            return Mono.just(ResponseEntity.ok(PublicApi.lines()));
        }
    }

    @Override
    SpringApplicationBuilder application() {
        return WebServer.builder(WebApplicationType.REACTIVE, NettyServer.class, WebFlux.class);
    }

    @Override
    List<String> streamedExports() {
        return List.of("/exports/flux", "/exports/entity");
    }
}
