package dev.weir.limit.internal.admission;

import dev.weir.internal.async.OncePerMinute;
import dev.weir.internal.async.Threads;
import dev.weir.limit.RateLimiter;
import dev.weir.limit.internal.decision.CallDecision;
import dev.weir.limit.internal.decision.PermitRequest;
import dev.weir.limit.internal.model.NamedLimit;
import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/**
 * Ends the calls of code that never calls {@link RateLimiter#release}, as when {@code concurrent} is added to a limit
 * in YAML. A decision that nothing refers to can no longer be released, so its call is over. Once that has happened on
 * a limit for which code has never released one, its calls end as soon as they are decided.
 */
public final class UnreleasedDecisions {

    private static final Log LOG = LogFactory.getLog(UnreleasedDecisions.class);
    private static final long SHORTEST_LIFE_NANOS = TimeUnit.SECONDS.toNanos(3);
    private static final int GARBAGE_BYTES = 64 * 1024;

    /** Whether code releases a limit's decisions, where that is known. */
    private final Map<NamedLimit, Boolean> releases = new ConcurrentHashMap<>();

    private final OncePerMinute collection = new OncePerMinute();

    @SuppressWarnings("UnusedVariable") // It keeps the compiler from leaving the garbage out.
    private volatile byte @Nullable [] garbage;

    public boolean areNeverReleased(NamedLimit limit) {
        return Boolean.FALSE.equals(releases.get(limit));
    }

    public void noteRelease(NamedLimit limit) {
        releases.put(limit, true);
    }

    /** With no limit, a dropped decision only gives up its own permits, and later calls are not affected. */
    public void watch(@Nullable NamedLimit limit, CallDecision decision) {
        Reference<CallDecision> reference = new WeakReference<>(decision);
        Reference<Object> uncollected = new WeakReference<>(new Object());
        long start = System.nanoTime();
        PermitRequest.endWhen(
                decision.requests(),
                () -> System.nanoTime() - start > SHORTEST_LIFE_NANOS && isDropped(limit, reference, uncollected));
    }

    /**
     * Returns whether the decision has been collected. {@code uncollected} is cleared by the first collection after the
     * decision was made. While it is not, none has run, so one is brought forward.
     */
    private boolean isDropped(
            @Nullable NamedLimit limit, Reference<CallDecision> decision, Reference<Object> uncollected) {
        boolean dropped = decision.refersTo(null);
        if (dropped && limit != null && releases.putIfAbsent(limit, false) == null) {
            LOG.warn("Limit '" + limit.name() + "' has a concurrency bound, and code does not release its decisions."
                    + " Such calls count as ended once they are decided. To bound them, call RateLimiter.release");
        } else if (!uncollected.refersTo(null) && collection.isDue()) {
            Threads.daemons("weir-collect-")
                    .newThread(this::bringCollectionForward)
                    .start();
        }
        return dropped;
    }

    /**
     * A quiet node may not collect garbage for hours, and would hold the permit as long. This brings the next minor
     * collection forward, where {@code System.gc()} would stop the application for a full one.
     */
    private void bringCollectionForward() {
        Reference<Object> canary = new WeakReference<>(new Object());
        for (long left = Runtime.getRuntime().totalMemory();
                left > 0 && !canary.refersTo(null);
                left -= GARBAGE_BYTES) {
            garbage = new byte[GARBAGE_BYTES];
        }
    }
}
