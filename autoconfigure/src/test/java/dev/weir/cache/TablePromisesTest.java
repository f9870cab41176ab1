package dev.weir.cache;

import static dev.weir.cache.Kitchen.PRICES;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.weir.cache.internal.model.CacheStats;
import dev.weir.testing.TestRedis;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntConsumer;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import org.apache.ibatis.session.ExecutorType;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.cache.CacheManager;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.SingleConnectionDataSource;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.support.TransactionTemplate;

/** The cache's promises, where tables stand in for invalidations. */
@Tag("redis")
@Tag("database")
@ExtendWith(OutputCaptureExtension.class)
class TablePromisesTest {

    private static final String RAISE = "update dish set price = price + 1";
    private static final String TITLES = "select title from menu";

    private static Kitchen kitchen;

    private final Queries queries = kitchen.queries(0);

    @BeforeAll
    static void start() {
        kitchen = new Kitchen(TestRedis.single());
    }

    @AfterAll
    static void stop() {
        kitchen.close();
    }

    @BeforeEach
    void reset() {
        kitchen.reset();
    }

    private static String select(int node, String sql) {
        return Kitchen.select(kitchen.source(node), sql);
    }

    private static String read(String front, int node, Supplier<String> load) {
        Queries on = kitchen.queries(node);
        return switch (front) {
            case "cached" -> on.cached("k", load);
            case "cacheable" -> on.cacheable("k", load);
            case "local" -> on.local("k", load);
            case "remote" -> on.remote("k", load);
            case "future" -> on.future("k", () -> completedFuture(load.get())).join();
            case "mono" -> on.mono("k", load).block();
            default ->
                kitchen.nodes.get(node, Caches.class).get("code", String.class).get("k", load);
        };
    }

    private static void assertRaiseReaches(IntFunction<String> read) {
        kitchen.assertReaches(read, () -> kitchen.execute(0, RAISE), () -> kitchen.truth(PRICES));
    }

    @ParameterizedTest
    @ValueSource(strings = {"cached", "cacheable", "local", "remote", "future", "mono", "code"})
    void aWriteReachesEveryFrontAndBeatsASlowLoad(String front) {
        assertRaiseReaches(node -> read(front, node, () -> select(node, PRICES)));
        kitchen.reset();
        Gate gate = new Gate();
        Callers<String> slow = Callers.start(() -> read(front, 1, () -> {
            String old = select(1, PRICES);
            gate.pass();
            return old;
        }));
        gate.awaitArrival();

        kitchen.execute(0, RAISE);
        kitchen.nodes.awaitMessages(kitchen.redis);
        Callers<String> later =
                Callers.start(() -> read(front, 1, () -> select(1, PRICES))).blocked();
        gate.open();

        assertThat(slow.result()).isNotEqualTo(kitchen.truth(PRICES));
        assertThat(List.of(
                        later.result(),
                        read(front, 0, () -> select(0, PRICES)),
                        read(front, 1, () -> select(1, PRICES))))
                .containsOnly(kitchen.truth(PRICES));
    }

    @Test
    void aMissAfterAWriteLoadsOnce() {
        kitchen.cached(0, PRICES);
        kitchen.execute(0, RAISE);
        kitchen.nodes.awaitMessages(kitchen.redis);
        int loads = kitchen.loads();

        List<String> all = Callers.start(16, i -> kitchen.cached(i % 2, PRICES)).results();

        assertThat(all).containsOnly(kitchen.truth(PRICES));
        assertThat(kitchen.loads()).isEqualTo(loads + 1);
    }

    @ParameterizedTest
    @ValueSource(strings = {"cached", "cacheable", "local", "remote", "code"})
    void aTransactionReadsItsOwnWritesAndNobodyElseDoes(String front) {
        Supplier<String> read = () -> read(front, 0, () -> select(0, PRICES));
        String before = read.get();

        kitchen.transaction(0).executeWithoutResult(status -> {
            assertThat(read.get()).isEqualTo(before);
            kitchen.execute(0, RAISE);
            assertThat(read.get()).isEqualTo(select(0, PRICES)).isNotEqualTo(before);
            assertThat(Callers.start(read::get).result()).isEqualTo(before);
            status.setRollbackOnly();
        });

        assertThat(read.get()).isEqualTo(before);
    }

