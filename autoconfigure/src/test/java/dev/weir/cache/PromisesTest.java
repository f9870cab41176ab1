package dev.weir.cache;

import static dev.weir.testing.TestRedis.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.weir.testing.App;
import dev.weir.testing.TestRedis;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.stream.LongStream;
import java.util.zip.DeflaterOutputStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;

/** The cache's promises, on four nodes, with one server and with a Cluster. */
@Tag("redis")
@ExtendWith(OutputCaptureExtension.class)
@ParameterizedClass
@MethodSource("dev.weir.testing.TestRedis#both")
class PromisesTest {

    private static final Database DATABASE = new Database();
    private static Nodes nodes;

    private final TestRedis redis;
    private final Products a = nodes.get(0, Products.class);
    private final Products b = nodes.get(1, Products.class);
    private final Caches caches = nodes.get(0, Caches.class);
    private final Cache<String> products = caches.get("products", String.class);

    PromisesTest(TestRedis redis) {
        this.redis = redis;
    }

    @BeforeParameterizedClassInvocation
    static void start(TestRedis redis) {
        nodes = new Nodes(
                App.on(redis)
                        .with(Products.class)
                        .bean("database", Database.class, DATABASE)
                        .properties("weir.defaults.cache.load-wait=10m", "weir.caches.impatient.load-wait=20ms"),
                4);
    }

    @AfterParameterizedClassInvocation(injectArguments = false)
    static void stop() {
        nodes.close();
    }

    @BeforeEach
    void reset() {
        nodes.clear(redis);
        DATABASE.reset();
        a.takeBatches();
    }

    private List<String> keys(String pattern) {
        return redis.keys(nodes.node(0).prefix() + ":c:" + pattern);
    }

    private String entryKey(String cache, long id) {
        return keys(cache + ":" + id + (redis.isCluster() ? "{*" : "")).get(0);
    }

    /** Returns once a node that waits for a lease has asked Redis for it again. */
    private static void awaitPolls(int node) {
        CountDownLatch polls = new CountDownLatch(3);
        nodes.node(node).gateway().onRoundTrip(nanos -> polls.countDown());
        Gate.await(polls);
    }

    @Nested
    class OneLoad {

        @Test
        void aValueIsLoadedOnceThenComesFromRedisThenFromMemory() {
            long redisHits = nodes.stats(1, "products").redisHits.sum();
            long localHits = nodes.stats(1, "products").localHits.sum();

            assertThat(List.of(a.find(1), b.find(1), b.find(1))).containsOnly("old");

            assertThat(DATABASE.loads()).isOne();
            assertThat(nodes.stats(1, "products").redisHits.sum()).isEqualTo(redisHits + 1);
            assertThat(nodes.stats(1, "products").localHits.sum()).isEqualTo(localHits + 1);
        }

        @Test
        void aStampedeOnFourNodesLoadsOnce() {
            Gate load = DATABASE.holdNextLoad();
            Callers<String> callers =
                    Callers.start(128, i -> nodes.get(i % 4, Products.class).find(1));
            load.awaitArrival();
            callers.blocked();
            load.open();

            assertThat(callers.results()).hasSize(128).containsOnly("old");
            assertThat(DATABASE.loads()).isOne();
        }

        @Test
        void aStampedeWithNoLocalLevelLoadsOnce() {
            Gate load = DATABASE.holdNextLoad();
            Callers<String> callers =
                    Callers.start(32, i -> nodes.get(i % 4, Products.class).findInRedisOnly(1));
            load.awaitArrival();
            callers.blocked();
            load.open();

            assertThat(callers.results()).containsOnly("old");
            assertThat(DATABASE.loads()).isOne();
        }

        @Test
        void aLeaseIsRenewedWhileItsLoadRuns() {
            Gate load = DATABASE.holdNextLoad();
            Callers<String> holder = Callers.start(() -> a.find(2));
            load.awaitArrival();
            String key = entryKey("products", 2);
            EntryString atFirst = EntryString.at(redis, key);

            until(() -> EntryString.at(redis, key).lapsesMillis() > atFirst.lapsesMillis());

            assertThat(EntryString.at(redis, key).lease()).isEqualTo(atFirst.lease());
            load.open();
            assertThat(holder.result()).isEqualTo("old");
        }

