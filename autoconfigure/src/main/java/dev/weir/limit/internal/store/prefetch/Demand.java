package dev.weir.limit.internal.store.prefetch;

import dev.weir.limit.internal.decision.LimitResult;
import dev.weir.limit.internal.decision.PermitRequest;
import dev.weir.limit.internal.rate.LimitSpec;
import org.jspecify.annotations.Nullable;

/** How fast this node uses one key's permits, and so when it orders a {@link Stock} and how large. */
final class Demand {

    /** A key is busy once this many calls are admitted within the prefetch time. */
    private static final int BUSY_CALLS = 8;

    private volatile @Nullable Stock stock;

    /** The permits that Redis admitted one call at a time, since the last order or the start of this prefetch time. */
    private long admitted;

    private int admittedCalls;
    private long since;
    private boolean ordering;
    private long noOrderUntil;

    Demand(long now) {
        this.since = now;
        this.noOrderUntil = now;
    }

    @Nullable
    Stock stock() {
        return stock;
    }

    synchronized void admitted(long cost) {
        admitted += cost;
        admittedCalls = Math.min(admittedCalls + 1, BUSY_CALLS);
    }

    /**
     * Returns the permits to order for a call that the stock did not serve, or 0. Any order must end in
     * {@link #delivered}.
     */
    synchronized long toOrder(PermitRequest call, long now) {
        Stock last = stock;
        if (ordering
                || now - noOrderUntil < 0
                || call.cost() == 0
                || (last != null && !last.isSpent(call.cost(), now))) {
            return 0;
        }
        long used = admitted + (last == null ? 0 : last.used());
        long prefetch = call.prefetchMicros();
        // A short run of calls may not last, so an order is at most twice what was used.
        long expected = (long) ((double) used * prefetch / Math.max((double) (now - since), prefetch / 2.0));
        long permits = Math.min(expected, largestStock(call.spec(), prefetch));
        boolean busy = last == null ? admittedCalls == BUSY_CALLS : used / BUSY_CALLS >= call.cost();
        ordering = busy && permits / 2 >= call.cost();
        if (ordering || now - since >= prefetch) {
            stock = null;
            admitted = 0;
            admittedCalls = 0;
            since = now;
        }
        return ordering ? permits : 0;
    }

    /** A quarter of the capacity leaves room for an order in the half of the bucket that stock may come from. */
    private static long largestStock(LimitSpec spec, long prefetchMicros) {
        return Math.min(spec.count() * prefetchMicros / spec.periodMicros(), spec.size() / 4);
    }

    /**
     * Takes Redis's answer to an order, or null if there was none. After a refusal, orders pause for the prefetch time.
     */
    synchronized void delivered(PermitRequest call, @Nullable LimitResult answer, long now) {
        ordering = false;
        if (answer != null && answer.fits()) {
            stock = new Stock(call.spec(), answer, now);
        } else {
            noOrderUntil = now + call.prefetchMicros();
        }
    }
}
