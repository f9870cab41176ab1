package dev.weir.cache.internal;

import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;

/** Renews a lease while its load runs, until it is cancelled or the lease is lost. */
final class Renewal implements Runnable {

    private static final long PERIOD_MILLIS = Store.LEASE.toMillis() / 4;

    private final View view;
    private final Read claimed;
    private volatile boolean lost;

    private Renewal(View view, Read claimed) {
        this.view = view;
        this.claimed = claimed;
    }

    static Future<?> start(View view, Read claimed) {
        return view.cache()
                .engine
                .timer
                .scheduleWithFixedDelay(
                        new Renewal(view, claimed), PERIOD_MILLIS, PERIOD_MILLIS, TimeUnit.MILLISECONDS);
    }

    @Override
    @SuppressWarnings("FutureReturnValueIgnored")
    public void run() {
        if (lost) {
            // The way for a periodic task to end itself. It matters for a load that never completes.
            throw new IllegalStateException("The lease is lost");
        }
        view.cache().engine.store.renew(view, claimed).thenAccept(held -> lost = !held);
    }
}
