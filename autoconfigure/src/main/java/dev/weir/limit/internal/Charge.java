package dev.weir.limit.internal;

/**
 * What one call asks of one limit.
 *
 * @param key the Redis key
 * @param refundable whether to fetch the receipt that a refund needs
 */
public record Charge(NamedLimit limit, LimitSpec spec, String key, long cost, long maxWaitMicros, boolean refundable) {

    public Charge {
        requireCost(limit, cost);
    }

    static void requireCost(NamedLimit limit, long cost) {
        if (cost < 0) {
            throw new IllegalArgumentException(
                    "A cost cannot be negative, but the cost for limit '" + limit.name() + "' is " + cost);
        }
    }

    boolean isShadow() {
        return limit.policy().shadow();
    }

    Charge withMaxWait(long micros) {
        return new Charge(limit, spec, key, cost, micros, refundable);
    }

    Charge asRefundable() {
        return new Charge(limit, spec, key, cost, maxWaitMicros, true);
    }
}
