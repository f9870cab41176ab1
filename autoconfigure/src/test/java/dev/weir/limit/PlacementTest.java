package dev.weir.limit;

import static dev.weir.limit.Calls.passed;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.limit.internal.model.NamedLimit;
import dev.weir.limit.internal.registry.LimitRegistry;
import dev.weir.testing.App;
import dev.weir.testing.TestRedis;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.reflect.Proxy;
import java.time.Clock;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.core.annotation.AliasFor;

@Tag("redis")
class PlacementTest {

    private final App.Builder builder = App.on(TestRedis.single()).bean("weirClock", Clock.class, new MovingClock());

    interface Store<K> {
        @RateLimited(rate = "2/1m", key = "#id")
        String find(K id);

        String own();
    }

    static class BookStore implements Store<Long> {
        @Override
        public String find(Long isbn) {
            return "book " + isbn;
        }

        @Override
        @RateLimited(rate = "3/1m")
        public String own() {
            return "own";
        }
    }

    interface Repository {
        @RateLimited(rate = "1/1m", key = "#p0")
        String byName(String name);
    }

    @Retention(RetentionPolicy.RUNTIME)
    @RateLimited(key = "#p0")
    @interface PerUser {
        @AliasFor(annotation = RateLimited.class)
        String rate() default "1/1m";
    }

    @RateLimited(rate = "3/1m")
    static class Reports {
        void daily() {}

        void weekly() {}

        @PerUser(rate = "2/1m")
        void custom(String user) {}
    }

    @RateLimited(name = "exports", rate = "${exports.rate}")
    static class Exports {
        void csv() {}

        void pdf() {}
    }

    static class Mail {
        @RateLimited(name = "Mail-Out", rate = "2/1m", key = "#to")
        void send(String to) {}

        @RateLimited(value = "mailOut", key = "#recipient")
        void resend(int attempt, String recipient) {}
    }

    static class EarlyUser {
        final RateLimiter limiter;

        EarlyUser(RateLimiters limiters) {
            limiter = limiters.get("mail-out");
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "spring.aop.proxy-target-class=true",
                "spring.aop.proxy-target-class=false",
                "spring.aop.auto=false"
            })
    @SuppressWarnings("unchecked")
    void interfaceAndImplementationMethodsAreLimitedBehindEachKindOfProxy(String proxies) {
        try (App app = builder.with(BookStore.class).properties(proxies).start()) {
            Store<Long> store = app.get(Store.class);

            assertThat(passed(5, () -> store.find(1L))).isEqualTo(2);
            assertThat(passed(5, () -> store.find(2L))).isEqualTo(2);
            assertThat(passed(5, store::own)).isEqualTo(3);
            assertThat(app.get(LimitRegistry.class).all())
                    .extracting(NamedLimit::name)
                    .containsExactly("book-store-find", "book-store-own");
        }
    }

    @Test
    void aBeanThatIsNothingButAnInterfaceIsLimited() {
        Repository generated = (Repository) Proxy.newProxyInstance(
                getClass().getClassLoader(),
                new Class<?>[] {Repository.class},
                (proxy, method, arguments) -> method.getName().equals("hashCode") ? (Object) 1 : "found");

        try (App app = builder.bean("repository", Repository.class, generated).start()) {
            assertThat(passed(3, () -> app.get(Repository.class).byName("a"))).isEqualTo(1);
            assertThat(app.get(RateLimiters.class)
                            .get("repository-by-name")
                            .peek("a")
                            .allowed())
                    .isFalse();
        }
    }

    @Test
    void anUnnamedClassLimitIsPerMethodAndAddsToTheMethodsOwn() {
        try (App app = builder.with(Reports.class).start()) {
            Reports reports = app.get(Reports.class);

            assertThat(passed(5, reports::daily)).isEqualTo(3);
            assertThat(passed(5, reports::weekly)).isEqualTo(3);
            assertThat(passed(5, () -> reports.custom("ann"))).isEqualTo(2);
            assertThat(passed(5, () -> reports.custom("bob"))).isEqualTo(1);
            assertThat(passed(5, () -> assertThat(reports.toString()).isNotEmpty()))
                    .isEqualTo(5);
        }
    }

    @Test
    void aNamedClassLimitIsShared() {
        try (App app =
                builder.with(Exports.class).properties("exports.rate=3/1m").start()) {
            assertThat(passed(2, app.get(Exports.class)::csv)).isEqualTo(2);
            assertThat(passed(2, app.get(Exports.class)::pdf)).isEqualTo(1);
        }
    }

    @Test
    void oneNameIsOneLimitAndEachMethodKeepsItsKey() {
        try (App app = builder.with(EarlyUser.class, Mail.class).start()) {
            app.get(Mail.class).send("ann");

            assertThat(passed(3, () -> app.get(Mail.class).resend(1, "ann"))).isEqualTo(1);
            assertThat(app.get(EarlyUser.class).limiter.peek("ann").allowed()).isFalse();
        }
    }

    @Test
    void propertiesBeatTheAnnotationWhichBeatsTheDefaults() {
        try (App app = builder.with(Reports.class)
                .properties(
                        "weir.limits.reports-daily.rate=1/1m",
                        "weir.limits.reports-custom.enabled=false",
                        "weir.defaults.limit.rate=100/1m",
                        "weir.defaults.limit.algorithm=fixed-window")
                .start()) {
            Reports reports = app.get(Reports.class);

            assertThat(passed(5, reports::daily)).isEqualTo(1);
            assertThat(passed(5, reports::weekly)).isEqualTo(3);
            assertThat(passed(5, () -> reports.custom("ann"))).isEqualTo(3);
            assertThat(TestRedis.single().keys(app.prefix() + ":l:*"))
                    .hasSize(3)
                    .allMatch(key -> key.endsWith(":fw:1m"));
        }
    }

    @Test
    void withWeirOffAnnotationsAreInertAndLimitersAllowAll() {
        try (App app = App.builder()
                .with(Mail.class, EarlyUser.class)
                .properties("weir.enabled=FALSE")
                .start()) {
            assertThat(passed(5, () -> app.get(Mail.class).send("ann"))).isEqualTo(5);
            assertThat(app.get(EarlyUser.class).limiter.tryAcquire("ann", 100).allowed())
                    .isTrue();
            assertThat(app.get(EarlyUser.class).limiter.reset("ann")).isTrue();
            app.get(RateLimiters.class).resetAll();
        }
    }
}
