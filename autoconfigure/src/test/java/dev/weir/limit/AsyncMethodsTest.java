package dev.weir.limit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.weir.testing.App;
import dev.weir.testing.Relay;
import dev.weir.testing.TestRedis;
import io.micrometer.context.ContextRegistry;
import io.reactivex.rxjava3.core.Single;
import java.time.Clock;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.security.authentication.TestingAuthenticationToken;
import org.springframework.security.core.context.SecurityContextHolder;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Hooks;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.core.scheduler.Schedulers;
import reactor.test.StepVerifier;
import reactor.util.context.Context;

@Tag("redis")
class AsyncMethodsTest {

    private static final ThreadLocal<String> TRACE = new ThreadLocal<>();

    private static Relay relay;
    private static App app;
    private static Service service;

    static class Service {
        @RateLimited(name = "async", rate = "10/1h", cost = "4", finalCost = "#error == null ? #result : 5")
        CompletableFuture<Integer> future(CompletableFuture<Integer> outcome) {
            return outcome;
        }

        @RateLimited(name = "async", cost = "4", finalCost = "#error == null ? #result : 5")
        Mono<Integer> mono(Mono<Integer> outcome) {
            return outcome;
        }

        @RateLimited(name = "async", cost = "4", finalCost = "#result")
        Flux<Integer> flux(AtomicInteger invocations) {
            invocations.incrementAndGet();
            return Flux.just(1, 2, 5);
        }

        @RateLimited(name = "async", cost = "#cost", fallbackMethod = "nothing")
        Mono<String> withFallback(int cost) {
            return Mono.just(Thread.currentThread().getName());
        }

        Mono<String> nothing(int cost) {
            return Mono.just("fallback for " + cost);
        }

        @RateLimited("async")
        CompletableFuture<String> whoAndWhere() {
            return CompletableFuture.completedFuture(
                    SecurityContextHolder.getContext().getAuthentication().getName() + " on "
                            + Thread.currentThread().getName());
        }

        @RateLimited(name = "async", cost = "4", finalCost = "#result")
        Single<Integer> single(int result) {
            return Single.just(result);
        }

        @RateLimited(name = "async", condition = "#limited")
        Mono<String> text(Mono<String> value, boolean limited) {
            return value;
        }

        @RateLimited(name = "async", finalCost = "1")
        Flux<Integer> settledStream(Flux<Integer> elements) {
            return elements;
        }

        @RateLimited("async")
        Flux<Integer> stream(Flux<Integer> elements) {
            return elements;
        }

        @RateLimited(name = "async", cost = "4", finalCost = "#error instanceof T(ArithmeticException) ? 0 : 4")
        CompletableFuture<Integer> waitsFor(Future<Integer> other) throws Exception {
            return CompletableFuture.completedFuture(other.get());
        }

        @RateLimited("async")
        Mono<String> traceOfMono() {
            return Mono.just(String.valueOf(TRACE.get()));
        }

        @RateLimited("async")
        Flux<String> traceOfFlux() {
            return Flux.just(String.valueOf(TRACE.get()));
        }

        @RateLimited("async")
        String plain() {
            return "plain";
        }
    }

    @BeforeAll
    static void start() {
        relay = Relay.to(TestRedis.single());
        app = App.on(relay)
                .with(Service.class)
                .bean("weirClock", Clock.class, new MovingClock())
                .start();
        service = app.get(Service.class);
    }

    @AfterAll
    static void stop() {
        app.close();
        relay.close();
    }

    @BeforeEach
    void reset() {
        app.get(RateLimiters.class).get("async").reset(null);
    }

    private static long remaining() {
        return app.get(RateLimiters.class).get("async").peek(null).remaining();
    }

    @Test
    void aFutureIsSettledBeforeItCompletesAndFailsWithARefusal() {
        assertThat(service.future(CompletableFuture.completedFuture(2)).join()).isEqualTo(2);
        assertThat(remaining()).isEqualTo(8);

        assertThatThrownBy(service.future(CompletableFuture.failedFuture(new ArithmeticException()))::join)
                .hasCauseInstanceOf(ArithmeticException.class);
        assertThat(remaining()).isEqualTo(3);

        assertThatThrownBy(service.future(new CompletableFuture<>())::join)
                .hasCauseInstanceOf(RateLimitExceededException.class);
    }

    @Test
    void aMonoIsChargedForEachSubscription() {
        Mono<Integer> mono = service.mono(Mono.just(2));
        assertThat(remaining()).isEqualTo(10);

        StepVerifier.create(mono).expectNext(2).verifyComplete();
        StepVerifier.create(service.mono(Mono.error(new ArithmeticException()))).verifyError(ArithmeticException.class);
        assertThat(remaining()).isEqualTo(3);

        StepVerifier.create(mono).verifyError(RateLimitExceededException.class);
    }

    @Test
    void aFluxRunsOnlyOnceAdmittedAndItsLastElementIsTheResult() {
        AtomicInteger invocations = new AtomicInteger();
        Flux<Integer> flux = service.flux(invocations);

        StepVerifier.create(flux.repeat(2)).expectNext(1, 2, 5, 1, 2, 5).verifyError(RateLimitExceededException.class);

        assertThat(invocations).hasValue(2);
    }

