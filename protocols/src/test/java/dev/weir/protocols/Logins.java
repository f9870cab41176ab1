package dev.weir.protocols;

import org.springframework.boot.WebApplicationType;
import org.springframework.context.annotation.Bean;
import org.springframework.security.config.Customizer;
import org.springframework.security.config.annotation.web.builders.HttpSecurity;
import org.springframework.security.config.web.server.ServerHttpSecurity;
import org.springframework.security.core.userdetails.ReactiveUserDetailsService;
import org.springframework.security.core.userdetails.UserDetailsService;
import org.springframework.security.web.SecurityFilterChain;
import org.springframework.security.web.server.SecurityWebFilterChain;
import reactor.core.publisher.Mono;

/** Lets everybody in, and signs in whoever sends a password. */
final class Logins {

    private Logins() {}

    static Class<?> on(WebApplicationType type) {
        return type == WebApplicationType.SERVLET ? Servlet.class : Reactive.class;
    }

    static class Servlet {

        @Bean
        SecurityFilterChain security(HttpSecurity http) throws Exception {
            return http.csrf(csrf -> csrf.disable())
                    .httpBasic(Customizer.withDefaults())
                    .build();
        }
    }

    static class Reactive {

        @Bean
        ReactiveUserDetailsService reactiveUsers(UserDetailsService users) {
            return name -> Mono.fromSupplier(() -> users.loadUserByUsername(name));
        }

        @Bean
        SecurityWebFilterChain security(ServerHttpSecurity http) {
            return http.csrf(csrf -> csrf.disable())
                    .httpBasic(Customizer.withDefaults())
                    .build();
        }
    }
}
