package dev.weir.limit.internal.store.memory;

import dev.weir.limit.internal.decision.PermitRequest;
import dev.weir.limit.internal.rate.LimitSpec;
import java.math.BigInteger;
import java.nio.LongBuffer;
import org.jspecify.annotations.Nullable;

/** The token bucket and the leaky bucket: a level that calls raise and time drains. See {@code bucket.lua}. */
final class Bucket extends Usage {

    private static final long NO_RECEIPTS = -1;
    private static final long SECOND = 1_000_000;
    private static final long LONGEST_UNMARKED_LEAD = 60 * SECOND;
    private static final BigInteger LONGEST = BigInteger.valueOf(Long.MAX_VALUE / 4);

    private final boolean paced;

    /** The permits in use times the period, so that each microsecond drains a whole number. */
    private BigInteger level = BigInteger.ZERO;

    private long time;
    private long receiptsBegan = NO_RECEIPTS;
    private long refunded;

    Bucket(@Nullable Bucket stored, PermitRequest request, long now) {
        super(request.spec(), now);
        paced = request.isPaced();
        time = now;
        if (stored == null) {
            return;
        }
        level = stored.level;
        time = stored.time;
        receiptsBegan = stored.receiptsBegan;
        refunded = stored.refunded;
        long lead = hasReceipts() ? (stored.time - stored.now + SECOND - 1) / SECOND * SECOND : 0;
        long slack =
                Math.max(CLOCK_SLACK, hasReceipts() ? Math.min(request.maxWaitMicros(), LONGEST_UNMARKED_LEAD) : 0);
        if (time > now + lead + slack) {
            time = now + lead;
            changed = true;
        }
        drainUntil(now, stored.spec.count());
        if (stored.spec.count() != spec.count() || stored.spec.periodMicros() != spec.periodMicros()) {
            changeRateFrom(stored.spec);
        }
    }

    /** The turns that lie ahead become debt again, which drains at the new rate. */
    private void changeRateFrom(LimitSpec before) {
        if (hasReceipts()) {
            level = level.add(times(time - now, before.count()));
            time = now;
        }
        level = roundedUp(level.multiply(BigInteger.valueOf(spec.periodMicros())), before.periodMicros());
        receiptsBegan = NO_RECEIPTS;
        changed = true;
    }

    boolean hasReceipts() {
        return receiptsBegan != NO_RECEIPTS;
    }

    void drainUntil(long later, long count) {
        if (later > time) {
            lower(times(later - time, count));
            time = later;
        }
    }

    private void lower(BigInteger amount) {
        level = level.subtract(amount).max(BigInteger.ZERO);
        receiptsBegan = level.signum() == 0 ? NO_RECEIPTS : receiptsBegan;
    }

    @Override
    long used() {
        return roundedUp(level, spec.periodMicros()).longValue();
    }

    @Override
    long untilFits(long cost) {
        BigInteger over = level.add(permits(cost - spec.size()));
        return over.signum() <= 0
                ? 0
                : time - now + roundedUp(over, spec.count()).min(LONGEST).longValue();
    }

    @Override
    void add(long cost) {
        level = level.add(permits(cost)).min(permits(MAX_USED));
    }

    @Override
    long[] receipt(long cost) {
        if (!hasReceipts()) {
            receiptsBegan = time;
            refunded = 0;
        }
        BigInteger[] parts = level.divideAndRemainder(permits(1));
        return new long[] {receiptsBegan, refunded, time, cost, parts[0].longValue(), parts[1].longValue()};
    }

    @Override
    void refund(long permits, LongBuffer receipt) {
        if (receipt.get() != receiptsBegan) {
            return;
        }
        long refundedSince = refunded - receipt.get();
        BigInteger drained = times(Math.max(time - receipt.get(), 0), spec.count());
        BigInteger charge = permits(receipt.get());
        BigInteger levelThen = permits(receipt.get() - refundedSince).add(BigInteger.valueOf(receipt.get()));
        BigInteger inUse = levelThen.max(charge).subtract(drained);
        if (inUse.signum() >= 0 && !(paced && level.compareTo(inUse) > 0)) {
            refunded += Math.min(permits, MAX_USED);
            lower(inUse.min(permits(permits)));
        }
    }

    /** Takes the level from the time to drain, which unlike {@code used} includes debt and parts of a permit. */
    @Override
    void learn(long used, long untilFull) {
        BigInteger draining = times(untilFull, spec.count());
        level = used < spec.size() ? draining.min(permits(used)) : draining;
    }

    private BigInteger permits(long count) {
        return times(count, spec.periodMicros());
    }

    private static BigInteger times(long a, long b) {
        return BigInteger.valueOf(a).multiply(BigInteger.valueOf(b));
    }

    private static BigInteger roundedUp(BigInteger dividend, long divisor) {
        return dividend.add(BigInteger.valueOf(divisor - 1)).divide(BigInteger.valueOf(divisor));
    }
}
