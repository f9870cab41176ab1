package dev.weir.benchmarks;

import com.zaxxer.hikari.HikariDataSource;
import dev.weir.testing.Postgres;
import org.springframework.jdbc.core.JdbcTemplate;

/** The offers in PostgreSQL, behind a pool of Boot's default size. */
final class OfferTable implements AutoCloseable {

    private final HikariDataSource pool = new HikariDataSource();
    private final JdbcTemplate jdbc = new JdbcTemplate(pool);

    OfferTable(int port) {
        pool.setJdbcUrl(Postgres.jdbcUrl(port));
    }

    void create(int rows) {
        jdbc.execute("""
                create table offer as select id::bigint, 'Speckled stoneware mug, no. ' || id as name, 'MUG-' || id as sku,
                  'Kitchen and dining' as category, 1850::bigint as price_cents, 42 as stock, true as listed
                from generate_series(0, %d) id;
                alter table offer add primary key (id)""".formatted(rows));
    }

    Store.Offer find(long id) {
        return jdbc.queryForObject(
                "select * from offer where id = ?",
                (row, number) -> new Store.Offer(
                        row.getLong(1),
                        row.getString(2),
                        row.getString(3),
                        row.getString(4),
                        row.getLong(5),
                        row.getInt(6),
                        row.getBoolean(7)),
                id);
    }

    void update(long id) {
        jdbc.update("update offer set stock = stock + 1 where id = ?", id);
    }

    @Override
    public void close() {
        pool.close();
    }
}