        @Test
        void aSecondNodeWaitsPastTheFirstLeaseWhileItsHolderRenews() {
            Gate load = DATABASE.holdNextLoad();
            Callers<String> holder = Callers.start(() -> a.find(5));
            load.awaitArrival();
            String key = entryKey("products", 5);
            long lapses = EntryString.at(redis, key).lapsesMillis();
            Callers<String> waiter = Callers.start(() -> b.through(5, () -> "waiter's own"));

            until(() -> Long.parseLong(redis.server().commands().time().get(0)) * 1000 > lapses);
            awaitPolls(1);
            load.open();

            assertThat(List.of(holder.result(), waiter.result())).containsOnly("old");
        }

        @Test
        void aLapsedLeaseIsTakenOver() {
            AtomicReference<EntryString> duringLoad = new AtomicReference<>();
            a.through(3, () -> {
                duringLoad.set(EntryString.at(redis, entryKey("products", 3)));
                return "old";
            });
            // What a node leaves behind when it dies during a load.
            duringLoad.get().leasedTo(1, System.currentTimeMillis() + 200).store(redis, entryKey("products", 3));
            DATABASE.write(3, "new");

            assertThat(b.find(3)).isEqualTo("new");
            assertThat(EntryString.at(redis, entryKey("products", 3)).value()).isEqualTo("\"new\"");
        }

        @Test
        void aWaiterLoadsForItselfAfterLoadWait(CapturedOutput log) {
            Cache<String> here = caches.get("impatient", String.class);
            Cache<String> there = nodes.get(1, Caches.class).get("impatient", String.class);
            Gate load = DATABASE.holdNextLoad();
            Callers<String> slow = Callers.start(() -> here.get(1, () -> DATABASE.read(1)));
            load.awaitArrival();

            assertThatIllegalStateException()
                    .isThrownBy(() -> here.get(1, () -> {
                        throw new IllegalStateException("ran here");
                    }));
            assertThat(log.getAll()).contains("Cache 'impatient' kept a caller waiting for all of load-wait");
            assertThat(there.get(1, () -> "own")).isEqualTo("own");
            load.open();
            assertThat(slow.result()).isEqualTo("old");
        }

        @Test
        void waitersLoadSideBySideAfterAnUnstoredResult() {
            Gate first = new Gate();
            Callers<String> failing = Callers.start(() -> a.through(1, () -> {
                first.pass();
                throw new IllegalStateException("mine alone");
            }));
            first.awaitArrival();
            CountDownLatch allLoading = new CountDownLatch(3);
            Callers<String> waiters = Callers.start(
                            3,
                            i -> a.through(1, () -> {
                                allLoading.countDown();
                                Gate.await(allLoading);
                                return "own";
                            }))
                    .blocked();
            first.open();

            assertThatIllegalStateException().isThrownBy(failing::result);
            assertThat(waiters.results()).containsOnly("own");
        }

        @Test
        void waitersOnTwoOtherNodesLoadSideBySideAfterAnUnstoredResult() {
            Gate first = new Gate();
            Callers<String> failing = Callers.start(() -> a.through(6, () -> {
                first.pass();
                throw new IllegalStateException("mine alone");
            }));
            first.awaitArrival();
            CountDownLatch bothLoading = new CountDownLatch(2);
            Callers<String> waiters = Callers.start(
                    2,
                    i -> nodes.get(1 + i, Products.class).through(6, () -> {
                        bothLoading.countDown();
                        Gate.await(bothLoading);
                        return "node " + (1 + i);
                    }));
            awaitPolls(1);
            awaitPolls(2);

            first.open();

            assertThatIllegalStateException().isThrownBy(failing::result);
            assertThat(waiters.results()).containsExactly("node 1", "node 2");
        }

