package dev.weir.history;

import com.zaxxer.hikari.HikariDataSource;
import dev.weir.testing.App;
import dev.weir.testing.Front;
import dev.weir.testing.LosingDataSource;
import dev.weir.testing.Postgres;
import io.r2dbc.pool.ConnectionPool;
import io.r2dbc.pool.ConnectionPoolConfiguration;
import io.r2dbc.spi.ConnectionFactories;
import jakarta.persistence.Entity;
import jakarta.persistence.EntityManager;
import jakarta.persistence.EntityManagerFactory;
import jakarta.persistence.Id;
import jakarta.persistence.LockModeType;
import java.io.IOException;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.hibernate.resource.jdbc.spi.StatementInspector;
import org.springframework.context.annotation.Bean;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.orm.jpa.EntityManagerHolder;
import org.springframework.orm.jpa.JpaTransactionManager;
import org.springframework.orm.jpa.LocalContainerEntityManagerFactoryBean;
import org.springframework.orm.jpa.SharedEntityManagerCreator;
import org.springframework.orm.jpa.persistenceunit.PersistenceManagedTypes;
import org.springframework.orm.jpa.vendor.HibernateJpaVendorAdapter;
import org.springframework.r2dbc.connection.R2dbcTransactionManager;
import org.springframework.r2dbc.core.DatabaseClient;
import org.springframework.transaction.reactive.TransactionalOperator;
import org.springframework.transaction.support.DefaultTransactionDefinition;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;
import reactor.core.publisher.Mono;

