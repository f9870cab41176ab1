package dev.weir.limit.internal.engine;

import dev.weir.limit.Decision;
import dev.weir.limit.RateLimitListener;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Supplier;
import org.springframework.context.SmartLifecycle;

/**
 * Passes decisions to the {@link RateLimitListener} beans. They are looked up when the context starts, as they may need
 * {@code RateLimiters} themselves, and get what is still queued before any bean is destroyed.
 */
public final class DecisionEvents implements SmartLifecycle {

    private static final Duration LONGEST_DRAIN = Duration.ofSeconds(5);

    private final List<ListenerQueue> queues = new ArrayList<>();
    private final LongAdder dropped = new LongAdder();
    private volatile boolean running;

    /** Takes each listener by the name of its bean. */
    public DecisionEvents(Map<String, Supplier<RateLimitListener>> listeners) {
        listeners.forEach((name, listener) -> queues.add(new ListenerQueue(name, listener)));
    }

    /** Returns the count of decisions that a listener missed because it was too far behind. */
    public LongAdder dropped() {
        return dropped;
    }

    boolean hasListeners() {
        return !queues.isEmpty();
    }

    void publish(Decision decision) {
        for (int i = 0; i < queues.size(); i++) {
            if (!queues.get(i).offer(decision)) {
                dropped.increment();
            }
        }
    }

    @Override
    public void start() {
        queues.forEach(ListenerQueue::start);
        running = true;
    }

    @Override
    public void stop() {
        running = false;
        long deadline = System.nanoTime() + LONGEST_DRAIN.toNanos();
        queues.forEach(queue -> queue.stop(deadline));
    }

    @Override
    public boolean isRunning() {
        return running;
    }

    /** It stops after web servers and message listeners, and before connection factories, which are at 0. */
    @Override
    public int getPhase() {
        return 1;
    }
}
