package dev.weir.cache;

import static dev.weir.testing.TestRedis.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.weir.testing.App;
import dev.weir.testing.TestRedis;
import io.lettuce.core.RedisFuture;
import io.reactivex.rxjava3.core.Completable;
import io.reactivex.rxjava3.core.Maybe;
import io.reactivex.rxjava3.core.Observable;
import io.reactivex.rxjava3.core.Single;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Flow;
import java.util.concurrent.ForkJoinTask;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiFunction;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.reactivestreams.Publisher;
import org.springframework.http.ResponseEntity;
import org.springframework.scheduling.annotation.Async;
import org.springframework.web.context.request.async.DeferredResult;
import org.springframework.web.servlet.mvc.method.annotation.SseEmitter;
import org.springframework.web.servlet.mvc.method.annotation.StreamingResponseBody;
import reactor.adapter.JdkFlowAdapter;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.ParallelFlux;

/** Which asynchronous return types the cache takes, and when each invalidates. */
@Tag("redis")
class ReturnTypesTest {

    static class Rows {
        @Cached(name = "rows", key = "#id")
        public Maybe<String> find(int id, Maybe<String> load) {
            return load;
        }

        @Invalidates(name = "rows", key = "1")
        public Completable completable(Mono<Integer> write) {
            return Completable.fromPublisher(write);
        }

        @Invalidates(name = "rows", key = "#result")
        public Single<Integer> single(Mono<Integer> write) {
            return Single.fromPublisher(write);
        }

        @Invalidates(name = "rows", key = "1")
        public Observable<Integer> observable(Mono<Integer> write) {
            return Observable.fromPublisher(write).startWithItem(0);
        }

        @Invalidates(name = "rows", key = "1")
        public Flow.Publisher<Integer> flow(Mono<Integer> write) {
            return JdkFlowAdapter.publisherToFlowPublisher(write);
        }

        @Invalidates(name = "rows", key = "1")
        public Flux<Integer> flux(Mono<Integer> write) {
            return write.flux();
        }

        @Invalidates(name = "rows", key = "1")
        public Mono<Integer> nullMono() {
            return null;
        }

        @Invalidates(name = "rows", key = "1")
        public CompletableFuture<Integer> nullFuture() {
            return null;
        }

        @Async
        @Invalidates(name = "rows", key = "#result.get()")
        public Future<Integer> future(Future<Integer> write) {
            return write;
        }
    }

    @Invalidates(name = "rows", all = true)
    static class Unobservable {
        public Future<String> future() {
            return null;
        }

        public ForkJoinTask<String> task() {
            return null;
        }

        public RedisFuture<String> stageOfALibrary() {
            return null;
        }

        public ParallelFlux<String> publisherOfALibrary() {
            return null;
        }

        public Callable<String> callable() {
            return null;
        }

        public DeferredResult<String> deferred() {
            return null;
        }

        public SseEmitter emitter() {
            return null;
        }

        public ResponseEntity<StreamingResponseBody> download() {
            return null;
        }

        public ResponseEntity<Mono<String>> inAResponse() {
            return null;
        }

        public CompletableFuture<Mono<String>> nested() {
            return null;
        }
    }

    static class ResultOfAStream {
        @Invalidates(name = "rows", key = "#result")
        public Flux<Integer> saveAll() {
            return Flux.just(1, 2);
        }
    }

    private static App app;

    private final Rows rows = app.get(Rows.class);
    private final Cache<String> cache = app.get(Caches.class).get("rows", String.class);

    @BeforeAll
    static void start() {
        app = App.on(TestRedis.single())
                .with(Rows.class, AsyncTest.Threads.class)
                .start();
    }

    @AfterAll
    static void stop() {
        app.close();
    }

    @BeforeEach
    void fill() {
        cache.put(1, "old");
    }

