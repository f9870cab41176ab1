package dev.weir.cache;

import static dev.weir.cache.Kitchen.PRICES;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.alibaba.druid.pool.DruidDataSource;
import com.zaxxer.hikari.HikariDataSource;
import dev.weir.cache.internal.core.CacheRegistry;
import dev.weir.testing.App;
import dev.weir.testing.Relay;
import dev.weir.testing.TestDatabase;
import dev.weir.testing.TestRedis;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.apache.ibatis.annotations.CacheNamespace;
import org.apache.ibatis.annotations.Select;
import org.apache.ibatis.annotations.Update;
import org.apache.ibatis.session.SqlSessionFactory;
import org.h2.jdbcx.JdbcDataSource;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.mybatis.spring.SqlSessionTemplate;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.annotation.Bean;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.datasource.LazyConnectionDataSourceProxy;
import org.springframework.jdbc.datasource.TransactionAwareDataSourceProxy;
import org.springframework.jdbc.datasource.embedded.EmbeddedDatabase;
import org.springframework.jdbc.datasource.embedded.EmbeddedDatabaseBuilder;
import org.springframework.jdbc.datasource.embedded.EmbeddedDatabaseType;
import org.springframework.jdbc.datasource.lookup.AbstractRoutingDataSource;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.support.TransactionTemplate;

/** Tables with other data sources, settings and kinds of Redis. */
@Tag("redis")
@Tag("database")
@ExtendWith(OutputCaptureExtension.class)
class TableSetUpsTest {

    private static final String RAISE = "update dish set price = price + 1";

    private final TestDatabase database = Kitchen.newDatabase();

    private static String cached(App app, DataSource source) {
        return app.get(Queries.class).cached("k", () -> Kitchen.select(source, PRICES));
    }

    private static String cached(App app) {
        return cached(app, app.get(DataSource.class));
    }

    private static void raise(App app) {
        new JdbcTemplate(app.get(DataSource.class)).update(RAISE);
    }

    private static App.Builder withoutRedis() {
        return App.builder().properties("weir.redis.enabled=false");
    }

    @Test
    void noDataSourceIsWrappedUnlessACacheHasTables() {
        App.Builder plain = database.addTo(withoutRedis()).properties("weir.caches.a.tables=none");
        try (App app = plain.start()) {
            assertThat(app.get(DataSource.class)).isExactlyInstanceOf(HikariDataSource.class);
        }
        try (App app = plain.properties("weir.caches.b.tables=auto").start()) {
            assertThat(AopUtils.isAopProxy(app.get(HikariDataSource.class))).isTrue();
            assertThat(app.get(HikariDataSource.class).getJdbcUrl()).isEqualTo(database.url());
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"lazy", "transaction-aware", "routing"})
    void aDataSourceAroundAnotherInvalidatesAtTheRealCommit(String kind) {
        App.Builder wrapped = Kitchen.application(withoutRedis(), database)
                .customize(context -> context.registerBean("outer", DataSource.class, () -> {
                    DataSource pool = context.getBean("pool", DataSource.class);
                    return switch (kind) {
                        case "lazy" -> new LazyConnectionDataSourceProxy(pool);
                        case "routing" -> new Router(Map.of("a", pool));
                        default -> new TransactionAwareDataSourceProxy(pool);
                    };
                }));
        try (App app = wrapped.start()) {
            DataSource outer = app.context().getBean("outer", DataSource.class);
            String before = cached(app, outer);

            new TransactionTemplate(new JdbcTransactionManager(outer)).executeWithoutResult(status -> {
                new JdbcTemplate(outer).update(RAISE);
                assertThat(Callers.start(() -> cached(app, outer)).result()).isEqualTo(before);
            });

            assertThat(cached(app, outer))
                    .isEqualTo(Kitchen.select(outer, PRICES))
                    .isNotEqualTo(before);
            assertThat(app.get(Queries.class).loads()).isEqualTo(2);
        }
    }

