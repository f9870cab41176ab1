package dev.weir.cache;

import static dev.weir.testing.TestRedis.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.weir.testing.App;
import dev.weir.testing.Relay;
import dev.weir.testing.TestRedis;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.springframework.context.annotation.Bean;
import org.springframework.core.task.SimpleAsyncTaskExecutor;
import org.springframework.core.task.TaskExecutor;
import org.springframework.scheduling.annotation.Async;
import org.springframework.scheduling.annotation.EnableAsync;
import org.springframework.security.authentication.TestingAuthenticationToken;
import org.springframework.security.core.context.SecurityContextHolder;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Hooks;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.core.scheduler.Schedulers;
import reactor.util.context.Context;

/** Methods that return a {@code CompletableFuture} or a {@code Mono}. */
@Tag("redis")
class AsyncTest {

    static class Quotes {
        @Cached(name = "quotes", key = "#id")
        public CompletableFuture<Optional<String>> future(int id, Supplier<CompletableFuture<String>> load) {
            return load.get().thenApply(Optional::ofNullable);
        }

        @Cached(name = "quotes", key = "#id", unless = "#result == 'skip'")
        public Mono<String> mono(int id, Mono<String> load) {
            return load;
        }

        @Cached(name = "quotes", each = "#ids")
        public Mono<Map<Integer, String>> all(Set<Integer> ids) {
            return Flux.fromIterable(ids).collectMap(id -> id, id -> "one of " + ids.size());
        }

        @Cached("quotes")
        public Mono<String> userOf(int id) {
            return Mono.just(
                    SecurityContextHolder.getContext().getAuthentication().getName());
        }

        @Async
        @Cached("quotes")
        public CompletableFuture<String> threadOf(int id) {
            return CompletableFuture.completedFuture(Thread.currentThread().getName());
        }

        @Invalidates(name = "quotes", key = "#result")
        public CompletableFuture<Integer> save(CompletableFuture<Integer> write) {
            return write;
        }

        @Invalidates(name = "quotes", key = "#id")
        public Mono<Void> delete(int id, Mono<Void> write) {
            return write;
        }
    }

    @EnableAsync(proxyTargetClass = true)
    static class Threads {
        @Bean
        TaskExecutor taskExecutor() {
            return new SimpleAsyncTaskExecutor("users-");
        }
    }

    private static final Mono<String> NO_LOAD = Mono.error(new AssertionError("expected a hit"));
    private static Relay relay;
    private static Nodes nodes;

    private final Quotes a = nodes.get(0, Quotes.class);
    private final Quotes b = nodes.get(1, Quotes.class);
    private final Cache<String> quotes = nodes.get(0, Caches.class).get("quotes", String.class);

    @BeforeAll
    static void start() {
        relay = Relay.to(TestRedis.single());
        nodes = new Nodes(
                App.on(relay).with(Quotes.class, Threads.class).properties("weir.defaults.cache.load-wait=10m"), 2);
    }

    @AfterAll
    static void stop() {
        nodes.close();
        relay.close();
    }

    @Test
    void futuresMonosAndPlainCallsShareEntriesEmptyOnesIncluded() {
        assertThat(a.future(1, () -> CompletableFuture.completedFuture("one")).join())
                .contains("one");
        assertThat(a.mono(2, Mono.empty()).block()).isNull();

        assertThat(b.mono(1, NO_LOAD).block()).isEqualTo("one");
        assertThat(quotes.getIfPresent(1)).contains("one");
        assertThat(b.future(2, NO_LOAD::toFuture).join()).isEmpty();
        assertThat(b.all(Set.of(1, 2, 3)).block()).isEqualTo(Map.of(1, "one", 3, "one of 1"));
    }

    @Test
    void aStampedeFromOneThreadLoadsOnceSoNoCallBlocks() {
        AtomicInteger loads = new AtomicInteger();
        CompletableFuture<String> slow = new CompletableFuture<>();
        List<CompletableFuture<Optional<String>>> calls = IntStream.range(0, 200)
                .mapToObj(i -> (i % 2 == 0 ? a : b).future(10, () -> {
                    loads.incrementAndGet();
                    return slow;
                }))
                .toList();
        until(() -> loads.get() > 0);
        slow.complete("once");

        assertThat(calls).allSatisfy(call -> assertThat(call.join()).contains("once"));
        assertThat(loads).hasValue(1);
    }

    @Test
    void callsReturnWhileRedisIsSilentAndContinueOnAThreadThatMayBlock() {
        relay.freeze();
        CompletableFuture<String> threads;
        try {
            threads = a.future(
                            11,
                            () -> CompletableFuture.completedFuture(
                                    Thread.currentThread().getName()))
                    .thenApply(loader ->
                            loader.orElseThrow() + " " + Thread.currentThread().getName());
            assertThat(threads).isNotDone();
        } finally {
            relay.restore();
        }

        until(threads::isDone);
        assertThat(threads.join()).matches("weir-async-\\d+ weir-async-\\d+");
    }