        @Test
        void aWaiterIsNotKeptWaitingByOneUnstoredLoadAfterAnother() {
            Gate load = DATABASE.holdNextLoad();
            Callers<String> first = Callers.start(() -> a.find(4));
            load.awaitArrival();
            String key = entryKey("products", 4);
            EntryString leased = EntryString.at(redis, key);
            Callers<String> waiter = Callers.start(() -> b.find(4));
            AtomicInteger holder = new AtomicInteger();

            // A busy node whose loads store nothing takes the lease again before any waiter has seen it free.
            until(() -> {
                leased.leasedTo(holder.incrementAndGet(), 9_999_999_999_999L).store(redis, key);
                return DATABASE.loads() == 2;
            });

            load.open();
            assertThat(List.of(first.result(), waiter.result())).containsOnly("old");
        }

        @Test
        void aReentrantCallRunsTheMethod() {
            assertThat(a.through(1, () -> "around " + a.find(1))).isEqualTo("around old");
        }

        @Test
        void anExceptionArrivesAsItWasThrownAndIsNotCached() {
            RuntimeException thrown = new CompletionException(new IllegalStateException());
            DATABASE.failWith(thrown);
            assertThatThrownBy(() -> a.find(1)).isSameAs(thrown);

            DATABASE.failWith(null);
            assertThat(b.find(1)).isEqualTo("old");
        }

        @Test
        void methodsAndTheInjectedCacheShareEntriesButALoaderThatMayThrowGetsNoMethodsNull() {
            assertThat(a.find(1)).isEqualTo("old");
            assertThat(a.find(-1)).isNull();

            assertThat(b.lookUp(1)).contains("old");
            assertThat(b.lookUp(-1)).isEmpty();
            assertThat(products.getIfPresent(1)).contains("old");
            assertThat(products.get(-1, () -> "loaded")).isEqualTo("loaded");
            assertThat(DATABASE.loads()).isEqualTo(2);
        }
    }

    @Nested
    class AnInvalidationWins {

        private void overtakeALoad(Runnable invalidation) {
            Gate load = DATABASE.holdNextLoad();
            Callers<String> slow = Callers.start(() -> a.find(1));
            load.awaitArrival();
            invalidation.run();
            load.open();
            assertThat(slow.result()).isEqualTo("old");

            assertThat(List.of(a.find(1), b.find(1))).containsOnly("new");
        }

        @Test
        void anInvalidationBeatsASlowLoad() {
            overtakeALoad(() -> b.save(1, "new"));
        }

        @Test
        void aClearBeatsASlowLoad() {
            overtakeALoad(() -> b.saveAndClear(1, "new"));
        }

        @Test
        void aPutBeatsASlowLoad() {
            overtakeALoad(() ->
                    nodes.get(1, Caches.class).get("products", String.class).put(1, "new"));
            assertThat(DATABASE.loads()).isOne();
        }

        @Test
        void aTagBeatsASlowLoad() {
            Gate load = DATABASE.holdNextLoad();
            Callers<String> slow = Callers.start(() -> a.findInShop(1, 7));
            load.awaitArrival();
            b.saveInShop(1, 7, "new");
            load.open();
            slow.result();

            assertThat(List.of(a.findInShop(1, 7), b.findInShop(1, 7))).containsOnly("new");
        }

        @Test
        void aCallAfterAClearNeitherJoinsNorAwaitsAnOlderLoad() {
            Gate load = DATABASE.holdNextLoad();
            Callers<String> slow = Callers.start(() -> a.find(1));
            load.awaitArrival();

            a.saveAndClear(1, "new");
            assertThat(a.find(1)).isEqualTo("new");

            load.open();
            slow.result();
            assertThat(List.of(a.find(1), b.find(1))).containsOnly("new");
        }

        @Test
        void aReadStraightAfterOnesOwnInvalidationIsFresh() {
            for (int i = 0; i < 100; i++) {
                a.save(1, "v" + i);
                assertThat(a.find(1)).isEqualTo("v" + i);
                assertThat(b.findInRedisOnly(1)).isEqualTo("v" + i);
            }
        }

        @Test
        void aMethodThatThrowsStillInvalidates() {
            a.find(1);
            assertThatIllegalStateException().isThrownBy(() -> a.saveAndFail(1, "new"));
            assertThat(a.find(1)).isEqualTo("new");
        }

