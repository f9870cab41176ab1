package dev.weir.limit.internal.decision;

import dev.weir.limit.Algorithm;
import dev.weir.limit.internal.model.LimitPolicy;
import dev.weir.limit.internal.model.LimitSpec;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * One limit's answer to a {@link PermitRequest}. Times are microseconds.
 *
 * @param retry the time until the cost fits: 0 if it does, or {@link #NEVER}
 * @param delay how long an admitted call must wait for its turn
 * @param untilFull the time until the whole budget is back
 * @param untilMore the time until one more permit is back
 * @param receipt what identifies a refundable charge
 */
public record LimitResult(
        PermitRequest request,
        Source source,
        long retry,
        long delay,
        long remaining,
        long untilFull,
        long untilMore,
        @Nullable ByteBuffer receipt) {

    public static final long NEVER = -1;

    /** Who decided: the store of the budgets, or the failure policy of that name. */
    public enum Source {
        STORE,
        LOCAL,
        ALLOW,
        DENY,
        /** {@code LOCAL}, when the queue for the store is past its bound. It always refuses. */
        OVERLOAD
    }

    public static LimitResult allowing(PermitRequest request) {
        return new LimitResult(request, Source.ALLOW, 0, 0, request.spec().size(), 0, 0, null);
    }

    public static LimitResult denying(PermitRequest request) {
        return new LimitResult(request, Source.DENY, NEVER, 0, 0, 0, 0, null);
    }

    public boolean fits() {
        return retry == 0;
    }

    public boolean refuses() {
        return retry != 0 && !request.isShadow();
    }

    /** Returns whether an HTTP caller is told of this limit. */
    public boolean isAdvertised() {
        LimitPolicy policy = request.limit().policy();
        return !policy.shadow() && !policy.outbound() && source != Source.ALLOW && source != Source.DENY;
    }

    /** Returns this as it stands once its charge has been given back. */
    public LimitResult handedBack() {
        long left = Math.min(remaining + request.cost(), request.spec().size());
        return new LimitResult(request, source, retry, 0, left, untilFull, untilMore, null);
    }

    /** Returns a bucket's answer to a call that could not wait, as it would be for one that can. */
    public LimitResult ifItMayWait(long micros) {
        LimitSpec spec = request.spec();
        if (retry <= 0 || micros == 0 || !spec.isBucket() || source == Source.OVERLOAD) {
            return this;
        }
        // No wait makes room in a full funnel.
        long untilRoom = spec.algorithm() == Algorithm.LEAKY_BUCKET
                ? untilFull - spec.microsFor((double) (spec.size() - request.cost()))
                : 0;
        return withRetry(Math.max(Math.max(retry - micros, untilRoom), 0));
    }

    public LimitResult withRetry(long micros) {
        return new LimitResult(request, source, micros, 0, remaining, untilFull, untilMore, null);
    }
}
