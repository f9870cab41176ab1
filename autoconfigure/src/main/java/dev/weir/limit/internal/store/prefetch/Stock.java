package dev.weir.limit.internal.store.prefetch;

import dev.weir.limit.internal.decision.LimitResult;
import dev.weir.limit.internal.decision.PermitRequest;
import dev.weir.limit.internal.rate.LimitSpec;
import dev.weir.limit.internal.store.redis.LimitCodec;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** Permits of one token bucket that Redis has charged in advance. Times are microseconds on this node's clock. */
final class Stock {

    private final LimitSpec spec;
    private final LimitResult charge;
    private final long received;
    private final AtomicLong left;

    /** Drawn for calls whose other limits have not answered yet. */
    private final AtomicLong reserved = new AtomicLong();

    /** Takes the answer to {@link #order}. */
    Stock(LimitSpec spec, LimitResult charge, long received) {
        this.spec = spec;
        this.charge = charge;
        this.received = received;
        this.left = new AtomicLong(charge.request().cost());
    }

    /**
     * Returns the request for a stock. It claims that the bucket is half as large, so Redis refuses it unless the real
     * one stays at least half full. That refusal counts towards no ban.
     */
    static PermitRequest order(PermitRequest call, long permits) {
        LimitSpec half = call.spec().withCapacity(call.spec().size() / 2);
        return new PermitRequest(
                call.of().withoutKeyObject(), half, call.key(), permits, 0, true, PermitRequest.ONLY_LOOKING, null);
    }

    /** Takes a call's cost and returns its answer, or returns null if this stock cannot serve it. */
    @Nullable
    LimitResult draw(PermitRequest request, long now) {
        if (hasLapsed(now) || !spec.equals(request.spec())) {
            return null;
        }
        long cost = request.cost();
        long before = left.getAndAccumulate(cost, (permits, wanted) -> permits < wanted ? permits : permits - wanted);
        if (before < cost) {
            return null;
        }
        long age = now - received;
        long inRedis =
                charge.remaining() + spec.size() - charge.request().spec().size();
        return new LimitResult(
                request,
                LimitResult.Source.STORE,
                0,
                0,
                inRedis + before - cost,
                Math.max(charge.untilFull() - age, 0),
                Math.max(charge.untilMore() - age, 0),
                0,
                request.refundable() ? LimitCodec.partOf(Objects.requireNonNull(charge.receipt()), cost) : null);
    }

    /** Takes note that what a call has drawn may yet come back. */
    void reserve(long cost) {
        reserved.addAndGet(cost);
    }

    void endReservation(long cost, boolean admitted) {
        if (!admitted) {
            left.addAndGet(cost);
        }
        reserved.addAndGet(-cost);
    }

    /** Returns the permits of the calls that were admitted. */
    long used() {
        return charge.request().cost() - unused();
    }

    /** Returns whether a new stock may replace this one, which then loses less than the cost. */
    boolean isSpent(long cost, long now) {
        return hasLapsed(now) || unused() < cost;
    }

    private long unused() {
        return reserved.get() + left.get();
    }

    private boolean hasLapsed(long now) {
        return now - received >= charge.request().prefetchMicros();
    }
}
