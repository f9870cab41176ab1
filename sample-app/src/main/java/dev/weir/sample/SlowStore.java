package dev.weir.sample;

import java.time.Duration;
import java.util.Optional;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Component;

/** The products in an embedded H2. A read is slowed to 300 ms, so that a load can be told from a hit. */
@Component
class SlowStore {

    private static final Duration READ_TIME = Duration.ofMillis(300);
    private static final ThreadLocal<Integer> READS = ThreadLocal.withInitial(() -> 0);

    private final JdbcClient jdbc;

    SlowStore(JdbcClient jdbc) {
        this.jdbc = jdbc;
    }

    Optional<Product> read(long id) {
        Optional<Product> row = peek(id);
        try {
            Thread.sleep(READ_TIME.toMillis());
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new IllegalStateException("Interrupted while reading product " + id, e);
        }
        READS.set(READS.get() + 1);
        return row;
    }

    /** Returns the row at once, and counts no read. */
    Optional<Product> peek(long id) {
        return jdbc.sql("select * from product where id = ?")
                .param(id)
                .query(Product.class)
                .optional();
    }

    /** Plain SQL, which says nothing to the cache. Returns false if there is no such product. */
    boolean update(Product product) {
        return jdbc.sql("update product set name = :name, price = :price where id = :id")
                        .paramSource(product)
                        .update()
                > 0;
    }

    /** A load runs on its caller's thread, so this tells the caller who loaded from those who waited for it. */
    int readsOnThisThread() {
        return READS.get();
    }
}
