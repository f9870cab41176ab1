package dev.weir.limit.internal.decision;

import dev.weir.limit.Algorithm;
import dev.weir.limit.internal.model.LimitSpec;
import dev.weir.limit.internal.model.NamedLimit;

/**
 * What one call asks of one limit.
 *
 * @param key the Redis key
 * @param refundable whether to fetch the receipt that a refund needs
 */
public record PermitRequest(
        NamedLimit limit, LimitSpec spec, String key, long cost, long maxWaitMicros, boolean refundable) {

    public PermitRequest {
        requireCost(limit, cost);
    }

    public static void requireCost(NamedLimit limit, long cost) {
        if (cost < 0) {
            throw new IllegalArgumentException(
                    "A cost cannot be negative, but the cost for limit '" + limit.name() + "' is " + cost);
        }
    }

    public boolean isShadow() {
        return limit.policy().shadow();
    }

    public PermitRequest withMaxWait(long micros) {
        return new PermitRequest(limit, spec, key, cost, micros, refundable);
    }

    public PermitRequest asRefundable() {
        return new PermitRequest(limit, spec, key, cost, maxWaitMicros, true);
    }

    /** Returns how many members a charge adds to a sliding log. That is the only work which grows with a cost. */
    public long logMembers() {
        return spec.algorithm() == Algorithm.SLIDING_LOG && cost <= spec.size() ? cost : 0;
    }
}
