package dev.weir.limit;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.weir.Caller;
import dev.weir.testing.App;
import dev.weir.testing.TestRedis;
import java.time.Clock;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.springframework.stereotype.Component;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** An expression may give a {@code Mono} or a future, and one that calls a bean never blocks an event loop. */
@Tag("redis")
class WaitingExpressionsTest {

    private static App app;

    @Component("plans")
    public static class Plans {

        public Mono<String> tier() {
            return Mono.delay(Duration.ofMillis(1))
                    .then(Mono.deferContextual(context -> Mono.just(context.getOrDefault("plan", "pro"))));
        }

        public CompletableFuture<Boolean> applies() {
            return CompletableFuture.supplyAsync(() -> true);
        }

        /** Reactor throws if this is called on an event loop. */
        public long blocking(long value) {
            return Mono.delay(Duration.ofMillis(1)).thenReturn(value).block();
        }

        public Mono<String> broken() {
            return Mono.error(new IllegalStateException("The database is down"));
        }
    }

    static class Methods {

        @RateLimited(
                name = "api",
                key = "#user",
                tier = "@plans.tier()",
                condition = "@plans.applies()",
                cost = "@plans.blocking(2)",
                finalCost = "@plans.blocking(3)")
        Mono<String> reactive(Mono<String> user) {
            return Mono.just("ran").publishOn(Schedulers.parallel());
        }

        @RateLimited(name = "api", key = "#user", tier = "@plans.tier()")
        String plain(CompletableFuture<String> user) {
            return "ran";
        }

        @RateLimited(name = "api", key = "'items'", itemCost = "@plans.blocking(#item)")
        Flux<Integer> items() {
            return Flux.just(1, 2, 3).publishOn(Schedulers.parallel());
        }

        @RateLimited(name = "api", key = "'broken'", tier = "@plans.broken()")
        Mono<String> broken() {
            return Mono.just("ran");
        }
    }

    @BeforeAll
    static void start() {
        app = App.on(TestRedis.single())
                .with(Plans.class, Methods.class)
                .bean("weirClock", Clock.class, new MovingClock())
                .properties(
                        "weir.limits.api.rate=10/1m",
                        "weir.limits.api.tiers.pro.rate=20/1m",
                        "weir.limits.api.tiers.shut.rate=0/s",
                        "weir.limits.door.rate=10/1m",
                        "weir.limits.door.cost=@plans.blocking(4)")
                .start();
    }

    @AfterAll
    static void stop() {
        app.close();
    }

    private static long used(String key) {
        return 10 - app.get(RateLimiters.class).get("api").peek(key).remaining();
    }

    private static <T> T onEventLoop(Mono<T> call) {
        return call.subscribeOn(Schedulers.parallel()).block();
    }

    @Test
    void theMethodGoesOnOnAnEventLoopWithTheValuesThatCameLater() {
        Mono<String> call = app.get(Methods.class).reactive(Mono.just("ann"));

        Boolean nonBlocking = onEventLoop(call.map(ran -> Schedulers.isInNonBlockingThread()));

        assertThat(nonBlocking).isTrue();
        assertThat(used("ann")).isEqualTo(3);
    }

    @Test
    void anExpressionsMonoHasTheSubscribersContext() {
        Mono<String> call =
                app.get(Methods.class).reactive(Mono.just("bob")).contextWrite(context -> context.put("plan", "shut"));

        assertThatThrownBy(() -> onEventLoop(call)).isInstanceOf(RateLimitExceededException.class);
    }

    @Test
    void aPlainMethodWaitsOnItsOwnThread() {
        assertThat(app.get(Methods.class).plain(completedFuture("cat"))).isEqualTo("ran");
        assertThat(used("cat")).isEqualTo(1);
    }

    @Test
    void eachElementMayBeCountedByABean() {
        assertThat(onEventLoop(app.get(Methods.class).items().collectList())).containsExactly(1, 2, 3);
        assertThat(used("items")).isEqualTo(6);
    }

    @Test
    void aRuleWithNoMethodDoesNotBlockEither() {
        Mono<Admission> admitted =
                Mono.fromFuture(() -> app.get(RateLimiters.class).admitAsync(new Caller() {}, "door"));

        assertThat(onEventLoop(admitted).decision().remaining()).isEqualTo(6);
    }

    @Test
    void aMonoThatFailsFailsTheCallAndChargesNothing() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> onEventLoop(app.get(Methods.class).broken()))
                .withMessageContainingAll("@plans.broken()", "The database is down");
        assertThat(used("broken")).isZero();
    }
}