    static class Router extends AbstractRoutingDataSource {
        static final ThreadLocal<String> TENANT = ThreadLocal.withInitial(() -> "a");

        Router(Map<Object, Object> targets) {
            setTargetDataSources(targets);
        }

        @Override
        protected Object determineCurrentLookupKey() {
            return TENANT.get();
        }
    }

    @Test
    void eachDatabaseBehindARouterHasItsOwnViewsAndEachScopeIsReached() {
        TestDatabase second =
                TestDatabase.create("create table stock (price int)", "create view cheap as select price from stock");
        Router router = new Router(Map.of(
                "a", new DriverManagerDataSource(database.url()), "b", new DriverManagerDataSource(second.url())));
        App.Builder routed = Queries.addTo(withoutRedis())
                .bean("router", Router.class, router)
                .bean("tenant", ThreadLocal.class, Router.TENANT)
                .properties("weir.caches.cached.scope=@tenant.get()");
        try (App app = routed.start()) {
            DataSource source = app.get(Router.class);
            Supplier<String> count = () ->
                    app.get(Queries.class).cached("k", () -> Kitchen.select(source, "select count(*) from cheap"));
            assertThat(count.get()).isEqualTo("[[2]]");
            Router.TENANT.set("b");
            assertThat(count.get()).isEqualTo("[[0]]");

            new JdbcTemplate(source).update("insert into stock values (1)");

            assertThat(count.get()).isEqualTo("[[1]]");
        } finally {
            Router.TENANT.remove();
        }
    }

    static final class FinalRouter extends Router {
        FinalRouter(DataSource target) {
            super(Map.of("a", target));
        }
    }

    record UsesFinalRouter(FinalRouter router) {}

    record UsesH2(JdbcDataSource source) {}

    @Test
    void aFinalClassKeepsItsTypeOrStopsStartUp() {
        App.Builder routed = Queries.addTo(withoutRedis())
                .bean("router", FinalRouter.class, new FinalRouter(new DriverManagerDataSource(database.url())))
                .with(UsesFinalRouter.class);
        try (App app = routed.start()) {
            String before = cached(app, app.get(UsesFinalRouter.class).router());
            raise(app);
            assertThat(List.of(cached(app), cached(app))).doesNotContain(before);
            assertThat(app.get(Queries.class).loads()).isEqualTo(2);
        }

        assertThatThrownBy(Queries.addTo(withoutRedis()).with(JdbcDataSource.class, UsesH2.class)::start)
                .rootCause()
                .hasMessageContaining("Inject it as a DataSource");
    }

    @ParameterizedTest
    @ValueSource(classes = {HikariDataSource.class, DruidDataSource.class, DriverManagerDataSource.class})
    void eachKindOfPoolKeepsItsTypeAndOneConnectionIsEnough(Class<? extends DataSource> type) {
        HikariDataSource hikari = database.newPool();
        hikari.setMaximumPoolSize(1);
        DruidDataSource druid = new DruidDataSource();
        druid.setUrl(database.url());
        druid.setMaxActive(1);
        druid.setTestWhileIdle(false);
        DataSource pool = Stream.of(hikari, druid, new DriverManagerDataSource(database.url()))
                .filter(type::isInstance)
                .findFirst()
                .orElseThrow();
        try (App app = Queries.addTo(withoutRedis())
                .bean("pool", DataSource.class, pool)
                .start()) {
            String before = cached(app, app.get(type));
            assertThat(cached(app)).isEqualTo(before);
            new TransactionTemplate(new JdbcTransactionManager(app.get(type)))
                    .executeWithoutResult(status -> raise(app));

            assertThat(List.of(cached(app), cached(app))).doesNotContain(before);
            assertThat(app.get(Queries.class).loads()).isEqualTo(2);
        }
    }