    @Test
    void anAsyncMethodLoadsOnItsOwnExecutor() {
        String loader = a.threadOf(16).join();

        assertThat(loader).startsWith("users-");
        assertThat(a.threadOf(16).join()).isEqualTo(loader);
    }

    @Test
    void aMonoWorksPerSubscriptionWithItsContextOnANonBlockingThread() {
        AtomicInteger loads = new AtomicInteger();
        Mono<String> call = a.mono(
                        12,
                        Mono.deferContextual(context -> Mono.just(context.get("user") + " " + loads.incrementAndGet()
                                + " " + Schedulers.isInNonBlockingThread())))
                .contextWrite(Context.of("user", "ann"))
                .subscribeOn(Schedulers.parallel());
        assertThat(loads).hasValue(0);

        assertThat(List.of(call.block(), call.block())).containsOnly("ann 1 true");
        quotes.invalidate(12);
        assertThat(call.block()).isEqualTo("ann 2 true");
    }

    /** Reactor clears each thread-local that a subscriber's context lacks, so the method must run before that. */
    @Test
    void aMonoMethodKeepsItsCallersSecurityContextUnderReactorsContextPropagation() {
        SecurityContextHolder.getContext().setAuthentication(new TestingAuthenticationToken("ann", ""));
        Hooks.enableAutomaticContextPropagation();
        try {
            assertThat(a.userOf(17).toFuture().join()).isEqualTo("ann");
        } finally {
            Hooks.disableAutomaticContextPropagation();
            SecurityContextHolder.clearContext();
        }
    }

    @Test
    void aMonoThatJoinsAFailedFutureFailsWithItsCause() {
        RuntimeException failure = new IllegalStateException();
        Mono<String> joining = Mono.fromCallable(CompletableFuture.<String>failedFuture(failure)::join);

        assertThatThrownBy(a.mono(18, joining)::block).isSameAs(failure);
    }

    @Test
    void errorsAndDeclinedValuesArePassedOnAndNotCached() {
        RuntimeException failure = new IllegalStateException();

        assertThatThrownBy(a.mono(13, Mono.error(failure))::block).isSameAs(failure);
        assertThatThrownBy(a.future(13, () -> {
                    throw failure;
                })::join)
                .cause()
                .isSameAs(failure);
        assertThat(a.mono(13, Mono.just("skip")).block()).isEqualTo("skip");
        assertThat(a.mono(13, Mono.just("kept")).block()).isEqualTo("kept");
    }

    @Test
    void cancellingTheLoaderCancelsItsWorkAndFreesTheWaiters() {
        Sinks.One<String> never = Sinks.one();
        AtomicBoolean cancelled = new AtomicBoolean();
        Disposable leader =
                a.mono(14, never.asMono().doOnCancel(() -> cancelled.set(true))).subscribe();
        until(() -> never.currentSubscriberCount() == 1);
        CompletableFuture<String> waiter = a.mono(14, Mono.just("waiter's")).toFuture();

        leader.dispose();

        assertThat(waiter.join()).isEqualTo("waiter's");
        assertThat(cancelled).isTrue();
    }

    @Test
    void aMonoThatCallsItsOwnEntryOnAnotherThreadDoesNotWaitForItself() {
        Mono<String> inner = a.mono(15, Mono.just("inner")).subscribeOn(Schedulers.parallel());

        assertThat(a.mono(15, inner.map(value -> "around " + value)).block()).isEqualTo("around inner");
    }

    @Test
    void aFutureInvalidatesAfterItsWriteAndBeforeItCompletes() {
        quotes.put(20, "old");
        CompletableFuture<Integer> write = new CompletableFuture<>();
        CompletableFuture<Optional<String>> afterwards = a.save(write).thenApply(id -> quotes.getIfPresent(id));
        assertThat(quotes.getIfPresent(20)).contains("old");

        write.complete(20);

        assertThat(afterwards.join()).isEmpty();
    }

    @Test
    void aMonoInvalidatesOnCompletionErrorAndCancellationButNotOnAssembly() {
        IntStream.rangeClosed(21, 23).forEach(id -> quotes.put(id, "old"));
        Mono<Void> delete = a.delete(21, Mono.empty());
        assertThat(quotes.getIfPresent(21)).contains("old");

        delete.block();
        assertThat(quotes.getIfPresent(21)).isEmpty();
        a.delete(22, Mono.error(new IllegalStateException())).onErrorComplete().block();
        assertThat(quotes.getIfPresent(22)).isEmpty();
        a.delete(23, Mono.never()).subscribe().dispose();
        until(() -> quotes.getIfPresent(23).isEmpty());
    }
}
