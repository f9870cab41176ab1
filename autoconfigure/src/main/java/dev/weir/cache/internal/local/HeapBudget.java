package dev.weir.cache.internal.local;

import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;

/**
 * The bound on all the caches that have no {@code local-memory} of their own. Past it the largest gives way, so that a
 * few busy caches can use what many idle ones leave.
 */
public final class HeapBudget {
    /** One cache's part. */
    interface Holder {
        long heldBytes();

        /** Evicts a few of its coldest entries, and returns whether it had any. */
        boolean evictSome();
    }

    /** A fifth of the heap by estimate, to stay under a quarter in fact. */
    private final long limit = Runtime.getRuntime().maxMemory() / 5;

    private final AtomicLong held = new AtomicLong();
    private final List<Holder> holders = new CopyOnWriteArrayList<>();

    void join(Holder holder) {
        holders.add(holder);
    }

    void add(long bytes) {
        held.addAndGet(bytes);
    }

    void enforce() {
        if (held.get() > limit) {
            evict();
        }
    }

    private synchronized void evict() {
        boolean more = true;
        while (more && held.get() > limit) {
            more = Collections.max(holders, Comparator.comparingLong(Holder::heldBytes))
                    .evictSome();
        }
    }
}
