package dev.weir.web;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.limit.RateLimited;
import dev.weir.limit.RateLimiter;
import dev.weir.limit.RateLimiters;
import jakarta.servlet.DispatcherType;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.annotation.Bean;
import org.springframework.security.access.prepost.PreAuthorize;
import org.springframework.security.authentication.AuthenticationProvider;
import org.springframework.security.authentication.dao.DaoAuthenticationProvider;
import org.springframework.security.config.Customizer;
import org.springframework.security.config.annotation.method.configuration.EnableMethodSecurity;
import org.springframework.security.config.annotation.web.builders.HttpSecurity;
import org.springframework.security.core.Authentication;
import org.springframework.security.core.userdetails.User;
import org.springframework.security.core.userdetails.UserDetailsService;
import org.springframework.security.web.SecurityFilterChain;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

class TomcatTest extends HttpContract {

    @EnableMethodSecurity
    static class Security {
        @Bean
        SecurityFilterChain chain(HttpSecurity http) throws Exception {
            return http.authorizeHttpRequests(requests -> requests.dispatcherTypeMatchers(DispatcherType.ASYNC)
                            .permitAll()
                            .requestMatchers("/api/**", "/me")
                            .authenticated()
                            .anyRequest()
                            .permitAll())
                    .csrf(csrf -> csrf.disable())
                    .headers(headers -> headers.addObjectPostProcessor(new EagerSecurityHeaders()))
                    .httpBasic(Customizer.withDefaults())
                    .formLogin(Customizer.withDefaults())
                    .build();
        }

        @Bean
        UserDetailsService users() {
            return name -> User.withUsername(name).password("{noop}secret").build();
        }

        /** The manual's recipe for Spring Security's own login filters. */
        @Bean
        AuthenticationProvider limitedLogin(UserDetailsService users, RateLimiters limiters) {
            RateLimiter login = limiters.get("login");
            return new DaoAuthenticationProvider(users) {
                @Override
                public Authentication authenticate(Authentication attempt) {
                    String user = attempt.getName().toLowerCase(Locale.ROOT);
                    login.acquire(user, 1, Duration.ZERO);
                    Authentication result = super.authenticate(attempt);
                    login.reset(user);
                    return result;
                }
            };
        }
    }

    @RestController
    static class Blocking {
        @RateLimited(name = "plain", rate = "1/10s", key = "caller.ip")
        @GetMapping("/plain")
        String plain() {
            return "ok";
        }

        @PreAuthorize("hasRole('ADMIN')")
        @RateLimited("plain")
        @GetMapping("/admin")
        String admin() {
            return "ok";
        }
    }

    @Override
    SpringApplicationBuilder application() {
        return WebServer.builder(WebApplicationType.SERVLET, Security.class, Blocking.class)
                .properties("weir.limits.login.rate=5/10m", "weir.limits.login.algorithm=sliding-log");
    }

    @Test
    void aPlainHandlerCarriesTheHeadersAllowedOrRefused() {
        List<HttpResponse<String>> replies = List.of(server.get("/plain"), server.get("/plain"));

        assertThat(replies).extracting(HttpResponse::statusCode).containsExactly(200, 429);
        assertThat(replies)
                .allSatisfy(reply ->
                        assertThat(reply.headers().allValues("RateLimit")).containsExactly("\"plain\";r=0;t=10"));
    }

    @Test
    void methodSecurityComesBeforeTheLimit() {
        assertThat(server.get("/admin").body()).isEqualTo("caught");

        assertThat(keys()).isEmpty();
    }

    @Test
    void fiveFailuresCloseSpringSecuritysLoginAndASuccessClearsThem() {
        assertThat(logins("guess", "guess", "guess", "guess", "secret")).containsOnly(302);
        assertThat(logins("guess", "guess", "guess", "guess", "guess")).containsOnly(302);

        assertThat(logins("secret")).containsExactly(429);
    }

    private List<Integer> logins(String... passwords) {
        return Stream.of(passwords)
                .map(password -> server.send(
                                "POST",
                                "/login",
                                "username=bob&password=" + password,
                                "Content-Type",
                                "application/x-www-form-urlencoded")
                        .statusCode())
                .toList();
    }
}
