package dev.weir.history;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.springframework.transaction.TransactionDefinition.ISOLATION_READ_COMMITTED;
import static org.springframework.transaction.TransactionDefinition.ISOLATION_REPEATABLE_READ;

import dev.weir.testing.App;
import dev.weir.testing.Front;
import dev.weir.testing.Postgres;
import dev.weir.testing.TestRedis;
import jakarta.transaction.TransactionManager;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import java.util.stream.Stream;
import javax.sql.DataSource;
import javax.sql.XAConnection;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.postgresql.xa.PGXADataSource;
import org.springframework.context.annotation.Bean;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.datasource.SingleConnectionDataSource;
import org.springframework.transaction.jta.JtaTransactionManager;
import org.springframework.transaction.support.TransactionTemplate;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** Reactive and JTA transactions. */
class OtherTransactionsTest {

    private static final AtomicLong IDS = new AtomicLong();
    private static Postgres postgres;
    private static TransactionManager jta;
    private static App app;

    private final Database database = app.get(Database.class);
    private final long id = IDS.incrementAndGet();

    static class Jta {
        @Bean
        JtaTransactionManager jtaManager() {
            return new JtaTransactionManager(com.arjuna.ats.jta.UserTransaction.userTransaction(), jta);
        }
    }

    @BeforeAll
    static void start(@TempDir Path logs) throws IOException {
        System.setProperty("ObjectStoreEnvironmentBean.objectStoreDir", logs.toString());
        System.setProperty("com.arjuna.ats.arjuna.objectstore.objectStoreDir", logs.toString());
        System.setProperty("CoordinatorEnvironmentBean.transactionStatusManagerEnable", "false");
        jta = com.arjuna.ats.jta.TransactionManager.transactionManager();
        postgres = Database.startServer();
        app = Database.create(App.on(TestRedis.single()), postgres.port(), 100)
                .with(Jta.class)
                .start();
    }

    @AfterAll
    static void stop() {
        app.close();
        postgres.close();
    }

    private String read(Front front) {
        return front.on(app).row(id, () -> database.read(id));
    }

    private static <T> Mono<T> elsewhere(Callable<T> work) {
        return Mono.fromCallable(work).subscribeOn(Schedulers.boundedElastic());
    }

    @ParameterizedTest
    @EnumSource(names = {"CACHED", "CACHEABLE"})
    void aReactiveTransactionReadsItsOwnWriteAndInvalidatesAtItsCommit(Front front) {
        Front.ReactiveService service = (Front.ReactiveService) front.on(app);

        List<String> seen = service.write(id, database.reviseLater(id))
                .thenMany(Flux.concat(
                        elsewhere(() -> read(front)), Mono.defer(() -> service.row(id, database.readLater(id)))))
                .as(database.reactiveTransaction(ISOLATION_READ_COMMITTED)::transactional)
                .collectList()
                .block();

        assertThat(seen).containsExactly("0", "1");
        assertThat(read(front)).isEqualTo("1");
    }

    @ParameterizedTest
    @CsvSource({"CACHED, true", "CACHED, false", "CACHEABLE, true", "CACHEABLE, false"})
    void aReactiveTransactionsLoadIsStoredOnlyIfItCommits(Front front, boolean commits) {
        Front.ReactiveService service = (Front.ReactiveService) front.on(app);

        database.reactiveTransaction(ISOLATION_READ_COMMITTED)
                .execute(status -> {
                    if (!commits) {
                        status.setRollbackOnly();
                    }
                    return database.reviseLater(id).then(service.row(id, database.readLater(id)));
                })
                .blockLast();

        assertThat(front.on(app).row(id, () -> "absent")).isEqualTo(commits ? "1" : "absent");
    }

    @ParameterizedTest
    @EnumSource(names = {"CACHED", "CACHEABLE"})
    void aLoadFromAnOlderReactiveSnapshotIsNotStored(Front front) {
        Front.ReactiveService service = (Front.ReactiveService) front.on(app);

        String inSnapshot = database.readLater(id)
                .then(elsewhere(() -> front.on(app).write(id, () -> database.revise(id))))
                .then(service.row(id, database.readLater(id)))
                .as(database.reactiveTransaction(ISOLATION_REPEATABLE_READ)::transactional)
                .block();

        assertThat(List.of(inSnapshot, read(front))).containsExactly("0", "1");
    }

