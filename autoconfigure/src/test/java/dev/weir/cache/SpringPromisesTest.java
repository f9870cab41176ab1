package dev.weir.cache;

import static dev.weir.testing.TestRedis.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.weir.testing.App;
import dev.weir.testing.TestRedis;
import java.io.IOException;
import java.time.Clock;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.function.LongConsumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.cache.Cache;
import org.springframework.cache.CacheManager;
import reactor.core.Disposable;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** The cache's promises through Spring's own annotations, on three nodes, with one server and with a Cluster. */
@Tag("redis")
@ParameterizedClass
@MethodSource("dev.weir.testing.TestRedis#both")
class SpringPromisesTest {
    private static final Database DATABASE = new Database();
    private static final ManualClock CLOCK = new ManualClock();
    private static Nodes nodes;

    interface Reader {
        String read(SpringProducts products, long id);
    }

    private final TestRedis redis;
    private final SpringProducts a = nodes.get(0, SpringProducts.class);
    private final SpringProducts b = nodes.get(1, SpringProducts.class);
    private final Cache byHand = nodes.get(0, CacheManager.class).getCache("products");

    SpringPromisesTest(TestRedis redis) {
        this.redis = redis;
    }

    @BeforeParameterizedClassInvocation
    static void start(TestRedis redis) {
        nodes = new Nodes(
                SpringProducts.on(App.on(redis), DATABASE)
                        .bean("weirClock", Clock.class, CLOCK)
                        .properties("weir.caches.products.stale-if-error=1h"),
                3);
    }

    @AfterParameterizedClassInvocation(injectArguments = false)
    static void stop() {
        nodes.close();
    }

    @BeforeEach
    void reset() {
        nodes.clear(redis);
        DATABASE.reset();
    }

    static Stream<Named<Reader>> singleReaders() {
        return Stream.of(
                Named.of("plain", SpringProducts::find),
                Named.of("sync", SpringProducts::findSynced),
                Named.of("Optional", (products, id) -> products.lookUp(id).orElse(null)),
                Named.of("two caches", SpringProducts::findInTwo),
                Named.of("future", (products, id) -> products.findLater(id).join()),
                Named.of(
                        "sync future",
                        (products, id) -> products.findLaterSynced(id).join()),
                Named.of("Mono", (products, id) -> products.findMono(id).block()),
                Named.of(
                        "sync Mono",
                        (products, id) -> products.findMonoSynced(id).block()));
    }

    static Stream<Named<Reader>> readers() {
        return Stream.concat(
                singleReaders(),
                Stream.of(
                        Named.of("Flux", (products, id) -> products.findFlux(id).blockLast())));
    }

    private List<String> leases() {
        return redis.keys(nodes.node(0).prefix() + ":c:@*").stream()
                .map(key -> EntryString.at(redis, key).lease())
                .filter(lease -> !lease.isEmpty())
                .toList();
    }

    @ParameterizedTest
    @MethodSource("readers")
    void aStampedeLoadsOnce(Reader reader) {
        Gate load = DATABASE.holdNextLoad();
        Callers<String> callers = Callers.start(30, i -> reader.read(nodes.get(i % 3, SpringProducts.class), 1));
        load.awaitArrival();
        callers.blocked();
        load.open();

        assertThat(callers.results()).hasSize(30).containsOnly("old");
        assertThat(DATABASE.loads()).isOne();
    }

    @ParameterizedTest
    @MethodSource("readers")
    void anEvictionAClearAndAPutEachBeatASlowLoad(Reader reader) {
        List<LongConsumer> writes = List.of(
                id -> b.save(id, "new"),
                id -> {
                    b.saveAndClear(id, "new");
                    nodes.get(1, CacheManager.class).getCache("others").clear();
                },
                id -> b.replace(id, "new"));
        for (long id = 0; id < writes.size(); id++) {
            long key = id;
            Gate load = DATABASE.holdNextLoad();
            Callers<String> slow = Callers.start(() -> reader.read(a, key));
            load.awaitArrival();
            writes.get((int) id).accept(id);
            load.open();

            assertThat(slow.result()).isEqualTo("old");
            assertThat(List.of(reader.read(a, id), reader.read(b, id))).containsOnly("new");
        }
    }

    @ParameterizedTest
    @MethodSource("readers")
    void aFailedLoadReleasesItsLeaseAndIsNotCached(Reader reader) {
        DATABASE.failWith(new IllegalStateException("down"));
        assertThatThrownBy(() -> reader.read(a, 1)).hasMessageContaining("down");
        assertThat(leases()).isEmpty();
        DATABASE.failWith(null);

        assertThat(reader.read(b, 1)).isEqualTo("old");
    }

    @ParameterizedTest
    @MethodSource("singleReaders")
    void anAbsenceIsCachedAndAnExpiredEntryCoversAFailure(Reader reader) {
        assertThat(reader.read(a, -1)).isNull();
        assertThat(reader.read(b, -1)).isNull();
        assertThat(DATABASE.loads()).isOne();

        reader.read(a, 1);
        CLOCK.advance(Duration.ofMinutes(11));
        DATABASE.failWith(new IllegalStateException("down"));
        assertThat(reader.read(b, 1)).isEqualTo("old");
        assertThat(DATABASE.loads()).isEqualTo(3);
    }

    @Test
    void whenNoPutComesTheLeaseIsReleased() {
        assertThat(a.through(1, () -> "skip")).isEqualTo("skip");
        assertThat(leases()).isEmpty();
        assertThat(b.through(1, () -> "kept")).isEqualTo("kept");

        nodes.get(0, CacheManager.class).getCache("others").put(2L, "in the second");
        assertThat(a.findInTwo(2)).isEqualTo("in the second");
        assertThat(leases()).isEmpty();
    }