    @Test
    void anotherLibrarysReactiveTypeIsChargedForEachSubscriptionToo() {
        Single<Integer> single = service.single(5);

        assertThat(remaining()).isEqualTo(10);
        StepVerifier.create(single.repeat(3)).expectNext(5, 5).verifyError(RateLimitExceededException.class);
    }

    @Test
    void theMethodSeesTheThreadLocalsThatReactorPropagates() {
        ContextRegistry.getInstance().registerThreadLocalAccessor("trace", TRACE);
        Hooks.enableAutomaticContextPropagation();
        try {
            StepVerifier.create(Flux.concat(service.traceOfMono(), service.traceOfFlux())
                            .contextWrite(Context.of("trace", "t1")))
                    .expectNext("t1", "t1")
                    .verifyComplete();
        } finally {
            Hooks.disableAutomaticContextPropagation();
            ContextRegistry.getInstance().removeThreadLocalAccessor("trace");
        }
    }

    @Test
    void aSubscriberThatCancelsGetsNoError() {
        List<Throwable> errors = new CopyOnWriteArrayList<>();
        Sinks.One<Integer> never = Sinks.one();
        Disposable running = service.mono(never.asMono()).doOnError(errors::add).subscribe();
        TestRedis.until(() -> never.currentSubscriberCount() == 1);
        relay.freeze();
        Disposable notYetAdmitted =
                service.stream(Flux.never()).doOnError(errors::add).subscribe();

        running.dispose();
        notYetAdmitted.dispose();
        relay.restore();

        assertThat(never.currentSubscriberCount()).isZero();
        TestRedis.until(() -> remaining() == 5);
        assertThat(errors).isEmpty();
    }

    /** A call that is not limited is admitted before its subscription is set up. */
    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aMonosValueArrivesBeforeItsResourceIsClosed(boolean limited) {
        AtomicBoolean closed = new AtomicBoolean();
        Mono<String> using = Mono.using(() -> "open", Mono::just, resource -> closed.set(true), false);

        StepVerifier.create(service.text(using, limited).map(value -> closed.get()))
                .expectNext(false)
                .verifyComplete();
    }

    @Test
    void aFatalErrorReachesTheSubscriber() {
        StepVerifier.create(service.mono(Mono.error(new NoClassDefFoundError())))
                .verifyError(NoClassDefFoundError.class);
        StepVerifier.create(service.stream(Flux.error(new NoClassDefFoundError())))
                .verifyError(NoClassDefFoundError.class);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aFluxKeepsItsBackpressureAndEndsWithoutFurtherDemand(boolean finalCost) {
        UnaryOperator<Flux<Integer>> limited = finalCost ? service::settledStream : service::stream;

        StepVerifier.create(limited.apply(Flux.just(1, 2, 3)), 1)
                .expectNext(1)
                .thenRequest(2)
                .expectNext(2, 3)
                .verifyComplete();
        StepVerifier.create(limited.apply(Flux.just(1).concatWith(Mono.error(new ArithmeticException()))), 1)
                .expectNext(1)
                .verifyError(ArithmeticException.class);
    }

    @Test
    void theErrorOfAFutureIsTakenOutOfItsWrapper() {
        assertThatThrownBy(() -> service.waitsFor(CompletableFuture.failedFuture(new ArithmeticException()))
                        .join())
                .hasCauseInstanceOf(ArithmeticException.class);
        assertThat(remaining()).isEqualTo(10);
    }

    @Test
    void aCancelledCallKeepsItsCharge() {
        CompletableFuture<Integer> outcome = new CompletableFuture<>();
        CompletableFuture<Integer> call = service.future(outcome);
        Disposable subscription = service.mono(Mono.never()).subscribe();
        TestRedis.until(() -> remaining() == 2 && outcome.getNumberOfDependents() > 0);

        call.cancel(true);
        subscription.dispose();

        TestRedis.until(outcome::isCancelled);
        assertThat(remaining()).isEqualTo(2);
    }

    @Test
    void refusalsAndBadCostsArriveAsSignals() {
        StepVerifier.create(service.withFallback(11))
                .expectNext("fallback for 11")
                .verifyComplete();
        StepVerifier.create(service.withFallback(-1)).verifyError(IllegalArgumentException.class);
    }

    @Test
    void theCallerIsNotBlockedAndItsSecurityContextFollowsTheCall() {
        SecurityContextHolder.getContext().setAuthentication(new TestingAuthenticationToken("ann", ""));
        relay.freeze();
        CompletableFuture<String> call = service.whoAndWhere();
        SecurityContextHolder.clearContext();
        assertThat(call).isNotDone();

        relay.restore();

        assertThat(call.join()).startsWith("ann on weir-async-");
    }

    @Test
    void anEventLoopIsNeverBlocked() {
        StepVerifier.create(Mono.fromCallable(service::plain).subscribeOn(Schedulers.parallel()))
                .verifyErrorSatisfies(error -> assertThat(error).hasMessageContaining("would block the event loop"));
        StepVerifier.create(service.withFallback(1).subscribeOn(Schedulers.parallel()))
                .assertNext(thread -> assertThat(thread).startsWith("parallel-"))
                .verifyComplete();
    }
}
