package dev.weir.limit.internal;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * A refused call, as {@link RefusalMemory} keeps it. It holds from when its script was sent, and its times count down
 * from when the reply came, so both err on the safe side.
 *
 * <p>Shortly before it lapses, one caller renews it by asking Redis. Under a flood that reply can be late, and callers
 * who come after the lapse then wait for it.
 */
final class RememberedRefusal {

    private static final long LONGEST_NANOS = TimeUnit.MILLISECONDS.toNanos(100);
    private static final long RENEW_NANOS = TimeUnit.MILLISECONDS.toNanos(90);
    private static final int MOST_WAITERS = 1000;

    final long stamp;
    /** Completes when the renewal has ended, with whether it met an outage. */
    final CompletableFuture<Boolean> renewal = new CompletableFuture<>();

    private final List<Ruling> rulings;
    private final long sent;
    private final long received;
    private final long holdsNanos;
    private final AtomicBoolean claimed = new AtomicBoolean();
    private final AtomicInteger waiters = new AtomicInteger();

    RememberedRefusal(List<Ruling> rulings, long stamp, long sent, long received) {
        this.rulings = rulings;
        this.stamp = stamp;
        this.sent = sent;
        this.received = received;
        long holds = 0;
        for (Ruling ruling : rulings) {
            if (ruling.refuses()) {
                holds = Math.max(holds, ruling.retry() == Ruling.NEVER ? LONGEST_NANOS : ruling.retry() * 1000);
            }
        }
        this.holdsNanos = Math.min(holds, LONGEST_NANOS);
    }

    boolean holds(long now) {
        return now - sent < holdsNanos;
    }

    /** Returns true to the one caller that is to ask Redis again and complete {@link #renewal}. */
    boolean claimRenewal(long now) {
        return now - sent >= RENEW_NANOS && !claimed.get() && claimed.compareAndSet(false, true);
    }

    boolean isBeingRenewed() {
        return claimed.get() && !renewal.isDone();
    }

    /** Returns whether there is room for one more caller to wait for the renewal. */
    boolean admitWaiter() {
        return waiters.incrementAndGet() <= MOST_WAITERS;
    }

    boolean covers(List<Charge> charges) {
        for (int i = 0; i < charges.size(); i++) {
            if (!covers(rulings.get(i).charge(), charges.get(i))) {
                return false;
            }
        }
        return true;
    }

    /** Refuses a call that this covers. */
    Verdict repeat(List<Charge> charges, long now) {
        List<Ruling> repeated = new ArrayList<>(charges.size());
        for (int i = 0; i < charges.size(); i++) {
            repeated.add(later(rulings.get(i), charges.get(i), Math.max(now - received, 0) / 1000));
        }
        return new Verdict(repeated);
    }

    private static boolean covers(Charge refused, Charge asked) {
        boolean sameWait = asked.maxWaitMicros() == refused.maxWaitMicros();
        boolean sameOrMore =
                asked.maxWaitMicros() == 0 ? asked.cost() >= refused.cost() : asked.cost() == refused.cost();
        return sameWait && sameOrMore && asked.spec().equals(refused.spec());
    }

    private static Ruling later(Ruling then, Charge charge, long elapsed) {
        long retry = charge.cost() == then.charge().cost() ? then.retry() : retryForMore(then, charge);
        return new Ruling(
                charge,
                then.source(),
                retry > 0 ? Math.max(retry - elapsed, 1) : retry,
                0,
                then.remaining(),
                Math.max(then.untilFull() - elapsed, 0),
                Math.max(then.untilMore() - elapsed, 0),
                null);
    }

    /** This is exact for a bucket and a fixed window, and may be late for the sliding algorithms. */
    private static long retryForMore(Ruling then, Charge charge) {
        LimitSpec spec = charge.spec();
        if (charge.cost() > spec.size()) {
            return Ruling.NEVER;
        }
        if (charge.cost() <= then.remaining()) {
            return 0;
        }
        return spec.isBucket()
                ? then.untilMore() + spec.microsFor((double) (charge.cost() - then.remaining() - 1))
                : then.untilFull();
    }
}