    static class Embedded {
        @Bean
        EmbeddedDatabase embedded() {
            return new EmbeddedDatabaseBuilder()
                    .setType(EmbeddedDatabaseType.H2)
                    .generateUniqueName(true)
                    .build();
        }
    }

    @Test
    void springsEmbeddedDatabaseIsWatched() {
        try (App app = Queries.addTo(withoutRedis()).with(Embedded.class).start()) {
            new JdbcTemplate(app.get(EmbeddedDatabase.class)).execute("create table dish as select 1 id, 1 price");
            assertThat(cached(app)).isEqualTo("[[1, 1]]");
            raise(app);
            assertThat(List.of(cached(app), cached(app))).containsOnly("[[1, 2]]");
            assertThat(app.get(Queries.class).loads()).isEqualTo(2);
        }
    }

    static class LastWords implements DisposableBean {
        private final DataSource source;

        LastWords(DataSource source) {
            this.source = source;
        }

        @Override
        public void destroy() {
            new JdbcTemplate(source).update(RAISE);
        }
    }

    @Test
    void aPoolStillEvictsAConnection() throws SQLException {
        try (App app = database.addTo(Queries.addTo(withoutRedis())).start()) {
            Connection connection = app.get(DataSource.class).getConnection();

            assertThat(connection.getMetaData().getConnection()).isSameAs(connection);

            app.get(HikariDataSource.class).evictConnection(connection);

            TestRedis.until(
                    () -> app.get(HikariDataSource.class).getHikariPoolMXBean().getActiveConnections() == 0);
        }
    }

    static class Migration {
        Migration(DataSource source) {
            new JdbcTemplate(source).update(RAISE);
        }
    }

    @Test
    void aWriteDuringStartUpOrShutdownReachesOtherNodes() {
        App.Builder application =
                Kitchen.application(App.on(TestRedis.single()), database).properties("weir.defaults.cache.local-ttl=0");
        try (App running = application.start()) {
            String before = cached(running);

            application.with(Migration.class).start().close();

            assertThat(cached(running)).isNotEqualTo(before);
            App closing = application.with(LastWords.class).start();
            String beforeClosing = cached(running);
            closing.close();
            assertThat(cached(running)).isNotEqualTo(beforeClosing);
        }
    }

    @Test
    void anEntryFromBeforeTheCacheHadTablesIsNotServed() {
        App.Builder application = Kitchen.application(App.on(TestRedis.single()), database);
        try (App old = application.properties("weir.caches.cached.tables=none").start();
                App app = application.start()) {
            String before = cached(old);
            raise(app);

            assertThat(cached(app)).isNotEqualTo(before);
        }
    }

    @Test
    void onAClusterACommitGoesToOneShard() {
        TestRedis cluster = TestRedis.cluster();
        try (Kitchen kitchen = new Kitchen(cluster)) {
            Runnable commit = () -> kitchen.transaction(0).executeWithoutResult(status -> {
                kitchen.execute(0, RAISE);
                kitchen.execute(0, "delete from note");
            });
            kitchen.assertReaches(PRICES, commit);
            String prefix = kitchen.nodes.node(0).prefix();

            assertThat(cluster.keys(prefix + ":c::tables*")).hasSize(1);
        }
    }

    @Test
    void aWriteInAnOutageSucceedsAndIsDeliveredAfterwards() {
        try (Relay relay = Relay.to(TestRedis.single())) {
            App.Builder application =
                    Kitchen.application(App.on(relay), database).properties("weir.redis.timeout=2s");
            try (App app = application.start();
                    App other = application
                            .properties(TestRedis.single().properties())
                            .start()) {
                String before = cached(app);
                cached(other);
                relay.cut();

                raise(app);

                assertThat(cached(app)).isNotEqualTo(before);
                relay.restore();
                TestRedis.until(() -> !cached(other).equals(before));
                assertThat(cached(app)).isEqualTo(cached(other));
            }
        }
    }

