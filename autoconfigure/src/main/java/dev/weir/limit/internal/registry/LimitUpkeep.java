package dev.weir.limit.internal.registry;

import dev.weir.internal.async.Futures;
import dev.weir.internal.async.Threads;
import dev.weir.limit.internal.decision.KeyedLimit;
import dev.weir.limit.internal.decision.PermitRequest;
import dev.weir.limit.internal.engine.LimitEngine;
import dev.weir.limit.internal.model.NamedLimit;
import dev.weir.limit.internal.override.LiveOverrides;
import dev.weir.limit.internal.rate.LimitTerms;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.springframework.context.SmartLifecycle;

/** The work that limits need between calls, on one thread. None of it blocks. */
@SuppressWarnings("FutureReturnValueIgnored") // The tasks end with the timer, and one that fails runs again.
public final class LimitUpkeep implements SmartLifecycle, AutoCloseable {

    /** A lease lasts 10 s, so a permit is kept through 9 s without Redis. */
    private static final Duration RENEWAL_INTERVAL = Duration.ofMillis(700);

    /** Very many permits are renewed less often, so that a node sends 20,000 renewals a second at most. */
    private static final Duration TIME_PER_RENEWAL = Duration.ofNanos(50_000);

    private static final Duration OUTBOUND_INTERVAL = Duration.ofMillis(500);
    private static final Duration SWEEP_INTERVAL = Duration.ofMinutes(1);

    private final ScheduledThreadPoolExecutor timer = Threads.timer("weir-limits-");
    private final LimitRegistry registry;
    private final LimitEngine engine;
    private final LiveOverrides overrides;
    private volatile boolean running;

    public LimitUpkeep(LimitRegistry registry, LimitEngine engine, LiveOverrides overrides) {
        this.registry = registry;
        this.engine = engine;
        this.overrides = overrides;
        every(LiveOverrides.POLL_INTERVAL, overrides::poll);
        every(SWEEP_INTERVAL, engine::freeMemory);
        every(OUTBOUND_INTERVAL, () -> {
            if (running) {
                prepareOutboundLimits();
            }
        });
        renewPermits();
    }

    private void renewPermits() {
        long pause = RENEWAL_INTERVAL.toNanos();
        try {
            pause = Math.max(pause, engine.releaseAbandonedPermits() * TIME_PER_RENEWAL.toNanos());
            engine.updateStore();
        } finally {
            timer.schedule(this::renewPermits, pause, TimeUnit.NANOSECONDS);
        }
    }

    /**
     * In an outage a node takes its share of what is left of an outbound limit. So it must be counted, and must know
     * what the others have used, even while it makes no call itself.
     */
    private CompletableFuture<?> prepareOutboundLimits() {
        List<NamedLimit> outbound = registry.outbound();
        for (NamedLimit limit : outbound) {
            LimitTerms terms = limit.policy().base();
            KeyedLimit shared = terms == null ? null : KeyedLimit.of(limit, null, null, null, terms.specs());
            if (shared != null) {
                List<PermitRequest> requests = new ArrayList<>();
                PermitRequest.addAll(requests, shared, 1, 0, false);
                engine.peek(requests);
            }
        }
        return outbound.isEmpty() ? Futures.DONE : overrides.countThisNode();
    }

    private void every(Duration interval, Runnable task) {
        timer.scheduleWithFixedDelay(task, interval.toMillis(), interval.toMillis(), TimeUnit.MILLISECONDS);
    }

    /** Prepares the outbound limits, after all annotations are read and before any server or listener starts. */
    @Override
    public void start() {
        Futures.join(prepareOutboundLimits());
        running = true;
    }

    @Override
    public void stop() {
        running = false;
        Futures.join(overrides.stopCountingThisNode());
    }

    @Override
    public boolean isRunning() {
        return running;
    }

    @Override
    public int getPhase() {
        return 1;
    }

    @Override
    public void close() {
        timer.shutdownNow();
    }
}
