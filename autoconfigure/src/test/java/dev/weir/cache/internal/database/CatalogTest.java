package dev.weir.cache.internal.database;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.testing.TestDatabase;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("database")
class CatalogTest {

    private final TestDatabase database = TestDatabase.create(
            "create table dish (id int)", "create table note (id int)", "create view shown as select id from dish");
    private final AtomicInteger invalidations = new AtomicInteger();

    @Test
    void aViewThatIsRedefinedFromOutsideInvalidatesAllThoughNoStatementNamesItAgain() throws SQLException {
        try (Connection connection = DriverManager.getConnection(database.url())) {
            Catalog catalog = new Catalog(() -> true, List.of(), new Drift(invalidations::incrementAndGet));
            catalog.accessOf(new SqlText("select id from shown"), connection);
            catalog = renewAndUse(catalog, connection);
            assertThat(invalidations).hasValue(0);

            database.run("create or replace view shown as select id from note");
            renewAndUse(renewAndUse(catalog, connection), connection);

            assertThat(invalidations).hasValue(1);
        }
    }

    private static Catalog renewAndUse(Catalog old, Connection connection) {
        Catalog renewed = old.renewed();
        SqlText other = new SqlText("delete from note");
        for (int i = 0; i < 2; i++) {
            renewed.accessOf(other, connection);
        }
        return renewed;
    }
}
