package dev.weir.cache.internal;

import dev.weir.internal.key.KeyEncoder;
import dev.weir.internal.redis.RedisGateway;
import java.time.Clock;
import java.util.Collection;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.scheduling.concurrent.CustomizableThreadFactory;

/** The parts that all the caches of one application share. */
final class Engine implements AutoCloseable {

    private static final Log LOG = LogFactory.getLog(Engine.class);
    private static final long REDELIVERY_MILLIS = 500;

    final KeyEncoder keys;
    final Time time;
    final Layout layout;
    final Stamps stamps = new Stamps();
    final Channel channel;
    final Invalidator invalidator;
    final Store store;
    /** Runs only Weir's own short steps: renewals, redelivery and sweeps. */
    final ScheduledThreadPoolExecutor timer;

    @SuppressWarnings("FutureReturnValueIgnored")
    Engine(RedisGateway gateway, KeyEncoder keys, @Nullable Clock clock) {
        this.keys = keys;
        this.time = new Time(clock);
        this.layout = gateway.isCluster()
                ? Layout.ofCluster(keys.prefix(), gateway::slot)
                : Layout.ofOneServer(keys.prefix());
        this.channel = new Channel(layout, stamps);
        this.invalidator = new Invalidator(gateway, layout, stamps, channel);
        this.store = new Store(gateway, layout, stamps, channel, invalidator, time);
        CustomizableThreadFactory threads = new CustomizableThreadFactory("weir-cache-");
        threads.setDaemon(true);
        this.timer = new ScheduledThreadPoolExecutor(1, threads, new ThreadPoolExecutor.DiscardPolicy());
        timer.setRemoveOnCancelPolicy(true);
        timer.scheduleWithFixedDelay(
                invalidator::deliverBacklogs, REDELIVERY_MILLIS, REDELIVERY_MILLIS, TimeUnit.MILLISECONDS);
        gateway.onRecovery(invalidator::deliverBacklogs);
        gateway.subscribe(layout.channel(), channel);
    }

    /** Invalidates now or, if this thread is in a transaction, after its commit. */
    CompletableFuture<?> invalidate(Collection<Target> targets) {
        Transaction transaction = Transaction.join(this);
        if (transaction == null) {
            return invalidator.invalidate(targets);
        }
        transaction.invalidate(targets);
        return Futures.DONE;
    }

    @Override
    public void close() {
        timer.shutdownNow();
        invalidator.deliverBacklogs().handle((delivered, failure) -> true).join();
        if (invalidator.pending() > 0) {
            LOG.warn(invalidator.pending() + " cache invalidations never reached Redis, and are lost with this node."
                    + " Their entries may be served until they expire");
        }
    }
}