        @Test
        void localCopiesOnOtherNodesFollow() {
            List.of(b.find(1), b.find(2), b.find(3), b.findInShop(4, 7))
                    .forEach(row -> assertThat(row).isEqualTo("old"));

            a.save(1, "new");
            until(() -> b.find(1).equals("new"));
            products.put(2, "put");
            until(() -> b.find(2).equals("put"));
            a.saveAndClear(3, "new");
            until(() -> b.find(3).equals("new"));
            a.saveInShop(4, 7, "new");
            until(() -> b.findInShop(4, 7).equals("new"));
        }
    }

    @Nested
    class TagsAndClears {

        @Test
        void aTagRemovesItsEntriesAndNoOthers() {
            a.findInShop(1, 7);
            a.findInShop(2, 8);
            a.findInShop(3, 8);
            a.find(1);
            LongStream.rangeClosed(1, 3).forEach(id -> DATABASE.write(id, "new"));

            caches.invalidateTag("shop:7");
            caches.invalidateTag("3");

            assertThat(List.of(a.findInShop(1, 7), a.findInShop(2, 8), a.findInShop(3, 8), a.find(1)))
                    .containsExactly("new", "old", "new", "old");
        }

        @Test
        void aReaderThatKnowsNoTagsStillObeysThem() {
            Cache<String> tagged = nodes.get(1, Caches.class).get("tagged", String.class);
            a.findInShop(1, 7);
            assertThat(tagged.getIfPresent(1)).contains("old");

            b.saveInShop(1, 7, "new");

            assertThat(tagged.getIfPresent(1)).isEmpty();
        }

        @Test
        void aTaggedMethodNeverReadsAnEntryThatItsTagCannotReach() {
            caches.get("tagged", String.class).get(30L, () -> "untagged");

            assertThat(a.findInShop(30, 7)).isEqualTo("old");
        }

        @Test
        void aClearLeavesOtherCachesAlone() {
            a.findInRedisOnly(1);
            a.saveAndClear(1, "new");

            assertThat(a.findInRedisOnly(1)).isEqualTo("old");
        }

        @Test
        void aLostVersionIsAMissEvenOnceAnotherHasTakenItsPlace() {
            a.findInRedisOnly(1);
            DATABASE.write(1, "new");
            keys(":all*").forEach(redis.commands()::del);
            LongStream.range(100, 120).forEach(a::findInRedisOnly);

            assertThat(a.findInRedisOnly(1)).isEqualTo("new");
        }

        @Test
        void everyKeyExpiresAndVersionsOutliveTheirEntries() {
            a.findInShop(40, 40);

            String entry = entryKey("tagged", 40);
            long tag = redis.commands().pttl(keys(":tag:shop:40*").get(0));
            assertThat(redis.commands().pttl(entry)).isBetween(400_000L, Math.min(600_000, tag));
            assertThat(keys("*"))
                    .allSatisfy(key -> assertThat(redis.commands().pttl(key)).isNotEqualTo(-1));
        }
    }

    @Nested
    class Batches {

        @Test
        void onlyMissingIdsAreLoadedAndEntriesAreSharedWithTheSingleMethod() {
            b.find(2);

            assertThat(a.findAll(List.of(3L, 2L, -1L, 1L, 3L)).keySet()).containsExactly(3L, 2L, 1L);
            assertThat(a.findAll(List.of(-1L, 1L, 4L)).keySet()).containsExactly(1L, 4L);
            assertThat(a.findAll(List.of())).isEmpty();

            assertThat(a.takeBatches()).containsExactly(List.of(3L, -1L, 1L), List.of(4L));
            assertThat(b.find(3)).isEqualTo("old");
            assertThat(DATABASE.loads()).isEqualTo(5);
        }

        @Test
        void anUnlessThatNeedsAValueLeavesAnAbsenceUncached() {
            DATABASE.write(2, " ");
            a.findAllUnlessBlank(List.of(-1L, 1L, 2L));

            assertThat(a.findAllUnlessBlank(List.of(-1L, 1L, 2L))).isEqualTo(Map.of(1L, "old", 2L, " "));
            assertThat(a.takeBatches()).containsExactly(List.of(-1L, 1L, 2L), List.of(-1L, 2L));
        }

