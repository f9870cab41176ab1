package dev.weir.actuate;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.actuate.internal.WeirEndpoint;
import dev.weir.cache.Cached;
import dev.weir.testing.App;
import dev.weir.testing.TestRedis;
import java.util.Map;
import java.util.UUID;
import javax.sql.DataSource;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;

@Tag("redis")
class UnknownTableTest {

    static class Menus {
        private final JdbcTemplate jdbc;

        Menus(DataSource source) {
            this.jdbc = new JdbcTemplate(source);
        }

        @Cached(name = "menus", tables = "auto")
        public int count() {
            return jdbc.queryForObject("select count(*) from menu", Integer.class);
        }
    }

    @Test
    void aTableThatTheDatabaseLacksStandsForAllTables() {
        String url = "jdbc:h2:mem:" + UUID.randomUUID() + ";DB_CLOSE_DELAY=-1";
        JdbcTemplate outside = new JdbcTemplate(new DriverManagerDataSource(url));
        outside.execute("create table menu (id int); create table other (id int)");
        try (App app = App.on(TestRedis.single())
                .bean("dataSource", DataSource.class, new DriverManagerDataSource(url))
                .with(Menus.class)
                .properties("management.endpoints.web.exposure.include=weir")
                .start()) {
            Menus menus = app.get(Menus.class);
            assertThat(menus.count()).isZero();
            outside.update("insert into menu values (1)");

            assertThat(invalidate(app, "other")).doesNotContainKey("allTables");
            assertThat(menus.count()).isZero();

            assertThat(invalidate(app, "menus")).containsEntry("allTables", true);
            assertThat(menus.count()).isOne();
        }
    }

    private static Map<String, Object> invalidate(App app, String table) {
        return app.get(WeirEndpoint.class)
                .remove("tables", table, null, null, null, null, null, null, null)
                .getBody();
    }
}
