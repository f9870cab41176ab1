package dev.weir.limit.internal.store;

import dev.weir.limit.Algorithm;
import dev.weir.limit.internal.decision.LimitResult;
import dev.weir.limit.internal.decision.PermitRequest;
import dev.weir.limit.internal.rate.LimitSpec;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * One key's budget in memory, at one moment: what Redis last said was in use, and on top of that this node's own
 * charges, which drain once the rest has. Times are microseconds.
 */
final class LocalBucket {

    /**
     * What is kept between calls.
     *
     * @param refunded all the permits ever refunded
     * @param lastTurn when the last call that was admitted runs
     */
    record Charges(double level, long at, double refunded, long lastTurn) {}

    private final PermitRequest request;
    private final LimitSpec spec;
    private final LastKnown.Usage known;
    private final long now;

    private double own;
    private double refunded;
    private long lastTurn;

    LocalBucket(PermitRequest request, LastKnown.Usage known, @Nullable Charges before, long now) {
        this.request = request;
        this.spec = request.spec();
        this.known = known;
        this.now = now;
        this.lastTurn = now;
        if (before != null) {
            long held = Math.max(Math.min(now, known.fullAt()) - Math.max(before.at, known.at()), 0);
            own = Math.max(before.level - drainedIn(now - before.at - held), 0);
            refunded = before.refunded;
            lastTurn = Math.max(before.lastTurn, now);
        }
    }

    Charges charges() {
        return new Charges(own, now, refunded, lastTurn);
    }

    LimitResult judge() {
        if (request.cost() > spec.size()) {
            return describe(LimitResult.NEVER, 0, null);
        }
        long overflow = untilBack(level() + request.cost() - spec.size());
        if (request.cost() >= known.refusedCost()) {
            overflow = Math.max(overflow, known.refusedUntil() - now);
        }
        long delay = isPaced() ? untilBack(level()) : overflow;
        return describe(Math.max(isPaced() ? overflow : 0, delay - request.maxWaitMicros()), delay, null);
    }

    /** Refuses whatever the level, for at least this long. */
    LimitResult refuse(long micros) {
        LimitResult judged = judge();
        long retry = judged.retry() == LimitResult.NEVER ? LimitResult.NEVER : Math.max(judged.retry(), micros);
        return new LimitResult(
                request,
                LimitResult.Source.OVERLOAD,
                retry,
                0,
                0,
                Math.max(judged.untilFull(), micros),
                Math.max(retry, micros),
                null);
    }

    /** Charges a call that runs after the delay. */
    LimitResult charge(long delay) {
        own += request.cost();
        lastTurn = Math.max(lastTurn, now + delay);
        ByteBuffer receipt = request.refundable()
                ? ByteBuffer.allocate(4 * Long.BYTES)
                        .putLong(now)
                        .putLong(now + delay)
                        .putDouble(level())
                        .putDouble(refunded)
                        .flip()
                : null;
        return describe(0, delay, receipt);
    }

    void add(long permits) {
        own += permits;
    }

    /** Gives back what has not drained of a charge by the last turn. {@code bucket.lua} explains why no more. */
    void refund(long permits, ByteBuffer receipt) {
        long chargedAt = receipt.getLong();
        long turn = receipt.getLong();
        double levelThen = receipt.getDouble();
        double refundedSince = Math.max(refunded - receipt.getDouble(), 0);
        if (isPaced() && lastTurn > Math.max(turn, now)) {
            return;
        }
        double inUse = Math.max(
                levelThen - refundedSince - drainedIn(lastTurn - chargedAt),
                request.cost() - drainedIn(lastTurn - turn));
        double given = Math.max(Math.min(Math.min(inUse, (double) permits), own), 0);
        own -= given;
        refunded += given;
    }

    private boolean isPaced() {
        return spec.algorithm() == Algorithm.LEAKY_BUCKET && request.maxWaitMicros() > 0;
    }

    private double level() {
        return known.usedAt(now) + own;
    }

    private double drainedIn(long micros) {
        return (double) Math.max(micros, 0) * spec.count() / spec.periodMicros();
    }

    private long untilBack(double permits) {
        return permits <= 0
                ? 0
                : known.untilBack(permits, now) + spec.microsFor(Math.max(permits - known.usedAt(now), 0));
    }

    private LimitResult describe(long retry, long delay, @Nullable ByteBuffer receipt) {
        double level = level();
        long remaining = Math.max(spec.size() - (long) Math.ceil(level), 0);
        long untilMore = untilBack(Math.min(level + remaining + 1 - spec.size(), level));
        return new LimitResult(
                request, LimitResult.Source.LOCAL, retry, delay, remaining, untilBack(level), untilMore, receipt);
    }
}
