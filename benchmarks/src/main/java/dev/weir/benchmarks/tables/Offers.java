package dev.weir.benchmarks.tables;

import dev.weir.cache.Cached;
import dev.weir.cache.Invalidates;
import dev.weir.testing.App;
import dev.weir.testing.TestDatabase;
import dev.weir.testing.TestRedis;
import java.util.Objects;
import java.util.concurrent.atomic.LongAdder;
import javax.sql.DataSource;
import org.springframework.jdbc.core.JdbcTemplate;

/** A thousand rows, cached once by table and once by key. */
class Offers {

    static final int ROWS = 1_000;

    private final JdbcTemplate jdbc;
    private final LongAdder loads = new LongAdder();

    Offers(DataSource source) {
        jdbc = new JdbcTemplate(source);
    }

    /** With {@code watched} false, no cache has tables, and so the {@code DataSource} is not wrapped. */
    static App start(TestRedis redis, boolean watched) {
        TestDatabase database = TestDatabase.create(
                "create table offer (id bigint primary key, stock int)",
                "insert into offer select \"X\" - 1, 0 from system_range(1, " + ROWS + ")");
        return database.addTo(App.on(redis))
                .with(Offers.class)
                .properties(
                        "weir.defaults.cache.ttl=10m",
                        "weir.defaults.cache.local-ttl=10m",
                        "weir.caches.by-table.tables=" + (watched ? "auto" : "none"))
                .start();
    }

    @Cached("by-table")
    public Integer byTable(long id) {
        return select(id);
    }

    @Cached("by-key")
    public Integer byKey(long id) {
        return select(id);
    }

    @Cached(name = "remote-by-table", localTtl = "0", tables = "${weir.caches.by-table.tables}")
    public Integer remote(long id) {
        return select(id);
    }

    public Integer select(long id) {
        loads.increment();
        return Objects.requireNonNull(jdbc.queryForObject("select stock from offer where id = ?", Integer.class, id));
    }

    public int update(long id) {
        return jdbc.update("update offer set stock = stock + 1 where id = ?", id);
    }

    @Invalidates("by-key")
    public int updateAndInvalidate(long id) {
        return update(id);
    }

    public long loads() {
        return loads.sum();
    }
}
