package dev.weir.cache;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.Caller;
import dev.weir.testing.App;
import dev.weir.testing.TestRedis;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.security.authentication.TestingAuthenticationToken;
import org.springframework.security.core.context.ReactiveSecurityContextHolder;
import org.springframework.security.core.context.SecurityContext;
import org.springframework.security.core.context.SecurityContextHolder;
import org.springframework.security.core.context.SecurityContextImpl;
import reactor.core.publisher.Mono;
import reactor.util.context.Context;

/** {@code caller.name} in a reactive method is the user of its subscriber's security context. */
class SubscribersUserTest {

    private static App app;

    @EnableCaching
    static class Profiles {

        @Cached(name = "keyed", key = "caller.name")
        Mono<String> byKey() {
            return profile();
        }

        @Cached("scoped")
        Mono<String> byScope() {
            return profile();
        }

        @Cacheable("spring")
        Mono<String> bySpring() {
            return profile();
        }

        @Cached("tokens")
        Mono<String> ownerOf(String token) {
            return Mono.just(token);
        }

        private static Mono<String> profile() {
            return ReactiveSecurityContextHolder.getContext()
                    .map(context -> "of " + context.getAuthentication().getName());
        }
    }

    @BeforeAll
    static void start() {
        app = App.on(TestRedis.single())
                .with(Profiles.class)
                .properties(
                        "weir.spring-cache.enabled=true",
                        "weir.caches.scoped.scope=caller.name",
                        "weir.caches.spring.scope=caller.name")
                .start();
    }

    @AfterAll
    static void stop() {
        app.close();
    }

    /** Loading it takes a cached method, and it is loaded once. */
    private static Context signedIn(String user) {
        return ReactiveSecurityContextHolder.withSecurityContext(app.get(Profiles.class)
                .ownerOf(user)
                .<SecurityContext>map(
                        name -> new SecurityContextImpl(new TestingAuthenticationToken(name, "", "ROLE_USER")))
                .cache());
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void nobodyGetsAnotherUsersValueWhoeverTheThreadOrTheRequestHas(boolean inRequest) {
        Profiles profiles = app.get(Profiles.class);
        Context request = inRequest ? Context.of(Caller.class, new Caller() {}) : Context.empty();
        SecurityContextHolder.getContext().setAuthentication(new TestingAuthenticationToken("job", "", "ROLE_JOB"));
        try {
            for (String user : List.of("ann", "bob")) {
                assertThat(List.of(profiles.byKey(), profiles.byScope(), profiles.bySpring()))
                        .map(call -> call.contextWrite(signedIn(user))
                                .contextWrite(request)
                                .block())
                        .containsOnly("of " + user);
            }
        } finally {
            SecurityContextHolder.clearContext();
        }
    }
}
