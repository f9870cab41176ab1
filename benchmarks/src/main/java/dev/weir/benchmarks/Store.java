package dev.weir.benchmarks;

import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.UUID;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The methods that every cache is put in front of. Each library annotates a subclass. */
public abstract class Store {

    private static final int LINES = 116;
    private static final String DESCRIPTION = "A stoneware mug with a speckled glaze, thrown and finished by hand. "
            + "It holds a third of a litre, keeps coffee warm through a long meeting, "
            + "and survives both the dishwasher and the microwave. No two are quite alike.";

    private final LongAdder loads = new LongAdder();
    private @Nullable OfferTable table;

    /** Has {@link #offer} and {@link #update} use a database. */
    void use(OfferTable offers) {
        table = offers;
    }

    /** Cached in both levels. */
    public Product immutable(long id) {
        loads.increment();
        return Product.of(id);
    }

    /** Cached in both levels. */
    public ProductBean mutable(long id) {
        loads.increment();
        return ProductBean.of(Product.of(id));
    }

    /** Cached under a key expression. */
    public Product keyed(long id) {
        return immutable(id);
    }

    /** Cached in Redis only. */
    public Product remote(long id) {
        loads.increment();
        return Product.of(id);
    }

    /** Cached in both levels, where the library has two. */
    public Offer offer(long id) {
        loads.increment();
        return table != null
                ? table.find(id)
                : new Offer(id, "Speckled stoneware mug, no. " + id, "MUG-" + id, "Kitchen and dining", 1850, 42, true);
    }

    /** Invalidates {@link #offer}. */
    public void update(long id) {
        if (table != null) {
            table.update(id);
        }
    }

    /** Cached in Redis only. Its names, numbers and ids are random, so that it does not flatter compression. */
    public Order order(long id) {
        Random random = new Random(id);
        String[] words = DESCRIPTION.split("\\W+", -1);
        Supplier<String> word = () -> words[random.nextInt(words.length)];
        return new Order(
                id,
                Stream.generate(() -> new Line(
                                new UUID(random.nextLong(), random.nextLong()).toString(),
                                word.get() + " " + word.get() + " " + word.get(),
                                "MUG-" + random.nextInt(1_000_000),
                                random.nextInt(100_000),
                                1 + random.nextInt(9),
                                Instant.ofEpochSecond(1_700_000_000 + random.nextInt(30_000_000))
                                        .toString(),
                                random.nextBoolean()))
                        .limit(LINES)
                        .toList());
    }

    /** About 20 KB of JSON. */
    public record Order(long id, List<Line> lines) {}

    public record Line(
            String id, String name, String sku, long priceCents, int quantity, String addedAt, boolean inStock) {}

    public long loads() {
        return loads.sum();
    }

    /** About 160 bytes of JSON. */
    public record Offer(
            long id, String name, String sku, String category, long priceCents, int stock, boolean listed) {}

    /** About 400 bytes of JSON, and deeply immutable. */
    public record Product(
            long id,
            String name,
            String sku,
            String category,
            String description,
            long priceCents,
            int stock,
            boolean listed) {

        static Product of(long id) {
            return new Product(
                    id,
                    "Speckled stoneware mug, no. " + id,
                    "MUG-" + id,
                    "Kitchen and dining",
                    DESCRIPTION,
                    1850,
                    42,
                    true);
        }
    }

    /** About 400 bytes of JSON, in a class that a caller could change. */
    public static final class ProductBean {
        public long id;
        public String name = "";
        public String sku = "";
        public String description = "";
        public long priceCents;
        public int stock;
        public boolean listed;
        public List<String> tags = new ArrayList<>();

        static ProductBean of(Product product) {
            ProductBean bean = new ProductBean();
            bean.id = product.id();
            bean.name = product.name();
            bean.sku = product.sku();
            bean.description = product.description();
            bean.priceCents = product.priceCents();
            bean.stock = product.stock();
            bean.listed = product.listed();
            bean.tags.addAll(List.of("kitchen", "stoneware", "gift"));
            return bean;
        }
    }
}
