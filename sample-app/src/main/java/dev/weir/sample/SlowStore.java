package dev.weir.sample;

import java.math.BigDecimal;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.springframework.stereotype.Component;

/** Stands in for a database with three products, in which a read takes 300 ms. */
@Component
class SlowStore {

    private static final Duration READ_TIME = Duration.ofMillis(300);
    private static final ThreadLocal<Integer> READS = ThreadLocal.withInitial(() -> 0);

    private final Map<Long, Product> rows = new ConcurrentHashMap<>(Map.of(
            1L, new Product(1, "Stoneware mug", new BigDecimal("18.50")),
            2L, new Product(2, "Cast-iron teapot", new BigDecimal("64.00")),
            3L, new Product(3, "Linen apron", new BigDecimal("32.00"))));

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
        return Optional.ofNullable(rows.get(id));
    }

    /** Returns false if there is no such product. */
    boolean update(Product product) {
        return rows.replace(product.id(), product) != null;
    }

    /** A load runs on its caller's thread, so this tells the caller who loaded from those who waited for it. */
    int readsOnThisThread() {
        return READS.get();
    }
}
