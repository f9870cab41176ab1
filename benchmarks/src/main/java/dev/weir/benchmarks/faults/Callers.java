package dev.weir.benchmarks.faults;

import dev.weir.testing.Load;
import dev.weir.testing.Shop;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.LongAdder;

/** Four threads that time limited calls, cache misses and invalidations, about a millisecond apart. */
final class Callers implements AutoCloseable {

    private final Queue<Long> nanos = new ConcurrentLinkedQueue<>();
    private final LongAdder degraded = new LongAdder();
    private final Load load;

    Callers(Shop shop) {
        load = new Load(4, step -> {
            long key = ThreadLocalRandom.current().nextLong(1_000_000_000);
            long start = System.nanoTime();
            if (step % 3 == 0) {
                degraded.add(shop.order(key).degraded() ? 1 : 0);
            } else if (step % 3 == 1) {
                shop.revision(key);
            } else {
                shop.revise(key % 10_000);
            }
            nanos.add(System.nanoTime() - start);
            Rig.sleep(1);
        });
    }

    /** Forgets the calls so far. */
    void reset() {
        nanos.clear();
        degraded.reset();
    }

    /** Returns the milliseconds within which this share of the calls returned. */
    double millisAt(double share) {
        long[] sorted = nanos.stream().mapToLong(Long::longValue).sorted().toArray();
        return sorted[(int) (share * (sorted.length - 1))] / 1e6;
    }

    long degraded() {
        return degraded.sum();
    }

    /** Throws if any call did. */
    @Override
    public void close() {
        load.close();
    }
}
