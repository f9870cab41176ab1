package dev.weir.internal.redis.dispatch;

import static dev.weir.internal.redis.connection.Monitor.LOG;

import dev.weir.internal.async.OncePerMinute;
import dev.weir.internal.redis.RedisUnavailableException;
import dev.weir.internal.redis.RedisUnavailableException.Reason;
import dev.weir.internal.redis.connection.Deadlines;
import dev.weir.internal.redis.connection.Primary;
import dev.weir.internal.redis.connection.RedisErrors;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Tells the breakers, the meters and the log how calls went. A server that turns calls away and opens no breaker, as a
 * full or overloaded one does, gets one warning a minute.
 */
public final class CallReporter {

    private static final long RECENT_NANOS = TimeUnit.SECONDS.toNanos(10);

    private record Refusal(String reply, long nanoTime) {}

    private final Deadlines deadlines;
    private final List<LongConsumer> roundTripListeners = new CopyOnWriteArrayList<>();
    private final OncePerMinute warning = new OncePerMinute();
    private volatile @Nullable Refusal lastRefusal;

    public CallReporter(Deadlines deadlines) {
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

    /** Reports a call that was not served. {@code sent} is false if it was queued or part of a batch. */
    void unavailable(Primary primary, boolean sent, RedisUnavailableException outage) {
        primary.failed(outage);
        if (sent && deadlines.isTimeout(outage)) {
            answered(deadlines.timeout().toNanos());
        }
        if (RedisErrors.leavesBreakerClosed(outage)) {
            lastRefusal = new Refusal(String.valueOf(outage.getMessage()), System.nanoTime());
            if (warning.isDue()) {
                String what =
                        outage.reason() == Reason.OVERLOAD ? " gets more calls than it can serve" : " turns calls away";
                LOG.warn(
                        "Redis at " + primary.address() + what + ", and they go on without it: " + outage.getMessage());
            }
        }
    }
}