    @Test
    void aLongReactiveTransactionDoesNotMakeOthersOlder() {
        Front.WithCached service = app.get(Front.WithCached.class);
        Mono<String> writeAndLoad = elsewhere(() -> {
            service.write(id, () -> database.revise(id));
            return service.row(id, database.readLater(id))
                    .as(database.reactiveTransaction(ISOLATION_REPEATABLE_READ)::transactional)
                    .block();
        });

        database.readLater(id)
                .then(writeAndLoad)
                .as(database.reactiveTransaction(ISOLATION_READ_COMMITTED)::transactional)
                .block();

        assertThat(service.row(id, () -> "absent")).isEqualTo("1");
    }

    static Stream<Arguments> jtaCases() {
        return Stream.of(Front.values())
                .flatMap(front -> Stream.of(true, false)
                        .flatMap(commits ->
                                Stream.of(Arguments.of(front, commits, true), Arguments.of(front, commits, false))));
    }

    @ParameterizedTest(name = "{0}, commits: {1}, joined by Spring: {2}")
    @MethodSource("jtaCases")
    void aJtaTransactionBegunOutsideSpringStoresOnlyAfterItsRealCommit(Front front, boolean commits, boolean joined)
            throws Exception {
        PGXADataSource source = new PGXADataSource();
        source.setUrl(Postgres.jdbcUrl(postgres.port()));
        XAConnection connection = source.getXAConnection();
        JdbcTemplate jdbc = new JdbcTemplate(new SingleConnectionDataSource(connection.getConnection(), true));
        long inserted = id + 1_000;
        Front.Service service = front.on(app);
        Supplier<String> insertAndRead = () -> {
            jdbc.update("insert into Item values (?, 7)", inserted);
            return service.row(
                    inserted,
                    () -> jdbc.queryForObject("select revision from Item where id = ?", String.class, inserted));
        };

        jta.begin();
        jta.getTransaction().enlistResource(connection.getXAResource());
        assertThat(
                        joined
                                ? new TransactionTemplate(app.get(JtaTransactionManager.class))
                                        .<String>execute(status -> insertAndRead.get())
                                : insertAndRead.get())
                .isEqualTo("7");
        if (commits) {
            jta.commit();
        } else {
            jta.rollback();
        }
        connection.close();

        assertThat(service.row(inserted, () -> "absent")).isEqualTo(commits ? "7" : "absent");
    }

    @Test
    void tablesCannotBeFoundBesideR2dbc() {
        App.Builder application = App.on(TestRedis.single())
                .bean("port", Database.Port.class, new Database.Port(postgres.port()))
                .with(Database.ReactiveBeans.class);

        assertThatThrownBy(application.properties("weir.caches.rows.tables=auto")::start)
                .hasMessageContainingAll("cache 'rows'", "R2DBC", "by key", "name the tables");
    }

    @Test
    void aTableIsInvalidatedAtTheJtaCommitWhichComesAfterItsConnectionHasClosed() throws Exception {
        PGXADataSource source = new PGXADataSource();
        source.setUrl(Postgres.jdbcUrl(postgres.port()));
        XAConnection connection = source.getXAConnection();
        App.Builder application = Front.addTo(App.on(TestRedis.single()))
                .with(Jta.class)
                .bean("enlisted", DataSource.class, new SingleConnectionDataSource(connection.getConnection(), true))
                .bean("plain", DataSource.class, new DriverManagerDataSource(Postgres.jdbcUrl(postgres.port())))
                .properties("weir.defaults.cache.tables=auto");
        try (App node = application.start()) {
            JdbcTemplate plain = new JdbcTemplate(node.context().getBean("plain", DataSource.class));
            Callable<String> read = () -> Front.CACHED
                    .on(node)
                    .row(id, () -> plain.queryForObject("select revision from Item where id = " + id, String.class));

            jta.begin();
            jta.getTransaction().enlistResource(connection.getXAResource());
            new JdbcTemplate(node.context().getBean("enlisted", DataSource.class))
                    .update("update Item set revision = 7 where id = " + id);
            assertThat(elsewhere(read).block()).isEqualTo("0");
            jta.commit();

            assertThat(read.call()).isEqualTo("7");
        } finally {
            connection.close();
        }
    }
}
