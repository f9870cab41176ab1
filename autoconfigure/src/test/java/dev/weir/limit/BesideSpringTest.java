package dev.weir.limit;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.weir.limit.internal.registry.LimitRegistry;
import dev.weir.testing.App;
import dev.weir.testing.Relay;
import dev.weir.testing.TestRedis;
import jakarta.annotation.PostConstruct;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.mockito.Mockito;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.context.annotation.Bean;
import org.springframework.core.Ordered;
import org.springframework.core.env.Environment;
import org.springframework.core.task.SimpleAsyncTaskExecutor;
import org.springframework.core.task.TaskDecorator;
import org.springframework.scheduling.annotation.Async;
import org.springframework.scheduling.annotation.EnableAsync;

/** Limits on beans that also use executors, lifecycle callbacks, mocks and post-processors. */
@Tag("redis")
class BesideSpringTest {

    private static App.Builder app(Class<?>... beans) {
        App.Builder builder = App.on(TestRedis.single());
        return beans.length == 0 ? builder : builder.with(beans);
    }

    static class Inner {
        @RateLimited(rate = "1000/s")
        public CompletableFuture<String> call() {
            return completedFuture("ok");
        }
    }

    static class Outer {
        @RateLimited(rate = "1000/s")
        public CompletableFuture<String> call(Inner inner, CountDownLatch together) throws Exception {
            together.countDown();
            together.await(1, TimeUnit.SECONDS);
            return completedFuture(inner.call().join());
        }
    }

    @Test
    void limitedFuturesThatJoinAnotherAllFinish() throws Exception {
        try (App app = app(Inner.class, Outer.class).start()) {
            CountDownLatch together = new CountDownLatch(100);
            CompletableFuture<?>[] calls = new CompletableFuture<?>[100];
            for (int i = 0; i < calls.length; i++) {
                calls[i] = app.get(Outer.class).call(app.get(Inner.class), together);
            }
            assertThat(CompletableFuture.allOf(calls)).succeedsWithin(Duration.ofMinutes(1));
        }
    }

    @EnableAsync(proxyTargetClass = true)
    static class Asynchronous {
        @Bean
        SimpleAsyncTaskExecutor jobs() {
            return new SimpleAsyncTaskExecutor("jobs-");
        }
    }

    static class Job {
        @Async("jobs")
        @RateLimited(rate = "1000/s")
        public CompletableFuture<String> thread() {
            return completedFuture(Thread.currentThread().getName());
        }
    }

    @Test
    void anAsyncMethodRunsOnItsOwnExecutor() {
        try (App app = app(Asynchronous.class, Job.class).start()) {
            assertThat(IntStream.range(0, 10)
                            .mapToObj(i -> app.get(Job.class).thread().join())
                            .toList())
                    .allMatch(name -> name.startsWith("jobs-"));
        }
    }

    static final ThreadLocal<String> TENANT = new ThreadLocal<>();

    static class Tenanted {
        @RateLimited(rate = "1000/s")
        public CompletableFuture<String> tenant() {
            return completedFuture(String.valueOf(TENANT.get()));
        }
    }

    @Test
    void twoTaskDecoratorsAreBothApplied() {
        TaskDecorator tenants = task -> {
            String tenant = TENANT.get();
            return () -> {
                TENANT.set(tenant);
                task.run();
            };
        };
        try (App app = app(Tenanted.class)
                .bean("tenants", TaskDecorator.class, tenants)
                .bean("tracing", TaskDecorator.class, task -> task)
                .start()) {
            TENANT.set("acme");
            assertThat(IntStream.range(0, 10)
                            .mapToObj(i -> app.get(Tenanted.class).tenant().join())
                            .toList())
                    .containsOnly("acme");
        } finally {
            TENANT.remove();
        }
    }

    @RateLimited(name = "mail", rate = "5/m", key = "#user")
    static class Mail {
        @Autowired
        public void setEnvironment(Environment environment) {}

        @PostConstruct
        void init() {}

        public void send(String user) {}
    }

