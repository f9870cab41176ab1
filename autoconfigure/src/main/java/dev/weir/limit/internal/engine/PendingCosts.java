package dev.weir.limit.internal.engine;

import dev.weir.limit.internal.decision.LimitResult;
import dev.weir.limit.internal.decision.PermitRequest;
import dev.weir.limit.internal.rate.LimitSpec;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What this node's waiting calls will ask of their other limits when their turns come. Without it, a caller with two
 * permits of its own could take every turn in a queue that all share, only to be refused at each.
 */
final class PendingCosts {
    /** By Redis key. It has entries only for calls that are waiting. */
    private final Map<String, Long> costs = new HashMap<>();

    /**
     * Adds a call's cost, unless the calls before it will use all the room there can be.
     *
     * @param now how the limit stands
     * @param micros the time within which the call needs its permits
     * @return the refusal, or null if the cost was added
     */
    synchronized @Nullable LimitResult add(LimitResult now, long micros) {
        PermitRequest request = now.request();
        LimitSpec spec = request.spec();
        long before = costs.getOrDefault(request.key(), 0L);
        long lacking = before + request.cost() - (now.untilFull() <= micros ? spec.size() : now.remaining());
        boolean enforced = !request.isShadow() && now.source() != LimitResult.Source.ALLOW;
        if (enforced && before > 0 && spec.microsFor((double) lacking) > micros) {
            return now.withRetry(
                    micros + Math.max(spec.microsFor((double) lacking), spec.isBucket() ? 0 : spec.periodMicros()));
        }
        costs.put(request.key(), before + request.cost());
        return null;
    }

    synchronized void remove(PermitRequest request) {
        costs.computeIfPresent(request.key(), (key, cost) -> cost > request.cost() ? cost - request.cost() : null);
    }
}
