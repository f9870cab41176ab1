package dev.weir.benchmarks.faults;

import dev.weir.testing.App;
import dev.weir.testing.Shop;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.LongUnaryOperator;
import java.util.stream.IntStream;

/**
 * Reads and writes products on each node, and checks that no node reads a revision older than one it has itself
 * invalidated, and that all nodes catch up once a fault is over.
 */
final class CacheLedger {

    private static final int PRODUCTS = 300;
    private static final int HOT_PRODUCTS = 5;

    private final List<Shop> shops;
    /** Per node and product, the highest revision whose invalidation has returned. */
    private final List<AtomicLongArray> invalidated;

    private final LongAdder reads = new LongAdder();
    private final LongAdder writes = new LongAdder();

    CacheLedger(List<App> nodes) {
        shops = nodes.stream().map(node -> node.get(Shop.class)).toList();
        invalidated = nodes.stream().map(node -> new AtomicLongArray(PRODUCTS)).toList();
    }

    /** A few products are contended, to provoke races. The rest are written seldom, so a stale one stays stale. */
    private static int anyProduct() {
        ThreadLocalRandom random = ThreadLocalRandom.current();
        return random.nextInt(random.nextInt(4) == 0 ? PRODUCTS : HOT_PRODUCTS);
    }

    void read(int node) {
        int product = anyProduct();
        long floor = invalidated.get(node).get(product);
        long read = shops.get(node).revision(product);
        reads.increment();
        if (read < floor) {
            throw new AssertionError("Node " + node + " read revision " + read + " of product " + product
                    + " after invalidating " + floor);
        }
    }

    void write(int node) {
        Shop shop = shops.get(node);
        int kind = ThreadLocalRandom.current().nextInt(2000);
        LongUnaryOperator write = kind == 0 ? shop::reviseAndClear : kind == 1 ? shop::reviseByTag : shop::revise;
        int product = anyProduct();
        invalidated.get(node).accumulateAndGet(product, write.applyAsLong(product), Math::max);
        writes.increment();
    }

    /** Waits until every node reads at least what any node has invalidated so far. */
    void awaitConvergence(Duration limit) {
        long[] floors = IntStream.range(0, PRODUCTS)
                .mapToLong(product -> invalidated.stream()
                        .mapToLong(node -> node.get(product))
                        .max()
                        .orElseThrow())
                .toArray();
        for (Shop shop : shops) {
            for (int product = 0; product < PRODUCTS; product++) {
                long start = System.nanoTime();
                while (shop.revision(product) < floors[product]) {
                    if (Rig.millisSince(start) > limit.toMillis()) {
                        throw new AssertionError("Product " + product + " stays stale on node " + shops.indexOf(shop));
                    }
                    Rig.sleep(5);
                }
            }
        }
    }

    String summary() {
        return String.format(
                Locale.ROOT,
                "%,d reads and %,d invalidations; no node read past its own, and all agreed after each fault",
                reads.sum(),
                writes.sum());
    }
}
