package dev.weir.internal.redis.dispatch;

import static dev.weir.internal.redis.connection.Monitor.LOG;

import dev.weir.internal.redis.RedisUnavailableException;
import dev.weir.internal.redis.connection.Deadlines;
import dev.weir.internal.redis.connection.Node;
import dev.weir.internal.redis.connection.RedisErrors;
import dev.weir.internal.redis.topology.Topology;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/** Tells the breakers, the meters and the log how calls went. */
public final class CallReporter {

    private static final long WARNING_INTERVAL_NANOS = TimeUnit.MINUTES.toNanos(1);
    private static final long RECENT_NANOS = TimeUnit.SECONDS.toNanos(10);

    private record Refusal(String reply, long nanoTime) {}

    private final Topology topology;
    private final Deadlines deadlines;
    private final List<LongConsumer> roundTripListeners = new CopyOnWriteArrayList<>();
    private final AtomicLong nextWarning = new AtomicLong(System.nanoTime());
    private volatile @Nullable Refusal lastRefusal;

    public CallReporter(Topology topology, Deadlines deadlines) {
        this.topology = topology;
        this.deadlines = deadlines;
    }

    public void onRoundTrip(LongConsumer listener) {
        roundTripListeners.add(listener);
    }

    public @Nullable String recentRefusal() {
        Refusal last = lastRefusal;
        return last != null && System.nanoTime() - last.nanoTime < RECENT_NANOS ? last.reply : null;
    }

    void answered(long nanos) {
        for (LongConsumer listener : roundTripListeners) {
            listener.accept(nanos);
        }
    }

    /** Reports a call that was not served. {@code sentTo} is null if it was queued or part of a batch. */
    void unavailable(@Nullable Node sentTo, int slot, RedisUnavailableException outage) {
        Node node = sentTo != null ? sentTo : topology.owner(slot);
        if (node != null) {
            node.failed(outage);
        }
        if (sentTo != null && deadlines.isTimeout(outage)) {
            answered(deadlines.timeout().toNanos());
        }
        if (node != null && RedisErrors.leavesBreakerClosed(outage)) {
            long now = System.nanoTime();
            lastRefusal = new Refusal(String.valueOf(outage.getMessage()), now);
            long due = nextWarning.get();
            if (now - due >= 0 && nextWarning.compareAndSet(due, now + WARNING_INTERVAL_NANOS)) {
                LOG.warn("Redis at " + node.address() + " turns calls away, and they go on without it: "
                        + outage.getMessage());
            }
        }
    }
}
