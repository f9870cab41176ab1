package dev.weir.cache;

import static dev.weir.testing.TestRedis.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.springframework.transaction.TransactionDefinition.ISOLATION_REPEATABLE_READ;
import static org.springframework.transaction.TransactionDefinition.PROPAGATION_REQUIRES_NEW;

import dev.weir.cache.Stock.Item;
import dev.weir.cache.Stock.Table;
import dev.weir.cache.internal.core.CacheRegistry;
import dev.weir.testing.App;
import dev.weir.testing.Front;
import dev.weir.testing.LosingDataSource;
import dev.weir.testing.Relay;
import dev.weir.testing.TestRedis;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.function.Supplier;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

/**
 * No stale value survives a write, whichever front is used. Node a reads, and hears invalidations only when the test lets
 * it, so that no test passes thanks to a message. Node b writes.
 */
@Tag("redis")
@ParameterizedClass
@EnumSource(Front.class)
class FrontsContractTest {

    private static TestRedis redis;
    private static Relay relay;
    private static App.Builder application;
    private static Nodes nodes;

    private final Front front;
    private final Front.Service a;
    private final Front.Service b;
    private final Table here = nodes.get(0, Table.class);
    private final Table there = nodes.get(1, Table.class);
    private final long id = here.insert();

    FrontsContractTest(Front front) {
        this.front = front;
        this.a = front.on(nodes.node(0));
        this.b = front.on(nodes.node(1));
    }

    @BeforeAll
    static void start() {
        redis = TestRedis.start();
        relay = Relay.to(redis);
        application = Front.addTo(App.on(redis)).properties("weir.defaults.cache.load-wait=10m");
        nodes = new Nodes(
                application.with(Stock.class).start(),
                application.with(Stock.class).properties(relay.properties()).start());
    }

    @AfterAll
    static void stop() {
        nodes.close();
        relay.close();
        redis.close();
    }

    @BeforeEach
    void reset() {
        relay.rewrite(words -> words);
        nodes.awaitMessages(redis);
    }

    /** From now on, what b's scripts publish goes to a channel that nobody hears. */
    private static void silenceB() {
        relay.rewrite(words -> words.get(0).startsWith("EVAL")
                ? words.stream()
                        .map(word -> word.endsWith(":c::invalidations") ? word + "!" : word)
                        .toList()
                : words);
    }

    private static void elsewhere(Supplier<?> work) {
        Callers.start(work::get).result();
    }

    private String read(Front.Service node) {
        return node.row(id, () -> here.name(id));
    }

    private void assertCached(String value) {
        assertThat(List.of(a.row(id, () -> "not cached"), b.row(id, () -> "not cached")))
                .containsOnly(value);
    }

    private void assertNewAndThenCached() {
        assertThat(read(b)).isEqualTo("new");
        nodes.awaitMessages(redis);
        assertCached("new");
    }

    private TransactionTemplate snapshot(boolean readOnly) {
        return here.transaction(template -> {
            template.setIsolationLevel(ISOLATION_REPEATABLE_READ);
            template.setReadOnly(readOnly);
        });
    }

    @ParameterizedTest
    @CsvSource({"true, true", "true, false", "false, true", "false, false"})
    void aLoadFromAnOlderSnapshotIsNotStored(boolean readOnly, boolean byKey) {
        silenceB();
        snapshot(readOnly).executeWithoutResult(status -> {
            here.name(id);
            elsewhere(() -> byKey
                    ? b.write(id, () -> there.rename(id, "new"))
                    : b.writeGroup(id, () -> there.rename(id, "new")));

            assertThat(read(a)).isEqualTo("old");
        });

        assertNewAndThenCached();
    }

