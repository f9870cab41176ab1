package dev.weir.limit.internal.registry;

import dev.weir.internal.async.Threads;
import dev.weir.limit.internal.engine.LimitEngine;
import dev.weir.limit.internal.override.LiveOverrides;
import java.time.Duration;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/** The work that limits need between calls, on one thread. None of it blocks. */
@SuppressWarnings("FutureReturnValueIgnored") // The tasks end with the timer.
public final class LimitUpkeep implements AutoCloseable {

    /** A lease lasts 9 s, so a permit outlives two renewals that fail. */
    private static final Duration RENEWAL_INTERVAL = Duration.ofMillis(2500);

    private static final Duration REFUSED_KEYS_PERIOD = Duration.ofMinutes(5);

    private final ScheduledThreadPoolExecutor timer = Threads.timer("weir-limits-");

    public LimitUpkeep(LimitRegistry registry, LimitEngine engine, LiveOverrides overrides) {
        every(LiveOverrides.POLL_INTERVAL, overrides::poll);
        every(RENEWAL_INTERVAL, engine::renewPermits);
        every(
                REFUSED_KEYS_PERIOD,
                () -> registry.all()
                        .forEach(limit -> limit.stats().refusedKeys().rotate()));
    }

    private void every(Duration interval, Runnable task) {
        timer.scheduleWithFixedDelay(task, interval.toMillis(), interval.toMillis(), TimeUnit.MILLISECONDS);
    }

    @Override
    public void close() {
        timer.shutdownNow();
    }
}
