package dev.weir.limit.internal;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import java.util.List;
import java.util.concurrent.atomic.AtomicLongArray;
import org.jspecify.annotations.Nullable;

/**
 * Repeats a refusal for up to 100 ms, so that a flood barely reaches Redis.
 *
 * <p>It remembers whole calls: one limit's refusal alone would give too early a {@code retryAfter} when another limit
 * of the call needs longer. A reset or refund bumps a stamp, which also voids refusals still in flight.
 */
final class RefusalMemory {

    private static final int MAX_CALLS = 10_000;
    private static final int STAMPS = 4096;

    private final Cache<Object, RememberedRefusal> refusals =
            Caffeine.newBuilder().maximumSize(MAX_CALLS).executor(Runnable::run).build();
    private final AtomicLongArray stamps = new AtomicLongArray(STAMPS);

    /** Returns a number that changes whenever permits come back to one of these keys by a local call. */
    long stamp(List<Charge> charges) {
        long sum = 0;
        for (Charge charge : charges) {
            sum += stamps.get(stripe(charge.key()));
        }
        return sum;
    }

    /** Returns a refusal that covers the call, and that either still holds or is being renewed. */
    @Nullable
    RememberedRefusal recall(List<Charge> charges, long stamp, long now) {
        Object id = id(charges);
        RememberedRefusal refusal = refusals.getIfPresent(id);
        if (refusal == null) {
            return null;
        }
        if (stamp != refusal.stamp || !(refusal.holds(now) || refusal.isBeingRenewed())) {
            refusals.asMap().remove(id, refusal);
            return null;
        }
        return refusal.covers(charges) ? refusal : null;
    }

    void remember(List<Charge> charges, Verdict verdict, long stamp, long sent, long received) {
        refusals.put(id(charges), new RememberedRefusal(verdict.rulings(), stamp, sent, received));
    }

    void forget(String key) {
        stamps.incrementAndGet(stripe(key));
    }

    void forgetAll() {
        for (int i = 0; i < STAMPS; i++) {
            stamps.incrementAndGet(i);
        }
    }

    private static Object id(List<Charge> charges) {
        return charges.size() == 1
                ? charges.get(0).key()
                : charges.stream().map(Charge::key).toList();
    }

    private static int stripe(String key) {
        return key.hashCode() & (STAMPS - 1);
    }
}
