package dev.weir.manual;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;
import static org.mockito.Mockito.mock;
import static org.springframework.test.util.ReflectionTestUtils.invokeMethod;

import dev.weir.cache.Cached;
import dev.weir.cache.Invalidates;
import dev.weir.geo.Nearby;
import dev.weir.limit.RateLimitExceededException;
import dev.weir.limit.RateLimited;
import dev.weir.manual.Surroundings.Account;
import dev.weir.manual.Surroundings.Session;
import dev.weir.testing.App;
import dev.weir.testing.TestRedis;
import java.io.IOException;
import java.nio.file.Path;
import java.time.ZoneOffset;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.aop.support.AopUtils;
import org.springframework.security.core.userdetails.UserDetailsService;
import org.springframework.security.provisioning.InMemoryUserDetailsManager;
import org.springframework.stereotype.Component;

/** Takes the manual's examples from its pages, so that none can go out of date. */
@Tag("slow")
class ExamplesTest {

    private static CompiledExamples examples;

    @BeforeAll
    static void compile(@TempDir Path directory) throws IOException {
        examples = new CompiledExamples(sections(), directory);
    }

    @AfterAll
    static void close() throws IOException {
        examples.close();
    }

    /** The protocols module has the libraries for its page, and runs those examples. */
    private static List<Section> sections() {
        return Section.all().stream()
                .filter(section -> !section.page().endsWith("protocols.md"))
                .toList();
    }

    static Stream<Section> sectionsWithExamples() {
        return sections().stream()
                .filter(section -> !section.blocks("java").isEmpty() || section.settings().length > 0);
    }

    /** Start-up checks every annotation, expression and setting, and throws on a mistake. */
    @ParameterizedTest(name = "{0}")
    @MethodSource("sectionsWithExamples")
    void anApplicationStartsWithEachSectionsExamplesAndAdvisesThem(Section section) {
        try (App app = start(section)) {
            assertThat(app.context().isActive()).isTrue();
            assertThat(examples.of(section))
                    .filteredOn(ExamplesTest::hasWeirsAnnotations)
                    .allMatch(type -> AopUtils.isAopProxy(app.get(type)));
        }
    }

    @Test
    void theLoginRecipeCountsFiveFailuresSinceTheLastSuccess() {
        Section section = Section.at("limit-recipes.md#five-failed-logins-in-ten-minutes");
        try (App app = start(section)) {
            Object logins = app.get(examples.of(section).get(0));
            assertThatIllegalArgumentException().isThrownBy(() -> invokeMethod(logins, "login", "ann", "guess"));
            invokeMethod(logins, "login", "ann", "right");

            for (int i = 0; i < 5; i++) {
                assertThatIllegalArgumentException().isThrownBy(() -> invokeMethod(logins, "login", "ann", "guess"));
            }

            assertThatThrownBy(() -> invokeMethod(logins, "login", "ann", "right"))
                    .isInstanceOf(RateLimitExceededException.class);
        }
    }

    @Test
    void theGeoExampleFindsTheDistancesThatItsCommentGives() {
        Section section = Section.at("geo-and-keyspace.md#find-what-is-near");
        try (App app = start(section)) {
            List<Nearby> hits = invokeMethod(app.get(examples.of(section).get(0)), "nearest");

            assertThat(section.text()).contains("b at 0.0858 km, c at 10.5501 km");
            assertThat(hits).extracting(Nearby::member).containsExactly("a", "b", "c");
            assertThat(hits.get(1).distance().getValue()).isCloseTo(0.0858, within(0.00005));
            assertThat(hits.get(2).distance().getValue()).isCloseTo(10.5501, within(0.00005));
        }
    }

    private static boolean hasWeirsAnnotations(Class<?> type) {
        return Stream.of(type.getDeclaredMethods())
                .anyMatch(method -> Stream.of(RateLimited.class, Cached.class, Invalidates.class)
                        .anyMatch(annotation -> method.getAnnotationsByType(annotation).length > 0));
    }

    private static App start(Section section) {
        return App.on(TestRedis.single())
                .properties(section.settings())
                .customize(context -> {
                    context.setClassLoader(examples.loader());
                    context.getBeanFactory().setBeanClassLoader(examples.loader());
                    examples.of(section).stream()
                            .filter(type -> type.isAnnotationPresent(Component.class))
                            .forEach(type -> context.registerBean(beanName(type), type));
                })
                .bean("accounts", Surroundings.Accounts.class, id -> new Account(3, ZoneOffset.UTC))
                .bean("audit-log", Surroundings.AuditLog.class, (limit, key) -> {})
                .bean("mailer", Surroundings.Mailer.class, mock(Surroundings.Mailer.class))
                .bean("passwords", Surroundings.Passwords.class, ExamplesTest::checkPassword)
                .bean("tenant", Surroundings.Tenant.class, () -> "acme")
                .bean("users", UserDetailsService.class, new InMemoryUserDetailsManager())
                .start();
    }

    private static String beanName(Class<?> type) {
        String given = type.getAnnotation(Component.class).value();
        return given.isEmpty() ? type.getName() : given;
    }

    private static Session checkPassword(String user, String password) {
        if (!password.equals("right")) {
            throw new IllegalArgumentException("Wrong password for " + user);
        }
        return new Session();
    }
}
