package dev.weir.web;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.limit.RateLimited;
import java.io.IOException;
import java.io.OutputStream;
import java.net.http.HttpResponse;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.web.servlet.FilterRegistrationBean;
import org.springframework.context.annotation.Bean;
import org.springframework.core.annotation.Order;
import org.springframework.security.config.Customizer;
import org.springframework.security.config.annotation.web.builders.HttpSecurity;
import org.springframework.security.core.userdetails.User;
import org.springframework.security.core.userdetails.UserDetailsService;
import org.springframework.security.web.SecurityFilterChain;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.cors.UrlBasedCorsConfigurationSource;
import org.springframework.web.filter.CorsFilter;
import org.springframework.web.filter.UrlHandlerFilter;
import org.springframework.web.servlet.config.annotation.CorsRegistry;
import org.springframework.web.servlet.config.annotation.WebMvcConfigurer;
import org.springframework.web.servlet.mvc.method.annotation.StreamingResponseBody;
import reactor.core.publisher.Flux;

@Tag("slow")
class PublicApiOnTomcatTest extends PublicApiContract {

    @RestController
    static class Mvc implements WebMvcConfigurer {

        private static UrlBasedCorsConfigurationSource corsFor(String path) {
            UrlBasedCorsConfigurationSource rules = new UrlBasedCorsConfigurationSource();
            rules.registerCorsConfiguration(path, PublicApi.allowPages());
            return rules;
        }

        /** The error page is open, unless a request says otherwise. */
        @Bean
        SecurityFilterChain chain(HttpSecurity http) throws Exception {
            return http.authorizeHttpRequests(requests -> requests.requestMatchers("/tenant")
                            .authenticated()
                            .requestMatchers(request ->
                                    request.getRequestURI().equals("/error") && request.getHeader("Guarded") != null)
                            .authenticated()
                            .anyRequest()
                            .permitAll())
                    .csrf(csrf -> csrf.disable())
                    .headers(headers -> headers.addObjectPostProcessor(new EagerSecurityHeaders()))
                    .formLogin(Customizer.withDefaults())
                    .oauth2ResourceServer(server -> server.jwt(
                            jwt -> jwt.decoder(PublicApi::jwt).jwtAuthenticationConverter(PublicApi.roles())))
                    .build();
        }

        @Bean
        @Order(0)
        SecurityFilterChain withCors(HttpSecurity http) throws Exception {
            return http.securityMatcher("/cors/security")
                    .cors(cors -> cors.configurationSource(corsFor("/**")))
                    .build();
        }

        @Bean
        UserDetailsService users() {
            return name -> User.withUsername(name).password("{noop}secret").build();
        }

        @Bean
        FilterRegistrationBean<CorsFilter> cors() {
            FilterRegistrationBean<CorsFilter> filter =
                    new FilterRegistrationBean<>(new CorsFilter(corsFor("/cors/filter")));
            filter.addUrlPatterns("/cors/filter");
            return filter;
        }

        @Bean
        UrlHandlerFilter trailingSlashes() {
            return UrlHandlerFilter.trailingSlashHandler("/**").wrapRequest().build();
        }

        @Override
        public void addCorsMappings(CorsRegistry registry) {
            registry.addMapping("/cors/mapping")
                    .allowedOriginPatterns(PublicApi.PAGES)
                    .exposedHeaders("X-Own");
        }

        @RateLimited(name = "exports", key = "caller.claim('org')")
        @GetMapping("/exports/body")
        StreamingResponseBody body() {
            Flux<String> lines = PublicApi.lines();
            return output -> {
                for (String line : lines.toIterable()) {
                    output.write(line.repeat(10_000).getBytes(StandardCharsets.UTF_8)); // More than Tomcat buffers.
                }
            };
        }

        @RateLimited(name = "exports", key = "caller.claim('org')")
        @GetMapping("/exports/direct")
        void direct(OutputStream output) throws IOException {
            body().writeTo(output);
        }
    }

    static class Jobs {
        @RateLimited(name = "jobs", concurrent = "1")
        CompletableFuture<String> run() {
            return completedFuture("ran");
        }

        @RateLimited(name = "exports", key = "caller.claim('org')")
        StreamingResponseBody export() {
            return new Mvc().body();
        }
    }

    @RestController
    record Delegating(Jobs jobs) {
        @GetMapping("/jobs")
        String twice() throws Exception {
            return jobs.run().get() + " " + jobs.run().get();
        }

        @GetMapping("/exports/service")
        StreamingResponseBody export() {
            return jobs.export();
        }
    }

    @Override
    SpringApplicationBuilder application() {
        return WebServer.builder(WebApplicationType.SERVLET, Mvc.class, Jobs.class, Delegating.class);
    }

    @Override
    List<String> streamedExports() {
        return List.of("/exports/flux", "/exports/body", "/exports/direct", "/exports/service");
    }

    @Test
    void aServiceThatMakesNoResponseReleasesItsPermitOnReturn() {
        assertThat(a.get("/jobs").body()).isEqualTo("ran ran");
    }

    @Test
    void aBeanBehindSpringSecuritySeesWhoSignedIn() {
        assertThat(statuses(2, "/tenant", token("acme"))).containsExactly(200, 429);
        assertThat(statuses(2, "/tenant", token("globex"))).containsExactly(200, 429);
    }

    @Test
    void aBrowserThatMayNotSeeTheErrorPageStillGetsIts429() {
        a.get("/cors/security");

        HttpResponse<String> reply = a.get("/cors/security", "Accept", BROWSER, "Guarded", "yes", "Origin", PAGE);

        assertThat(reply.statusCode()).isEqualTo(429);
        assertThat(reply.body()).contains("quota-exceeded");
        assertThat(reply.headers().allValues("RateLimit")).containsExactly("\"cors\";r=0;t=3600");
        assertThat(reply.headers().allValues("Access-Control-Allow-Origin")).containsExactly(PAGE);
        assertThat(reply.headers().map().keySet()).noneMatch(name -> name.matches("(?i)location|www-authenticate"));
    }
}
