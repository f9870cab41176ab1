package dev.weir.limit.internal.decision;

import dev.weir.limit.Algorithm;
import dev.weir.limit.internal.rate.LimitSpec;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * One budget's answer to a {@link PermitRequest}. Times are microseconds.
 *
 * @param retry the time until the cost fits: 0 if it does, {@link #NEVER} or {@link #UNKNOWN}
 * @param delay how long an admitted call must wait for its turn
 * @param untilFull the time until the whole budget is back
 * @param untilMore the time until one more permit is back
 * @param blockedFor the time until the key's block ends, or 0 if it has none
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
        long blockedFor,
        @Nullable ByteBuffer receipt) {

    public static final long NEVER = -1;

    /** There is room when another call ends, and nobody knows when that is. */
    public static final long UNKNOWN = -2;

    /** Who decided: the store of the budgets, the settings alone, or the failure policy of that name. */
    public enum Source {
        STORE,
        SETTINGS,
        LOCAL,
        ALLOW,
        DENY,
        /** {@code LOCAL}, when the queue for the store is past its bound. It always refuses. */
        OVERLOAD
    }

    /** Answers without looking at a budget: a limit that is shut refuses, and any other has room. */
    public static LimitResult ofSettings(PermitRequest request) {
        LimitSpec spec = request.spec();
        return new LimitResult(request, Source.SETTINGS, spec.isShut() ? NEVER : 0, 0, spec.size(), 0, 0, 0, null);
    }

    /** Answers for a concurrency bound. */
    public static LimitResult ofPermits(PermitRequest request, Source source, boolean fits, long remaining) {
        return new LimitResult(request, source, fits ? 0 : UNKNOWN, 0, Math.max(remaining, 0), 0, 0, 0, null);
    }

    public static LimitResult allowing(PermitRequest request) {
        return new LimitResult(request, Source.ALLOW, 0, 0, request.spec().size(), 0, 0, 0, null);
    }

    public static LimitResult denying(PermitRequest request) {
        return new LimitResult(request, Source.DENY, NEVER, 0, 0, 0, 0, 0, null);
    }

    public boolean fits() {
        return retry == 0;
    }

    public boolean refuses() {
        return retry != 0 && !request.isShadow();
    }

    public boolean isBlocked() {
        return blockedFor > 0;
    }

    /** Returns whether the cost cannot fit within this time. */
    public boolean outlasts(long micros) {
        return retry == NEVER || (retry == UNKNOWN ? micros == 0 : retry > micros);
    }

    public boolean isDegraded() {
        return source != Source.STORE && source != Source.SETTINGS;
    }

    /** Returns whether an HTTP caller is told of this limit. */
    public boolean isAdvertised() {
        boolean hasFigures = source != Source.SETTINGS && !request.spec().isUnlimited();
        boolean counted = hasFigures ? source != Source.ALLOW && source != Source.DENY : !fits();
        return counted && !request.isShadow() && !request.limit().policy().outbound();
    }

    /** Returns this as it stands under a block that ends in so long, or this itself for 0. */
    public LimitResult withBlock(long micros) {
        if (micros <= 0) {
            return this;
        }
        return new LimitResult(
                request,
                source,
                retry == NEVER ? NEVER : Math.max(retry, micros),
                0,
                0,
                Math.max(untilFull, micros),
                remaining > 0 ? micros : Math.max(untilMore, micros),
                micros,
                null);
    }

    /** Returns this as it stands once its charge has been given back. */
    public LimitResult handedBack() {
        long left = Math.min(remaining + request.cost(), request.spec().size());
        return new LimitResult(request, source, retry, 0, left, untilFull, untilMore, 0, null);
    }

    /** Takes a bucket's refusal of a call that could not wait, and returns its answer if the call may wait so long. */
    public LimitResult ifItMayWait(long micros) {
        LimitSpec spec = request.spec();
        if (retry <= 0 || micros == 0 || !givesTurns() || source == Source.OVERLOAD) {
            return this;
        }
        // No wait makes room in a full funnel.
        long untilRoom = spec.algorithm() == Algorithm.LEAKY_BUCKET
                ? untilFull - spec.microsFor((double) (spec.size() - request.cost()))
                : 0;
        return withRetry(Math.max(Math.max(retry - micros, untilRoom), 0));
    }

    /** Returns whether a call that waits is given its turn in advance. Otherwise it must sleep, and ask again. */
    public boolean givesTurns() {
        return request.spec().isBucket() && !isBlocked();
    }

    public LimitResult withRetry(long micros) {
        return new LimitResult(request, source, micros, 0, remaining, untilFull, untilMore, 0, null);
    }

    public LimitResult with(PermitRequest otherRequest, Source otherSource) {
        return new LimitResult(
                otherRequest, otherSource, retry, delay, remaining, untilFull, untilMore, blockedFor, receipt);
    }
}