    @Test
    void whatThisNodeHasHeardMakesUpForAMarkThatIsGone() {
        snapshot(true).executeWithoutResult(status -> {
            here.name(id);
            elsewhere(() -> {
                b.write(id, () -> there.rename(id, "new"));
                nodes.awaitMessages(redis);
                return redis.commands().flushall();
            });

            assertThat(read(a)).isEqualTo("old");
        });

        assertNewAndThenCached();
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aLoadInATransactionThatBeganAfterTheLastWriteIsStored(boolean readOnly) {
        a.writeGroup(id, () -> a.write(id, () -> here.rename(id, "new")));

        snapshot(readOnly).executeWithoutResult(status -> read(a));

        assertCached("new");
    }

    @Test
    void aLoadFromAnEntityThatOpenInViewLoadedEarlierIsNotStored() {
        silenceB();
        here.inView(() -> {
            here.entities().find(Item.class, id);
            elsewhere(() -> b.write(id, () -> there.rename(id, "new")));

            assertThat(a.row(id, () -> here.entities().find(Item.class, id).name))
                    .isEqualTo("old");
        });

        assertNewAndThenCached();
    }

    @Test
    void anUnsavedEditIsNotStoredButACleanEntityIs() {
        here.inView(() -> {
            Item item = here.entities().find(Item.class, id);
            item.name = "unsaved";
            a.row(id, () -> here.entities().find(Item.class, id).name);
            item.name = "old";

            assertThat(a.row(id, () -> here.entities().find(Item.class, id).name))
                    .isEqualTo("old");
        });

        assertCached("old");
    }

    @Test
    void aLoadGetsNoLocalCopyWhoseInvalidationIsStillOnItsWay() {
        read(a);
        silenceB();
        b.write(id, () -> there.rename(id, "new"));
        assertThat(read(a)).as("the copy").isEqualTo("old");

        assertThat(a.view(id, () -> read(a))).isEqualTo("new");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aCommitWhoseReplyIsLostInvalidates(boolean transactionIsOutside) {
        read(b);
        nodes.get(1, LosingDataSource.class).loseNextCommitsReply();
        Supplier<String> rename = () -> there.rename(id, "new");

        assertThatThrownBy(
                        transactionIsOutside
                                ? () -> there.inTransaction(() -> b.write(id, rename))
                                : () -> b.write(id, () -> there.inTransaction(rename)))
                .hasRootCauseMessage("The connection was lost");

        assertThat(read(b)).isEqualTo("new");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aWriteInANewTransactionIsInvalidatedThoughItsCallerRollsBack(boolean transactionIsOutside) {
        TransactionTemplate own =
                there.transaction(template -> template.setPropagationBehavior(PROPAGATION_REQUIRES_NEW));
        Supplier<String> rename = () -> {
            there.rename(id, "new");
            elsewhere(() -> read(b));
            return "new";
        };

        there.transaction(template -> {}).executeWithoutResult(caller -> {
            if (transactionIsOutside) {
                own.execute(status -> {
                    b.write(id, rename);
                    return Callers.start(() -> read(b)).result();
                });
            } else {
                b.write(id, () -> own.execute(status -> rename.get()));
            }
            assertThat(Callers.start(() -> read(b)).result()).isEqualTo("new");
            caller.setRollbackOnly();
        });

        assertNewAndThenCached();
    }

    @Test
    void aLoadBetweenAWriteAndItsCommitIsNotServedAfterwards() {
        there.inTransaction(() -> {
            b.write(id, () -> there.rename(id, "new"));
            assertThat(Callers.start(() -> read(b)).result()).isEqualTo("old");
            return true;
        });

        assertNewAndThenCached();
    }

    @Test
    void aWriteBeatsALoadThatWaitsForItsCommit() {
        silenceB();
        here.inTransaction(() -> {
            read(a);
            elsewhere(() -> b.write(id, () -> there.rename(id, "new")));
            return true;
        });

        assertThat(read(a)).isEqualTo("new");
    }

    @Test
    void aLoadInATransactionWhoseBeginningWasNotSeenYieldsToAnyEarlierWrite() {
        TransactionTemplate unseen = new TransactionTemplate(
                new DataSourceTransactionManager(here.jdbc().getDataSource()));
        unseen.setIsolationLevel(ISOLATION_REPEATABLE_READ);
        unseen.executeWithoutResult(status -> {
            here.name(id);
            elsewhere(() -> b.write(id, () -> there.rename(id, "new")));

            assertThat(read(a)).isEqualTo("old");
        });

        assertNewAndThenCached();
    }

    @Test
    void aValueIsStoredOnlyAfterTheOutermostCommit() {
        TransactionTemplate otherDatabase =
                new TransactionTemplate(new DataSourceTransactionManager(new DriverManagerDataSource("jdbc:h2:mem:")));

        here.transaction(template -> {}).executeWithoutResult(outer -> {
            here.rename(id, "never");
            assertThat(otherDatabase.<String>execute(inner -> read(a))).isEqualTo("never");
            outer.setRollbackOnly();
        });

        assertThat(read(b)).isEqualTo("old");
    }

    @Test
    void callersWhoHoldThePoolDoNotWaitForALoadThatNeedsIt() {
        CountDownLatch poolIsEmpty = new CountDownLatch(10);
        Gate missed = new Gate();
        Callers<String> outside = Callers.start(() -> a.row(id, () -> {
            missed.pass();
            return here.name(id);
        }));
        missed.awaitArrival();

        Callers<String> inside = Callers.start(
                10,
                i -> snapshot(true).execute(status -> {
                    poolIsEmpty.countDown();
                    Gate.await(poolIsEmpty);
                    return read(a);
                }));

        assertThat(inside.results()).containsOnly("old");
        missed.open();
        assertThat(outside.result()).isEqualTo("old");
    }

    @Test
    void anotherNodeInvalidatesForAWriterThatDiesAfterItsCommit() {
        read(a);
        String guards = nodes.node(0).prefix() + ":c::guards";
        List<String> others = redis.commands().zrange(guards, 0, -1);

        there.transaction(template -> {}).executeWithoutResult(status -> {
            b.write(id, () -> there.rename(id, "new"));
            TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
                @Override
                public void beforeCommit(boolean readOnly) {
                    relay.cut();
                }
            });
        });
        try {
            assertThat(read(a)).isEqualTo("old");
            List<String> own = redis.commands().zrange(guards, 0, -1).stream()
                    .filter(guard -> !others.contains(guard))
                    .toList();
            assertThat(own)
                    .isNotEmpty()
                    .allSatisfy(guard -> assertThat(redis.commands().zscore(guards, guard) / 16 - redis.millis())
                            .isBetween(0.0, 5_001.0));

            own.forEach(guard -> redis.commands().zadd(guards, 0, guard)); // Five seconds pass.

            until(() -> read(a).equals("new"));
        } finally {
            relay.restore();
            CacheRegistry writer = nodes.get(1, CacheRegistry.class);
            until(() -> writer.isChannelUp() && writer.pendingInvalidations() == 0);
        }
    }

    @Test
    void forTheSourcesLagAfterAWriteNothingIsStoredNorAnythingMadeOfIt() {
        String rows = switch (front) {
            case CACHED -> "cached-rows";
            case CACHEABLE -> "rows";
            case FROM_CODE -> "code-rows";
        };
        try (App lagging =
                application.properties("weir.caches." + rows + ".source-lag=5s").start()) {
            Front.Service c = front.on(lagging);
            redis.commands().flushall();
            assertThat(List.of(c.row(-id, () -> "untouched"), c.row(-id, () -> "again")))
                    .containsOnly("untouched");

            b.write(id, () -> there.rename(id, "new"));
            assertThat(c.view(id, () -> c.row(id, () -> "the replica's"))).isEqualTo("the replica's");

            assertThat(c.view(id, () -> read(c))).isEqualTo("new");
        }
    }
}
