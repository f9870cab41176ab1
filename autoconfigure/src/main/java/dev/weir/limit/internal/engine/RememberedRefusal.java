package dev.weir.limit.internal.engine;

import dev.weir.limit.internal.decision.CallDecision;
import dev.weir.limit.internal.decision.LimitResult;
import dev.weir.limit.internal.decision.PermitRequest;
import dev.weir.limit.internal.rate.LimitSpec;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;

/**
 * A refused call, as {@link RefusalMemory} keeps it. Redis decided at some moment between the sending and the reply. So
 * the memory ages from the sending, and is never used too long. The {@code retryAfter} counts down from the reply, and
 * is never early.
 */
final class RememberedRefusal {

    private static final long LONGEST_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

    /** A call in progress on another node may end at any moment. */
    private static final long BUSY_NANOS = TimeUnit.MILLISECONDS.toNanos(5);

    final long stamp;

    private final List<LimitResult> results;
    private final long sent;
    private final long received;
    private final long holdsNanos;

    RememberedRefusal(List<LimitResult> results, long stamp, long sent, long received) {
        this.results = results.stream()
                .map(result -> result.with(result.request().withoutKeyObject(), result.source()))
                .toList();
        this.stamp = stamp;
        this.sent = sent;
        this.received = received;
        long holds = 0;
        for (LimitResult result : results) {
            if (result.refuses()) {
                holds = Math.max(holds, nanosUntilRoom(result));
            }
        }
        this.holdsNanos = Math.min(holds, LONGEST_NANOS);
    }

    private static long nanosUntilRoom(LimitResult refusal) {
        if (refusal.retry() == LimitResult.UNKNOWN) {
            return BUSY_NANOS;
        }
        return refusal.retry() == LimitResult.NEVER ? LONGEST_NANOS : refusal.retry() * 1000;
    }

    boolean holds(long now) {
        return now - sent < holdsNanos;
    }

    boolean covers(List<PermitRequest> requests) {
        for (int i = 0; i < requests.size(); i++) {
            if (!covers(results.get(i).request(), requests.get(i))) {
                return false;
            }
        }
        return true;
    }

    /** Refuses a call that this covers. */
    CallDecision repeat(List<PermitRequest> requests, long now) {
        long elapsed = Math.max(now - received, 0) / 1000;
        if (requests.size() == 1) {
            return new CallDecision(List.of(later(results.get(0), requests.get(0), elapsed)));
        }
        List<LimitResult> repeated = new ArrayList<>(requests.size());
        for (int i = 0; i < requests.size(); i++) {
            repeated.add(later(results.get(i), requests.get(i), elapsed));
        }
        return new CallDecision(repeated);
    }

    private static boolean covers(PermitRequest refused, PermitRequest asked) {
        boolean sameWait = asked.maxWaitMicros() == refused.maxWaitMicros();
        boolean sameOrMore =
                asked.maxWaitMicros() == 0 ? asked.cost() >= refused.cost() : asked.cost() == refused.cost();
        return sameWait
                && sameOrMore
                && asked.isShadow() == refused.isShadow()
                && asked.spec().equals(refused.spec());
    }

    private static LimitResult later(LimitResult then, PermitRequest request, long elapsed) {
        long retry = request.cost() == then.request().cost() ? then.retry() : retryForMore(then, request);
        return new LimitResult(
                request,
                then.source(),
                retry > 0 ? Math.max(retry - elapsed, 1) : retry,
                0,
                then.remaining(),
                Math.max(then.untilFull() - elapsed, 0),
                Math.max(then.untilMore() - elapsed, 0),
                then.isBlocked() ? Math.max(then.blockedFor() - elapsed, 1) : 0,
                null);
    }

    /** Works out the wait for a higher cost. It is exact for buckets and fixed windows, and otherwise never early. */
    private static long retryForMore(LimitResult then, PermitRequest request) {
        LimitSpec spec = request.spec();
        if (request.cost() > spec.size()) {
            return LimitResult.NEVER;
        }
        if (request.cost() <= then.remaining()) {
            return 0;
        }
        return spec.isBucket()
                ? then.untilMore() + spec.microsFor((double) (request.cost() - then.remaining() - 1))
                : then.untilFull();
    }
}
