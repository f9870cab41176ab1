package dev.weir.protocols;

import static org.assertj.core.api.Assertions.assertThat;

import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.net.URI;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.openqa.selenium.Keys;
import org.springframework.boot.WebApplicationType;
import org.springframework.context.annotation.Bean;
import org.springframework.core.env.Environment;
import org.springframework.security.config.Customizer;
import org.springframework.security.config.annotation.web.builders.HttpSecurity;
import org.springframework.security.config.web.server.ServerHttpSecurity;
import org.springframework.security.core.userdetails.ReactiveUserDetailsService;
import org.springframework.security.core.userdetails.UserDetailsService;
import org.springframework.security.web.SecurityFilterChain;
import org.springframework.security.web.csrf.CookieCsrfTokenRepository;
import org.springframework.security.web.csrf.CsrfToken;
import org.springframework.security.web.csrf.CsrfTokenRequestHandler;
import org.springframework.security.web.csrf.XorCsrfTokenRequestAttributeHandler;
import org.springframework.security.web.server.SecurityWebFilterChain;
import reactor.core.publisher.Mono;

/** The console behind a login and CSRF protection, wherever Boot lets the actuator be. */
@Timeout(90)
class ConsoleSecurityTest {

    private static Page page;

    static class TokenInSession {

        @Bean
        SecurityFilterChain security(HttpSecurity http) throws Exception {
            return http.authorizeHttpRequests(requests -> requests.anyRequest().authenticated())
                    .formLogin(Customizer.withDefaults())
                    .headers(headers ->
                            headers.contentSecurityPolicy(policy -> policy.policyDirectives("default-src 'self'")))
                    .build();
        }
    }

    /** As a single-page application has it: a header must hold the cookie's token, and not the masked one of a page. */
    static class TokenInCookie {

        @Bean
        SecurityFilterChain security(HttpSecurity http) throws Exception {
            var masking = new XorCsrfTokenRequestAttributeHandler();
            return http.authorizeHttpRequests(requests -> requests.anyRequest().authenticated())
                    .formLogin(Customizer.withDefaults())
                    .csrf(csrf -> csrf.csrfTokenRepository(CookieCsrfTokenRepository.withHttpOnlyFalse())
                            .csrfTokenRequestHandler(new CsrfTokenRequestHandler() {
                                @Override
                                public void handle(
                                        HttpServletRequest request,
                                        HttpServletResponse response,
                                        Supplier<CsrfToken> token) {
                                    masking.handle(request, response, token);
                                }

                                @Override
                                public String resolveCsrfTokenValue(HttpServletRequest request, CsrfToken token) {
                                    String header = request.getHeader(token.getHeaderName());
                                    return header != null ? header : masking.resolveCsrfTokenValue(request, token);
                                }
                            }))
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
            return http.authorizeExchange(exchanges -> exchanges.anyExchange().authenticated())
                    .formLogin(Customizer.withDefaults())
                    .build();
        }
    }

    @BeforeAll
    static void startBrowser() {
        page = new Page();
    }

    @AfterAll
    static void quit() {
        if (page != null) {
            page.close();
        }
    }

    static Stream<Arguments> setUps() {
        List<String> ownPort = List.of("management.server.port=0", "management.server.address=127.0.0.1");
        return Stream.of(
                Arguments.of(
                        WebApplicationType.SERVLET,
                        TokenInSession.class,
                        "/shop/manage/ops/limits",
                        List.of(
                                "server.servlet.context-path=/shop",
                                "management.endpoints.web.base-path=/manage",
                                "management.endpoints.web.path-mapping.weir=ops/limits")),
                Arguments.of(WebApplicationType.SERVLET, TokenInCookie.class, "/actuator/weir", ownPort),
                Arguments.of(WebApplicationType.REACTIVE, Reactive.class, "/actuator/weir", ownPort));
    }

    @ParameterizedTest(name = "{0} with {1} at {2}")
    @MethodSource("setUps")
    void aChangeIsMadeInTheNameOfWhoeverSignedIn(
            WebApplicationType type, Class<?> security, String path, List<String> properties) {
        try (Service service = new Service(
                        type, Set.of(Service.Library.ACTUATOR, Service.Library.SECURITY), Shop.class, security)
                .with("management.endpoints.web.exposure.include=weir", "management.endpoint.weir.access=unrestricted")
                .with(properties.toArray(String[]::new))
                .start(1)) {
            Environment node = service.node(0).getEnvironment();
            String port = node.getProperty("local.management.port", node.getRequiredProperty("local.server.port"));
            page.open(URI.create("http://127.0.0.1:" + port + path));
            page.type("#username", "ann", Keys.TAB, "secret", Keys.ENTER);

            page.click("#limits", "log-in");
            page.click("main", "Override for all");
            page.type("dialog input", "0/s", Keys.ENTER);
            page.shows("#changes", "Overrode log-in · 0/1s for 30m ann");
            assertThat(service.limiter("log-in").peek("bob").allowed()).isFalse();
            assertThat(
                            page.browser.executeAsyncScript(
                                    "fetch(location.pathname + '/limits/log-in', {method: 'DELETE'}).then(reply => arguments[0](reply.status))"))
                    .as("the same without the token")
                    .isEqualTo(403L);

            page.click("#overrides", "Remove");
            page.browser.manage().deleteAllCookies();
            page.click("dialog", "Remove");
            page.shows("dialog", "Nothing was changed. You are no longer signed in.");
            assertThat(service.limiter("log-in").peek("bob").allowed()).isFalse();
            page.browser.get("about:blank");
        }
    }
}