        @Test
        void aLongListIsCachedAndInvalidatedWhole() {
            List<Long> ids = LongStream.range(1000, 1600).boxed().toList();
            a.findAll(ids);
            assertThat(b.findAll(ids)).hasSize(600);
            assertThat(DATABASE.loads()).isEqualTo(600);

            b.saveAll(ids, "new");

            assertThat(b.findAll(ids).values()).hasSize(600).containsOnly("new");
        }

        @Test
        void anInvalidationBeatsASlowBatchWhichBlocksNoOne() {
            Gate load = DATABASE.holdNextLoad();
            Callers<Map<Long, String>> slow = Callers.start(() -> a.findAll(List.of(1L, 2L)));
            load.awaitArrival();
            assertThat(b.find(2)).isEqualTo("old");
            b.save(1, "new");
            load.open();
            assertThat(slow.result()).containsEntry(1L, "old");

            assertThat(a.findAll(List.of(1L, 2L))).containsExactly(Map.entry(1L, "new"), Map.entry(2L, "old"));
        }
    }

    @Nested
    class CorruptEntries {

        private void expectACountedMissAndARepair(long id, Consumer<String> damage) {
            a.findInRedisOnly(id);
            String key = entryKey("remote", id);
            damage.accept(key);
            DATABASE.write(id, "new");
            long corrupt = nodes.stats(0, "remote").unreadable.sum();

            assertThat(List.of(a.findInRedisOnly(id), b.findInRedisOnly(id))).containsOnly("new");

            assertThat(DATABASE.loads()).isEqualTo(2);
            assertThat(nodes.stats(0, "remote").unreadable.sum()).isEqualTo(corrupt + 1);
        }

        @Test
        void aKeyOfAnotherTypeIsReplaced() {
            expectACountedMissAndARepair(50, key -> {
                redis.commands().del(key);
                redis.commands().lpush(key, "foreign");
            });
        }

        @Test
        void anEntryWithNoHeaderIsReplaced() {
            expectACountedMissAndARepair(51, key -> redis.commands().set(key, "garbage"));
        }

        @Test
        void anEntryWithBrokenJsonIsReplaced() {
            expectACountedMissAndARepair(
                    52, key -> EntryString.at(redis, key).withValue("{\"a\":").store(redis, key));
        }

        @ParameterizedTest
        @ValueSource(ints = {-1, 0, 4, 1_000_000, Integer.MAX_VALUE})
        void aCompressedValueThatIsNotOfItsStatedLengthIsReplaced(int stated) throws IOException {
            ByteArrayOutputStream payload = new ByteArrayOutputStream();
            payload.write(ByteBuffer.allocate(4).putInt(stated).array());
            try (DeflaterOutputStream out = new DeflaterOutputStream(payload)) {
                out.write("\"old\"".getBytes(StandardCharsets.UTF_8));
            }
            expectACountedMissAndARepair(
                    54,
                    key -> EntryString.at(redis, key)
                            .withPayload(payload.toByteArray(), true)
                            .store(redis, key));
        }

        @Test
        void anEntryCutShortAnywhereOrOfAnotherFormatIsAMiss() {
            Cache<String> remote = caches.get("remote", String.class);
            a.findInRedisOnly(53);
            String key = entryKey("remote", 53);
            String whole = redis.getBytes(key);

            for (int length = 0; length < whole.length(); length++) {
                redis.setBytes(key, whole.substring(0, length));
                assertThat(remote.getIfPresent(53)).isEmpty();
            }
            redis.setBytes(key, "3" + whole.substring(1));
            assertThat(remote.getIfPresent(53)).isEmpty();
            redis.setBytes(key, whole);
            assertThat(remote.getIfPresent(53)).contains("old");
        }

        @Test
        void aForeignValueUnderAVersionKeyIsReplaced() {
            a.findInRedisOnly(1);
            keys(":all*").forEach(key -> redis.commands().set(key, "foreign"));
            DATABASE.write(1, "new");

            assertThat(List.of(a.findInRedisOnly(1), b.findInRedisOnly(1))).containsOnly("new");
            assertThat(DATABASE.loads()).isEqualTo(2);
        }
    }
}
