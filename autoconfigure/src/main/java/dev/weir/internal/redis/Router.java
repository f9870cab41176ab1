package dev.weir.internal.redis;

import static dev.weir.internal.redis.Monitor.LOG;

import io.lettuce.core.cluster.SlotHash;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/** What every call shares: the way from keys to a slot, the deadlines, and those who are told how calls went. */
final class Router {

    private static final long WARNING_INTERVAL_NANOS = TimeUnit.MINUTES.toNanos(1);
    private static final long RECENT_NANOS = TimeUnit.SECONDS.toNanos(10);

    private record Refusal(String reply, long nanoTime) {}

    final Topology topology;
    final Monitor monitor;
    final Deadlines deadlines;
    final List<LongConsumer> roundTripListeners = new CopyOnWriteArrayList<>();
    private final long timeoutNanos;
    private final AtomicLong nextWarning = new AtomicLong(System.nanoTime());
    private volatile @Nullable Refusal lastRefusal;

    Router(Connector connector, Topology topology) {
        this.topology = topology;
        this.monitor = connector.monitor;
        this.deadlines = connector.deadlines;
        this.timeoutNanos = connector.timeout.toNanos();
    }

    int slot(String key) {
        return topology.slots() == 1 ? 0 : SlotHash.getSlot(Args.of(key));
    }

    int slot(List<String> keys) {
        return keys.isEmpty() ? 0 : slot(keys.get(0));
    }

    @Nullable
    String recentRefusal() {
        Refusal last = lastRefusal;
        return last != null && System.nanoTime() - last.nanoTime < RECENT_NANOS ? last.reply : null;
    }

    void answered(long nanos) {
        for (LongConsumer listener : roundTripListeners) {
            listener.accept(nanos);
        }
    }

    /** Takes note of a call that was not served. It has no node if it had no round trip of its own. */
    void unavailable(@Nullable Node sentTo, int slot, RedisUnavailableException outage) {
        Node node = sentTo != null ? sentTo : topology.owner(slot);
        if (node != null) {
            node.failed(outage);
        }
        if (sentTo != null && deadlines.isTimeout(outage)) {
            answered(timeoutNanos);
        }
        if (node != null && RedisErrors.leavesBreakerClosed(outage)) {
            long now = System.nanoTime();
            lastRefusal = new Refusal(String.valueOf(outage.getMessage()), now);
            long due = nextWarning.get();
            if (now - due >= 0 && nextWarning.compareAndSet(due, now + WARNING_INTERVAL_NANOS)) {
                LOG.warn("Redis at " + node.address + " turns calls away, and they go on without it: "
                        + outage.getMessage());
            }
        }
    }
}