    @Test
    void aCancelledSubscriptionReleasesItsLease() {
        CountDownLatch loading = new CountDownLatch(1);
        Disposable subscription = a.throughMono(1, Mono.<String>never().doOnSubscribe(any -> loading.countDown()))
                .subscribe();
        Gate.await(loading);
        subscription.dispose();

        assertThat(b.findMono(1).block()).isEqualTo("old");
    }

    @Test
    void aMethodThatAsksForItsOwnEntryDoesNotWaitForItself() {
        assertThat(a.through(1, () -> "around " + a.find(1))).isEqualTo("around old");
        assertThat(a.throughMono(
                                2,
                                a.findMono(2).subscribeOn(Schedulers.parallel()).map(row -> "around " + row))
                        .block())
                .isEqualTo("around old");
        assertThat(List.of(b.find(1), b.find(2))).containsOnly("around old");
    }

    @Test
    void asynchronousWritesAreDoneWhenTheirCallEndsAndReachOtherNodes() {
        for (int i = 0; i < 20; i++) {
            a.saveMono(1, "saved" + i).block();
            assertThat(a.find(1)).isEqualTo("saved" + i);
            a.replaceLater(1, "put" + i).join();
            assertThat(a.find(1)).isEqualTo("put" + i);
        }
        assertThat(DATABASE.loads()).isEqualTo(20);
        until(() -> b.find(1).equals("put19"));
        a.saveEvictingFirst(1, "last");
        until(() -> b.find(1).equals("last"));
    }

    @Test
    void aPutInsideACachedMethodIsTheApplicationsOwn() {
        a.through(1, () -> {
            byHand.put(2L, "inside");
            return "outer";
        });
        a.throughMono(3, Mono.fromRunnable(() -> byHand.put(4L, "inside"))).block();
        a.findFlux(5).doOnNext(row -> byHand.put(6L, "inside")).blockLast();

        assertThat(List.of(b.find(2), b.find(4), b.find(6))).containsOnly("inside");
    }

    @Test
    void aHandWrittenGetAndPutIsFenced() {
        assertThat(byHand.get(1L)).isNull();
        b.save(1, "new");
        byHand.put(1L, "old");
        assertThat(List.of(a.find(1), b.find(1))).containsOnly("new");

        assertThat(byHand.get(2L)).isNull();
        byHand.put(2L, "filled");
        assertThat(b.find(2)).isEqualTo("filled");
    }

    @Test
    void aWriteAfterAMissIsNotLostToAnOlderFill() {
        assertThat(byHand.get(1L)).isNull();
        b.find(1);
        DATABASE.write(1, "new");
        byHand.put(1L, "new");

        assertThat(a.find(1)).isEqualTo("new");
        until(() -> b.find(1).equals("new"));
    }

    @Test
    void aMissIsForgottenOnceItsThreadHasSeenAValue() {
        assertThat(byHand.get(1L)).isNull();
        byHand.putIfAbsent(1L, "first");
        byHand.put(1L, "second");
        assertThat(byHand.get(2L)).isNull();
        Callers.start(() -> a.find(2)).result();
        assertThat(byHand.get(2L)).isNotNull();
        byHand.put(2L, "second");

        assertThat(List.of(b.find(1), b.find(2))).containsOnly("second");
    }

    @Test
    void aMonoThatNobodySubscribesToTakesNoLease() {
        assertThat(a.findMono(1)).isNotNull();

        assertThat(b.find(1)).isEqualTo("old");
    }

    @Test
    void theRestOfSpringsCacheContractHolds() throws Exception {
        assertThat(byHand.putIfAbsent(1L, "first")).isNull();
        assertThat(nodes.get(1, CacheManager.class)
                        .getCache("products")
                        .putIfAbsent(1L, "second")
                        .get())
                .isEqualTo("first");
        assertThat(byHand.get(1L, String.class)).isEqualTo("first");
        assertThatIllegalStateException().isThrownBy(() -> byHand.get(1L, Integer.class));
        assertThat(((Cache.ValueWrapper) byHand.retrieve(1L).get()).get()).isEqualTo("first");
        assertThat(byHand.retrieve(2L).get()).isNull();
        assertThat(byHand.retrieve(2L, () -> CompletableFuture.completedFuture("retrieved"))
                        .get())
                .isEqualTo("retrieved");
        assertThat(byHand.get(2L, () -> "unused")).isEqualTo("retrieved");
        assertThatExceptionOfType(Cache.ValueRetrievalException.class)
                .isThrownBy(() -> byHand.get(3L, () -> {
                    throw new IOException();
                }))
                .withCauseInstanceOf(IOException.class);
        assertThat(List.of(byHand.evictIfPresent(1L), byHand.evictIfPresent(1L)))
                .containsExactly(true, false);
        byHand.put(4L, null);
        assertThat(byHand.get(4L)).extracting(Cache.ValueWrapper::get).isNull();
        byHand.invalidate();
        assertThat(byHand.get(4L)).isNull();
    }

    @Test
    void aValueOfAnotherTypeIsAMissAndIsReplaced() {
        byHand.put(1L, 7);
        byHand.put(2L, 7);

        assertThat(List.of(a.find(1), a.findSynced(2), a.find(1))).containsOnly("old");
        assertThat(byHand.get(1L).get()).isEqualTo("old");
    }
}