    static Stream<Named<BiFunction<Rows, Mono<Integer>, Publisher<?>>>> writers() {
        return Stream.of(
                Named.of("Completable", (rows, write) -> rows.completable(write).toFlowable()),
                Named.of("Single", (rows, write) -> rows.single(write).toFlowable()),
                Named.of(
                        "Observable",
                        (rows, write) -> rows.observable(write).toList().toFlowable()),
                Named.of("Flow.Publisher", (rows, write) -> JdkFlowAdapter.flowPublisherToFlux(rows.flow(write))),
                Named.of("Flux", Rows::flux));
    }

    @ParameterizedTest
    @MethodSource("writers")
    void anInvalidationComesAfterTheWriteAndBeforeItsEndIsSignalled(
            BiFunction<Rows, Mono<Integer>, Publisher<?>> writer) {
        CompletableFuture<Integer> write = new CompletableFuture<>();
        CompletableFuture<String> readAtTheEnd = Flux.from(writer.apply(rows, Mono.fromFuture(write)))
                .then(Mono.fromCallable(() -> cache.get(1, () -> "new")))
                .toFuture();

        assertThat(cache.get(1, () -> "old")).isEqualTo("old");
        write.complete(1);

        assertThat(readAtTheEnd.join()).isEqualTo("new");
    }

    @Test
    void aStreamPassesItsElementsOnAndInvalidatesWhenItFailsOrIsCancelled() {
        assertThat(rows.observable(Mono.just(7)).toList().blockingGet()).containsExactly(0, 7);

        RuntimeException failure = new IllegalStateException();
        assertThatThrownBy(rows.flux(Mono.error(failure))::blockLast).isSameAs(failure);
        assertThat(cache.getIfPresent(1)).isEmpty();

        cache.put(1, "old");
        rows.flux(Mono.never()).subscribe().dispose();
        until(() -> cache.getIfPresent(1).isEmpty());
    }

    @Test
    void anAsyncMethodsPlainFutureInvalidatesOnceItIsDone() throws Exception {
        Gate awaited = new Gate();
        FutureTask<Integer> write = new FutureTask<>(() -> 1) {
            @Override
            public Integer get() throws InterruptedException, ExecutionException {
                awaited.pass();
                return super.get();
            }
        };
        Future<Integer> call = rows.future(write);
        awaited.awaitArrival();

        assertThat(cache.get(1, () -> "old")).isEqualTo("old");
        write.run();
        awaited.open();

        assertThat(call.get()).isOne();
        assertThat(cache.getIfPresent(1)).isEmpty();
    }

    @Test
    void nullInPlaceOfAMonoOrAFutureInvalidatesAndCompletesEmpty() {
        assertThat(rows.nullMono().blockOptional()).isEmpty();
        assertThat(cache.getIfPresent(1)).isEmpty();

        cache.put(1, "old");
        assertThat(rows.nullFuture().join()).isNull();
        assertThat(cache.getIfPresent(1)).isEmpty();
    }

    @Test
    void aMaybeIsCachedAsAMonoIs() {
        AtomicInteger loads = new AtomicInteger();
        Maybe<String> find = rows.find(2, Maybe.fromCallable(() -> "load " + loads.incrementAndGet()));

        assertThat(List.of(find.blockingGet(), find.blockingGet())).containsOnly("load 1");
        assertThat(cache.getIfPresent(2)).contains("load 1");
    }

    @Test
    void aStreamHasNoResultToInvalidateBy() {
        assertThatThrownBy(App.on(TestRedis.single()).with(ResultOfAStream.class)::start)
                .hasMessageContaining("saveAll(): @Invalidates uses #result, which a stream does not have");
    }

    @Test
    void aTypeWhoseEndCannotBeSeenStopsStartUp() {
        assertThatThrownBy(App.on(TestRedis.single()).with(Unobservable.class)::start)
                .hasMessageContaining("10 mistakes")
                .satisfies(failure -> assertThat(Unobservable.class.getDeclaredMethods())
                        .allSatisfy(method -> assertThat(failure.getMessage())
                                .containsPattern(
                                        "\\." + method.getName() + "\\(\\): .*cannot see when.*CompletableFuture")));
    }
}