    @Test
    void aClassLimitLeavesSettersAndLifecycleMethodsAlone() {
        try (App app = app(Mail.class).start()) {
            assertThat(app.get(LimitRegistry.class)
                            .find("mail")
                            .definition()
                            .methods()
                            .keySet())
                    .containsExactly("BesideSpringTest.Mail.send(String)");
        }
    }

    @RateLimited(rate = "5/h")
    static class Overloaded {
        public void find(long id) {}

        public void find(String name) {}
    }

    @Test
    void overloadsShareTheirClassesUnnamedLimit() {
        try (App app = app(Overloaded.class).start()) {
            assertThat(Calls.passed(3, () -> app.get(Overloaded.class).find(1))).isEqualTo(3);
            assertThat(Calls.passed(3, () -> app.get(Overloaded.class).find("a")))
                    .isEqualTo(2);
        }
    }

    @RateLimited(name = "sms", rate = "5/m", key = "#user")
    public interface Sms {
        void text(String user);
    }

    @Test
    void aMockOfALimitedInterfaceStarts() {
        try (App app = app().customize(
                        context -> context.getBeanFactory().registerSingleton("sms", Mockito.mock(Sms.class)))
                .start()) {
            assertThat(Calls.passed(9, () -> app.get(Sms.class).text("ann"))).isEqualTo(9);
        }
    }

    @RateLimited(name = "reads", rate = "1000/h")
    interface Reads {
        void read();
    }

    @RateLimited(name = "writes", rate = "1/h")
    interface Writes {
        void write();
    }

    static class Store implements Reads, Writes {
        @Override
        public void read() {}

        @Override
        public void write() {}
    }

    @Test
    void eachInterfacesLimitCoversItsOwnMethods() {
        try (App app = app(Store.class).start()) {
            app.get(Store.class).write();
            assertThatThrownBy(app.get(Store.class)::write).isInstanceOf(RateLimitExceededException.class);
        }
    }

    static class Vendor {
        @RateLimited(name = "vendor", rate = "10/h")
        public void quote() {}

        @RateLimited("vendor")
        public void symbols() {}
    }

    static class WarmUp {
        WarmUp(Vendor vendor) {
            vendor.symbols();
        }
    }

    @Test
    void aSharedLimitWorksDuringStartUp() {
        try (App app = app(Vendor.class, WarmUp.class).start()) {
            assertThat(Calls.passed(10, app.get(Vendor.class)::quote)).isEqualTo(9);
        }
    }

    static class Early {
        @RateLimited(rate = "1/h")
        public void call() {}
    }

    static class Processor implements BeanPostProcessor, Ordered {
        Processor(Early early) {}

        @Override
        public int getOrder() {
            return 0;
        }
    }

    @Test
    void aBeanThatGotNoProxyStopsStartUp() {
        assertThatThrownBy(app(Early.class, Processor.class)::start).hasMessageContainingAll("Early", "@Lazy");
    }

    @RateLimited(name = "quotes", rate = "1/h")
    static class Quotes {
        public String quote(String symbol) {
            return "fresh";
        }

        public String lastKnown(String symbol) {
            return "old";
        }
    }

    @Test
    void aClassLimitTakesItsFallbackFromProperties() {
        try (App app = app(Quotes.class)
                .properties("weir.limits.quotes.fallback-method=lastKnown")
                .start()) {
            Quotes quotes = app.get(Quotes.class);
            assertThat(List.of(quotes.quote("X"), quotes.quote("X"))).containsExactly("fresh", "old");
        }
    }

    @Test
    void aDenialInAnOutageDoesNotBlameTheCost() throws Exception {
        try (Relay relay = Relay.to(TestRedis.single());
                App app = App.on(relay)
                        .properties("weir.redis.timeout=1s", "weir.limits.a.rate=5/m")
                        .properties("weir.limits.a.on-redis-failure=deny")
                        .start()) {
            relay.cut();
            Decision denied = app.get(RateLimiters.class).get("a").tryAcquire("k");
            assertThat(denied.degraded()).isTrue();
            assertThat(new RateLimitExceededException(denied).getMessage()).contains("Redis is unavailable");
        }
    }
}
