package dev.weir.limit.internal.engine;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.weir.limit.internal.decision.CallDecision;
import dev.weir.limit.internal.decision.PermitRequest;
import java.util.List;
import java.util.concurrent.atomic.AtomicLongArray;
import org.jspecify.annotations.Nullable;

/**
 * Repeats a refusal for up to 100 ms, so that a flood barely reaches Redis. After that, calls go to Redis until the
 * first answer is back.
 *
 * <p>It remembers whole calls. One limit's refusal alone would give too early a {@code retryAfter} when another limit
 * of the call needs longer.
 *
 * <p>A reset or refund on this node raises its key's stamp, and a refusal holds only while the stamp is as it was when
 * the script was sent. So a refusal that arrives after the reset is not repeated.
 */
final class RefusalMemory {

    private static final int MAX_CALLS = 10_000;
    private static final int STAMPS = 4096;

    private final Cache<Object, RememberedRefusal> refusals =
            Caffeine.newBuilder().maximumSize(MAX_CALLS).executor(Runnable::run).build();
    private final AtomicLongArray stamps = new AtomicLongArray(STAMPS);

    /** Returns a number that changes whenever permits come back to one of these keys by a local call. */
    long stamp(List<PermitRequest> requests) {
        long sum = 0;
        for (int i = 0; i < requests.size(); i++) {
            sum += stamps.get(stripe(requests.get(i).key()));
        }
        return sum;
    }

    /** Refuses the call if a refusal that covers it still holds, and otherwise returns null. */
    @Nullable
    CallDecision recall(List<PermitRequest> requests, long stamp, long now) {
        Object id = id(requests);
        RememberedRefusal refusal = refusals.getIfPresent(id);
        if (refusal == null) {
            return null;
        }
        if (stamp != refusal.stamp || !refusal.holds(now)) {
            refusals.asMap().remove(id, refusal);
            return null;
        }
        return refusal.covers(requests) ? refusal.repeat(requests, now) : null;
    }

    void remember(List<PermitRequest> requests, CallDecision decision, long stamp, long sent, long received) {
        refusals.put(id(requests), new RememberedRefusal(decision.results(), stamp, sent, received));
    }

    void forget(String key) {
        stamps.incrementAndGet(stripe(key));
    }

    void forgetAll() {
        for (int i = 0; i < STAMPS; i++) {
            stamps.incrementAndGet(i);
        }
    }

    private static Object id(List<PermitRequest> requests) {
        return requests.size() == 1
                ? requests.get(0).key()
                : requests.stream().map(PermitRequest::key).toList();
    }

    private static int stripe(String key) {
        return key.hashCode() & (STAMPS - 1);
    }
}
