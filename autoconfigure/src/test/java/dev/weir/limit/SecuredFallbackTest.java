package dev.weir.limit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.weir.testing.App;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.springframework.security.access.AccessDeniedException;
import org.springframework.security.access.prepost.PreAuthorize;
import org.springframework.security.authentication.TestingAuthenticationToken;
import org.springframework.security.config.annotation.method.configuration.EnableGlobalMethodSecurity;
import org.springframework.security.core.context.SecurityContextHolder;

@SuppressWarnings("deprecation") // Applications still use @EnableGlobalMethodSecurity.
class SecuredFallbackTest {

    @EnableGlobalMethodSecurity(prePostEnabled = true)
    static class Security {}

    static class Salaries {
        @PreAuthorize("hasRole('ADMIN')")
        @RateLimited(rate = "1/1h", fallbackMethod = "lastKnown")
        public String current() {
            return "current";
        }

        String lastKnown() {
            return "last known";
        }
    }

    @AfterEach
    void signOut() {
        SecurityContextHolder.clearContext();
    }

    private static void signIn(String role) {
        SecurityContextHolder.getContext().setAuthentication(new TestingAuthenticationToken("ann", "", role));
    }

    @Test
    void aFallbackNeverSkipsMethodSecurity() {
        try (App app = App.builder()
                .properties("weir.redis.enabled=false")
                .with(Security.class, Salaries.class)
                .start()) {
            Salaries salaries = app.get(Salaries.class);
            signIn("ROLE_ADMIN");
            assertThat(List.of(salaries.current(), salaries.current())).containsExactly("current", "last known");

            signIn("ROLE_USER");

            assertThatThrownBy(salaries::current).isInstanceOf(AccessDeniedException.class);
        }
    }
}