    @Test
    void aWriteIsGuardedBeforeItCommits() throws SQLException {
        try (App app = Kitchen.application(App.on(TestRedis.single()), database).start();
                Connection connection = app.get(DataSource.class).getConnection();
                Statement statement = connection.createStatement()) {
            connection.setAutoCommit(false);
            statement.execute(RAISE);

            TestRedis.until(() -> TestRedis.single().commands().zrange(app.prefix() + ":c::guards", 0, -1).stream()
                    .anyMatch(guard -> guard.contains(":c::tables\tdish")));
            assertThat(statement.getConnection()).isSameAs(connection);
        }
    }

    @CacheNamespace
    interface CachingMapper {
        @Select(PRICES)
        List<Map<String, Object>> prices();

        @Update(RAISE)
        void raise();
    }

    @Test
    void aLoadThatAMappersOwnCacheAnswersStillDependsOnTheTable() {
        App.Builder application = Kitchen.application(withoutRedis(), database)
                .customize(context -> context.registerBean(CachingMapper.class, () -> {
                    SqlSessionFactory sessions = context.getBean(SqlSessionFactory.class);
                    sessions.getConfiguration().addMapper(CachingMapper.class);
                    return new SqlSessionTemplate(sessions).getMapper(CachingMapper.class);
                }));
        try (App app = application.start()) {
            CachingMapper mapper = app.get(CachingMapper.class);
            Supplier<String> read = () -> app.get(Queries.class)
                    .cached(
                            "k",
                            () -> Kitchen.select(app.get(DataSource.class), "select 1 from note") + mapper.prices());
            mapper.prices();
            String before = read.get();

            mapper.raise();

            assertThat(read.get()).isNotEqualTo(before);
        }
    }

    @Test
    void aMisspeltTableStandsForAny(CapturedOutput output) {
        try (App app = Kitchen.application(withoutRedis(), database)
                .properties("weir.caches.cached.tables=dishes")
                .start()) {
            String before = cached(app);
            raise(app);

            assertThat(cached(app)).isNotEqualTo(before);
            assertThat(output).contains("the table 'dishes'", "Check its spelling");
        }
    }

    @Test
    void aDataSourceThatCannotBeWatchedStopsStartUp() {
        App.Builder application = Queries.addTo(withoutRedis())
                .customize(context -> context.getBeanFactory()
                        .registerSingleton("early", new DriverManagerDataSource(database.url())));

        assertThatThrownBy(application::start)
                .hasMessageContaining("the DataSource 'early' was made before Weir could watch it");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            tables=auto, none   | or else none alone
            tables=true         | is no switch
            tables=dish menu    | menu' is not a table
            verify=1            | such as 1%
            verify=101%         | from 0% to 100%
            """)
    void aMistakeStopsStartUp(String setting, String message) {
        assertThatThrownBy(withoutRedis().properties("weir.caches.menus." + setting)::start)
                .hasMessageContainingAll("weir.caches.menus." + setting.substring(0, 6), message);
    }

    @Test
    void settingsAreReadAsPeopleTypeThem() {
        App.Builder application = withoutRedis()
                .properties(
                        "weir.caches.a.tables= AUTO , Shop.Dish",
                        "weir.caches.a.verify= 0.5 %",
                        "weir.caches.b.tables[0]=dish",
                        "weir.caches.b.tables[1]=auto",
                        "weir.caches.b.verify=Off");
        try (App app = application.start()) {
            CacheRegistry caches = app.get(CacheRegistry.class);

            assertThat(caches.find("a").policy().tables())
                    .isEqualTo(caches.find("b").policy().tables());
            assertThat(caches.find("a").policy().tables().words()).containsExactly("auto", "dish");
            assertThat(List.of(
                            caches.find("a").policy().verify(),
                            caches.find("b").policy().verify()))
                    .containsExactly(0.005, 0.0);
        }
    }
}