/** One node's JDBC, JPA and R2DBC access to a table of counters. A row's value is its revision, which only grows. */
record Database(
        LosingDataSource source,
        JdbcTemplate jdbc,
        JpaTransactionManager manager,
        EntityManager entities,
        DatabaseClient r2dbc,
        R2dbcTransactionManager reactiveManager) {

    /** With a table for each id, this thread's SQL goes to that table. In one table, any later write would hide a fault. */
    static final ThreadLocal<String> TABLE = ThreadLocal.withInitial(() -> "Item");

    private static final String READ = "select revision from Item where id = ";
    private static final String REVISE = "update Item set revision = revision + 1 where id = %d returning revision";

    @Entity(name = "Item")
    static class Item {
        @Id
        long id;

        long revision;
    }

    /** The beans of a node, given the {@link Postgres}. */
    static class Beans {
        @Bean
        HikariDataSource pool(Port port) {
            HikariDataSource pool = new HikariDataSource();
            pool.setJdbcUrl(Postgres.jdbcUrl(port.number));
            return pool;
        }

        @Bean
        LosingDataSource source(HikariDataSource pool) {
            return new LosingDataSource(pool);
        }

        @Bean
        LocalContainerEntityManagerFactoryBean entityManagerFactory(LosingDataSource source) {
            LocalContainerEntityManagerFactoryBean factory = new LocalContainerEntityManagerFactoryBean();
            factory.setDataSource(source);
            factory.setJpaVendorAdapter(new HibernateJpaVendorAdapter());
            factory.setManagedTypes(PersistenceManagedTypes.of(Item.class.getName()));
            factory.setJpaPropertyMap(
                    Map.of("hibernate.session_factory.statement_inspector", (StatementInspector) Database::inTable));
            return factory;
        }

        @Bean
        JpaTransactionManager manager(EntityManagerFactory factory) {
            return new JpaTransactionManager(factory);
        }

        @Bean
        Database database(
                LosingDataSource source,
                JpaTransactionManager manager,
                Optional<ConnectionPool> pool,
                Optional<R2dbcTransactionManager> reactiveManager) {
            return new Database(
                    source,
                    new JdbcTemplate(source),
                    manager,
                    SharedEntityManagerCreator.createSharedEntityManager(manager.getEntityManagerFactory()),
                    pool.map(DatabaseClient::create).orElse(null),
                    reactiveManager.orElse(null));
        }
    }

    static class ReactiveBeans {
        @Bean
        ConnectionPool reactivePool(Port port) {
            String url = "r2dbc:postgresql://" + Postgres.USER + "@127.0.0.1:" + port.number + "/postgres";
            return new ConnectionPool(ConnectionPoolConfiguration.builder(ConnectionFactories.get(url))
                    .initialSize(1)
                    .build());
        }

        @Bean
        R2dbcTransactionManager reactiveManager(ConnectionPool pool) {
            return new R2dbcTransactionManager(pool);
        }
    }

    record Port(int number) {}

    /** Starts the server whose programs {@code -Dtest.postgres} names. */
    static Postgres startServer() throws IOException {
        return new Postgres(Objects.requireNonNull(System.getProperty("test.postgres"), "Run .ci/history"));
    }

    /** Makes the table anew, with ids from 0, and returns an application that uses it and has all three fronts. */
    static App.Builder create(App.Builder application, int port, int rows) {
        new JdbcTemplate(new DriverManagerDataSource(Postgres.jdbcUrl(port)))
                .execute(
                        "drop table if exists Item; create table Item (id bigint primary key, revision bigint); insert into Item select generate_series(0, "
                                + (rows - 1) + "), 0");
        return Front.addTo(application).bean("port", Port.class, new Port(port)).with(Beans.class, ReactiveBeans.class);
    }

    /** The same with {@code tables = "auto"}, a table for each id, and no R2DBC. */
    static App.Builder createWithTables(App.Builder application, int port, int rows) {
        JdbcTemplate jdbc = new JdbcTemplate(new DriverManagerDataSource(Postgres.jdbcUrl(port)));
        for (int id = 0; id < rows; id++) {
            jdbc.execute(
                    "drop table if exists Item%1$d; create table Item%1$d (id bigint primary key, revision bigint); insert into Item%1$d values (%1$d, 0)"
                            .formatted(id));
        }
        return Front.addTo(application)
                .bean("port", Port.class, new Port(port))
                .with(Beans.class)
                .properties("weir.defaults.cache.tables=auto");
    }

    private static String inTable(String sql) {
        return sql.replace("Item", TABLE.get());
    }

    String read(long id) {
        return jdbc.queryForObject(inTable(READ + id), String.class);
    }

    String readEntity(long id) {
        return String.valueOf(entities.find(Item.class, id).revision);
    }

    Mono<String> readLater(long id) {
        return query(READ + id);
    }

    String revise(long id) {
        return jdbc.queryForObject(inTable(REVISE.formatted(id)), String.class);
    }

    /** Call it in a transaction, whose commit flushes the change. */
    String reviseEntity(long id) {
        return String.valueOf(++entities.find(Item.class, id, LockModeType.PESSIMISTIC_WRITE).revision);
    }

    Mono<String> reviseLater(long id) {
        return query(REVISE.formatted(id));
    }

    /** Gives the row a revision that no committed row has. */
    String spoil(long id) {
        return jdbc.queryForObject(
                inTable("update Item set revision = -1 where id = ? returning revision"), String.class, id);
    }

    private Mono<String> query(String sql) {
        return r2dbc.sql(sql).map(row -> String.valueOf(row.get(0))).one();
    }

    TransactionTemplate transaction(Consumer<TransactionTemplate> settings) {
        TransactionTemplate template = new TransactionTemplate(manager);
        settings.accept(template);
        return template;
    }

    String inTransaction(Supplier<String> work) {
        return new TransactionTemplate(manager).execute(status -> work.get());
    }

    TransactionalOperator reactiveTransaction(int isolation) {
        DefaultTransactionDefinition definition = new DefaultTransactionDefinition();
        definition.setIsolationLevel(isolation);
        return TransactionalOperator.create(reactiveManager, definition);
    }

    /** Binds an {@code EntityManager} to the thread, as open-in-view does. */
    String inView(Supplier<String> request) {
        EntityManagerFactory factory = manager.getEntityManagerFactory();
        try (EntityManager bound = factory.createEntityManager()) {
            TransactionSynchronizationManager.bindResource(factory, new EntityManagerHolder(bound));
            return request.get();
        } finally {
            TransactionSynchronizationManager.unbindResource(factory);
        }
    }
}