    @Test
    void aTransactionThatWritesOtherTablesIsServedAndStores() {
        kitchen.transaction(0).executeWithoutResult(status -> {
            kitchen.execute(0, "insert into note select id, 'x' from menu");
            kitchen.cached(0, PRICES);
        });
        int loads = kitchen.loads();

        kitchen.transaction(0).executeWithoutResult(status -> {
            kitchen.execute(0, "delete from note");
            assertThat(kitchen.cached(0, PRICES)).isEqualTo(kitchen.truth(PRICES));
        });

        assertThat(kitchen.loads()).isEqualTo(loads);
    }

    @Test
    void aLoadThatItsOwnTransactionOutdatesIsNotStored() {
        kitchen.transaction(0).executeWithoutResult(status -> {
            kitchen.cached(0, PRICES);
            kitchen.execute(0, RAISE);
        });

        assertThat(kitchen.cached(0, PRICES)).isEqualTo(kitchen.truth(PRICES));
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aTransactionThatSpringDoesNotManageCountsToo(boolean inSql) throws SQLException {
        String before = kitchen.cached(0, PRICES);
        try (Connection connection = kitchen.source(0).getConnection()) {
            SingleConnectionDataSource own = new SingleConnectionDataSource(connection, true);
            JdbcTemplate jdbc = new JdbcTemplate(own);
            if (inSql) {
                jdbc.execute("begin");
            } else {
                connection.setAutoCommit(false);
            }
            jdbc.execute(RAISE);

            assertThat(queries.cached(PRICES, () -> Kitchen.select(own, PRICES)))
                    .isNotEqualTo(before);
            queries.cached("uncommitted", () -> Kitchen.select(own, PRICES));
            assertThat(Callers.start(() -> queries.cached("uncommitted", () -> select(0, PRICES)))
                            .result())
                    .isEqualTo(before);
            assertThat(Callers.start(() -> kitchen.cached(0, PRICES)).result()).isEqualTo(before);

            if (inSql) {
                jdbc.execute("commit");
            } else {
                connection.commit();
            }
            assertThat(Callers.start(() -> kitchen.cached(0, PRICES)).result())
                    .isEqualTo(kitchen.truth(PRICES))
                    .isNotEqualTo(before);
        }
    }

    @Test
    void aLoadFromAnOldSnapshotIsNotStored() {
        TransactionTemplate snapshot = kitchen.transaction(1);
        snapshot.setIsolationLevel(TransactionDefinition.ISOLATION_REPEATABLE_READ);
        snapshot.setReadOnly(true);
        snapshot.executeWithoutResult(status -> {
            String old = select(1, PRICES);
            Callers.start(() -> new JdbcTemplate(kitchen.source(0)).update(RAISE))
                    .result();
            assertThat(kitchen.cached(1, PRICES)).isEqualTo(old);
        });

        assertThat(kitchen.cached(1, PRICES)).isEqualTo(kitchen.truth(PRICES));
    }

    /** Redis is frozen so that the later caller joins the snapshot's lookup before its load has begun. */
    @Test
    void norIsItSharedWithACallerWhoCameAfterTheWrite() {
        TransactionTemplate snapshot = kitchen.transaction(1);
        snapshot.setIsolationLevel(TransactionDefinition.ISOLATION_REPEATABLE_READ);
        snapshot.setReadOnly(true);
        Gate gate = new Gate();
        AtomicBoolean asking = new AtomicBoolean();
        Callers<String> old = Callers.start(() -> snapshot.execute(status -> {
            select(1, PRICES);
            gate.pass();
            asking.set(true);
            return kitchen.cached(1, PRICES);
        }));
        gate.awaitArrival();
        kitchen.execute(1, RAISE);

        Callers<String> later;
        kitchen.redis.server().freeze();
        try {
            gate.open();
            TestRedis.until(asking::get);
            old.blocked();
            later = Callers.start(() -> kitchen.cached(1, PRICES)).blocked();
        } finally {
            kitchen.redis.server().thaw();
        }

        assertThat(later.result()).isEqualTo(kitchen.truth(PRICES)).isNotEqualTo(old.result());
    }

    @Test
    void aLoadThatMyBatisAnswersFromItsSessionStillDependsOnTheTable() {
        Kitchen.Mapper mapper = kitchen.mapper(0, ExecutorType.SIMPLE);
        Supplier<String> read =
                () -> queries.cached("session", () -> select(0, TITLES) + Kitchen.print(mapper.select(PRICES)));
        kitchen.transaction(0).executeWithoutResult(status -> {
            String prices = Kitchen.print(mapper.select(PRICES));
            assertThat(read.get()).endsWith(prices);
        });

        kitchen.execute(0, RAISE);

        assertThat(read.get()).endsWith(kitchen.truth(PRICES));
    }

    @Test
    void aTransactionReadsWhatItsMapperHasOnlyBatched() {
        Kitchen.Mapper mapper = kitchen.mapper(0, ExecutorType.BATCH);
        Supplier<String> read = () -> queries.cached("batched", () -> Kitchen.print(mapper.select(PRICES)));
        String before = read.get();

        kitchen.transaction(0).executeWithoutResult(status -> {
            mapper.update(RAISE);
            assertThat(read.get()).isNotEqualTo(before);
        });
    }

    @ParameterizedTest
    @ValueSource(strings = {"cached", "cacheable", "local", "mono", "code"})
    void aLoadDependsOnTheTablesOfTheCachedMethodsThatItCalls(String inner) {
        for (int node = 0; node < 2; node++) {
            int on = node;
            read(inner, on, () -> select(on, PRICES));
        }

        assertRaiseReaches(node ->
                kitchen.queries(node).outer("k", () -> read(inner, node, () -> select(node, PRICES))));
    }

    @Test
    void aLoadThatReadsOnlyOnAnotherThreadIsNotStored(CapturedOutput output) {
        Supplier<String> read = () -> queries.future("k", () -> CompletableFuture.supplyAsync(() -> select(0, PRICES)))
                .join();
        assertThat(read.get()).isEqualTo(kitchen.truth(PRICES));
        kitchen.database.run(RAISE);

        assertThat(read.get()).isEqualTo(kitchen.truth(PRICES));
        assertThat(kitchen.nodes
                        .stats(0, "cached")
                        .uncached(CacheStats.Uncached.NO_TABLES)
                        .sum())
                .isGreaterThanOrEqualTo(2);
        assertThat(output).contains("Cache 'cached' returns a value uncached", "Name its tables", "invalidate by key");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aLoadThatReadsPartlyOnAnotherThreadDependsOnThatPartToo(boolean partIsCached) {
        kitchen.cached(0, PRICES);

        assertRaiseReaches(node -> kitchen.queries(node).outer("k", () -> {
            select(node, "select 1 from note");
            return Callers.start(() -> partIsCached ? kitchen.cached(node, PRICES) : select(node, PRICES))
                    .result();
        }));
    }

    @Test
    void aNamedTableNeedsNoSqlToBeSeen() {
        select(0, PRICES);
        IntFunction<String> read = node -> kitchen.queries(node).named("k", () -> kitchen.truth(TITLES));
        kitchen.assertReaches(
                read, () -> kitchen.execute(0, "update menu set title = 'Tea'"), () -> kitchen.truth(TITLES));
        int loads = kitchen.loads();

        kitchen.execute(0, RAISE);
        assertThat(read.apply(0)).isEqualTo(kitchen.truth(TITLES));
        assertThat(kitchen.loads()).as("loads after a write to another table").isEqualTo(loads);

        kitchen.assertReaches(read, () -> kitchen.execute(0, "delete from chef"), () -> kitchen.truth(TITLES));
    }

    @Test
    void aPutDependsOnTheNamedTables() {
        Cache<String> named = kitchen.nodes.get(0, Caches.class).get("named", String.class);
        named.put("k", "put");
        assertThat(queries.named("k", () -> "loaded")).isEqualTo("put");

        kitchen.execute(0, "update menu set title = 'Tea'");

        assertThat(named.getIfPresent("k")).isEmpty();
    }

    @Test
    void underAutoAPutIsKeptForReadsByHandButAMethodLoads() {
        queries.put("k", () -> "put");
        kitchen.execute(0, RAISE);

        assertThat(kitchen.nodes.get(1, CacheManager.class).getCache("springs").get("k", String.class))
                .isEqualTo("put");
        assertRaiseReaches(node -> kitchen.queries(node).cacheable("k", () -> select(node, PRICES)));
    }

    @Test
    void aMethodThatReadsNoDatabaseStillGetsWhatWasPut() {
        queries.putCode(() -> "1234");
        kitchen.execute(0, RAISE);

        assertThat(kitchen.queries(1).code(() -> null)).isEqualTo("1234");
        assertThat(queries.code(() -> "a default")).isEqualTo("1234");
    }

    @Test
    void aMethodThatReadsOnAnotherThreadDoesNot() {
        queries.put("k", () -> "put");

        assertThat(queries.cacheable(
                        "k", () -> Callers.start(() -> select(0, PRICES)).result()))
                .isEqualTo(kitchen.truth(PRICES));
    }

    @Test
    void aLoadThatInsertsAnAuditRowIsStored() {
        Supplier<String> read = () -> queries.cached("audited", () -> {
            kitchen.execute(0, "insert into note values (1, 'read')");
            return select(0, PRICES);
        });

        assertThat(List.of(read.get(), read.get())).containsOnly(kitchen.truth(PRICES));
    }

    @Test
    void aWriteFromOutsideIsAnnouncedByItsTable() {
        Caches caches = kitchen.nodes.get(0, Caches.class);
        kitchen.assertReaches(PRICES, () -> {
            kitchen.database.run("delete from chef");
            caches.invalidateTable("shop.`CHEF`");
        });

        assertThatIllegalArgumentException()
                .isThrownBy(() -> caches.invalidateTable("a b"))
                .withMessageContaining("is not a table");
    }

    /** Each seed makes one history, on both nodes and all fronts. */
    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3})
    void noHitDiffersFromTheDatabaseInARandomHistory(long seed) {
        List<String> reads = List.of(
                PRICES,
                TITLES,
                "select lowest from cheapest where lowest > 0",
                "select count(*) from note",
                "select name, count(m.id) as menus from chef c left join menu m on m.chef_id = c.id group by name order by name");
        List<String> writes = List.of(
                RAISE,
                "insert into dish select X, N, min(id) from menu",
                "delete from dish where price < N",
                "insert into note values (X, 'dish')",
                "update chef set name = 'cN'",
                "insert into chef values (X, 'cX')",
                "delete from chef where mod(id, 7) = mod(N, 7)",
                "insert into menu select X, 'Tea', max(id) from chef",
                "update menu set id = id + 100000 where id < X");
        Random random = new Random(seed);
        AtomicInteger ids = new AtomicInteger(10);
        AtomicInteger calls = new AtomicInteger();
        int loads = kitchen.loads();
        IntConsumer read = node -> {
            String sql = reads.get(random.nextInt(reads.size()));
            Queries on = kitchen.queries(node);
            Supplier<String> load = () -> select(node, sql);
            calls.incrementAndGet();
            String got = switch (random.nextInt(4)) {
                case 0 -> on.cached(sql, load);
                case 1 -> on.cacheable(sql, load);
                case 2 -> on.local(sql, load);
                default -> on.outer(sql, () -> on.cached(sql, load));
            };
            assertThat(got).as(sql).isEqualTo(load.get());
        };
        IntConsumer write = node -> kitchen.execute(
                node,
                writes.get(random.nextInt(writes.size()))
                        .replace("X", "" + ids.incrementAndGet())
                        .replace("N", "" + random.nextInt(30)));

        for (int step = 0; step < 600; step++) {
            int node = random.nextInt(2);
            int choice = random.nextInt(20);
            if (choice > 1) {
                read.accept(node);
                continue;
            }
            if (choice == 0) {
                write.accept(node);
            } else {
                kitchen.transaction(node).executeWithoutResult(status -> {
                    random.ints(4, 0, 2).forEach(kind -> (kind == 0 ? read : write).accept(node));
                    if (random.nextInt(3) == 0) {
                        status.setRollbackOnly();
                    }
                });
            }
            kitchen.nodes.awaitMessages(kitchen.redis);
        }

        assertThat(kitchen.loads() - loads)
                .as("loads, as many reads must be hits")
                .isLessThan(calls.get() * 3 / 4);
    }
}
