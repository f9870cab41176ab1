package dev.weir.testing;

import com.zaxxer.hikari.HikariDataSource;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.UUID;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.springframework.util.function.SingletonSupplier;

/**
 * An empty database: on H2 or, with {@code -Dtest.postgres} or {@code -Dtest.mariadb}, on a server that is started once for
 * the JVM. Tests that use it have the tag {@code database}.
 */
public record TestDatabase(String url) {

    public enum Kind {
        H2,
        POSTGRES,
        MARIADB
    }

    public static final Kind KIND = System.getProperty("test.postgres") != null
            ? Kind.POSTGRES
            : System.getProperty("test.mariadb") != null ? Kind.MARIADB : Kind.H2;

    private static final Supplier<UnaryOperator<String>> URLS = SingletonSupplier.of(TestDatabase::startServer);

    private static UnaryOperator<String> startServer() {
        try {
            if (KIND == Kind.MARIADB) {
                return new MariaDb(System.getProperty("test.mariadb"))::jdbcUrl;
            }
            String url = Postgres.jdbcUrl(new Postgres(System.getProperty("test.postgres")).port());
            return name -> name.isEmpty() ? url : url.replace("/postgres?", "/" + name + "?");
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public static TestDatabase create(String... statements) {
        String name = "d" + UUID.randomUUID().toString().substring(0, 8);
        if (KIND != Kind.H2) {
            new TestDatabase(URLS.get().apply("")).run("create database " + name);
        }
        TestDatabase made = new TestDatabase(
                KIND == Kind.H2
                        ? "jdbc:h2:mem:" + name + ";DB_CLOSE_DELAY=-1;DATABASE_TO_LOWER=TRUE"
                        : URLS.get().apply(name));
        made.run(statements);
        return made;
    }

    /** Runs statements from outside any application. */
    public void run(String... statements) {
        try (Connection connection = DriverManager.getConnection(url);
                Statement statement = connection.createStatement()) {
            for (String sql : statements) {
                statement.execute(sql);
            }
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
    }

    public HikariDataSource newPool() {
        HikariDataSource pool = new HikariDataSource();
        pool.setJdbcUrl(url);
        pool.setMinimumIdle(0);
        return pool;
    }

    /** Gives each node of an application a pool of its own. */
    public App.Builder addTo(App.Builder application) {
        return application.customize(context -> context.registerBean("pool", HikariDataSource.class, this::newPool));
    }
}
