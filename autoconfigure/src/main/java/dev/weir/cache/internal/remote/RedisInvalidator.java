package dev.weir.cache.internal.remote;

import dev.weir.cache.internal.local.Stamps;
import dev.weir.cache.internal.model.EntryAddress;
import dev.weir.cache.internal.model.InvalidationTarget;
import dev.weir.cache.internal.model.KeyLayout;
import dev.weir.internal.async.Futures;
import dev.weir.internal.redis.Args;
import dev.weir.internal.redis.RedisGateway;
import dev.weir.internal.redis.RedisUnavailableException;
import dev.weir.internal.redis.RedisUnavailableException.Reason;
import dev.weir.internal.redis.Script;
import dev.weir.internal.redis.ScriptReply;
import dev.weir.internal.redis.SharedScript;
import dev.weir.internal.redis.Traffic;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/** Sends invalidations, and keeps those that Redis did not confirm until it does. */
public final class RedisInvalidator implements Invalidator {

    private static final Log LOG = LogFactory.getLog(RedisInvalidator.class);
    private static final long REDELIVERY_MILLIS = 500;

    private static final Script INVALIDATE = Script.of(RedisInvalidator.class, "common.lua", "invalidate.lua");
    private static final long MICROS_PER_TARGET = 2;

    private final RedisGateway gateway;
    private final SharedScript script;
    private final KeyLayout layout;
    private final Stamps stamps;
    private final InvalidationChannel channel;
    private final AtomicInteger pending = new AtomicInteger();
    private final List<Backlog> backlogs;

    @SuppressWarnings("FutureReturnValueIgnored")
    public RedisInvalidator(
            RedisGateway gateway,
            KeyLayout layout,
            Stamps stamps,
            InvalidationChannel channel,
            ScheduledExecutorService timer) {
        this.gateway = gateway;
        this.script = gateway.share(INVALIDATE, Traffic.CACHE_WRITES);
        this.layout = layout;
        this.stamps = stamps;
        this.channel = channel;
        this.backlogs = IntStream.rangeClosed(0, KeyLayout.WHOLE)
                .mapToObj(partition -> new Backlog(layout, pending, targets -> send(partition, targets)))
                .toList();
        timer.scheduleWithFixedDelay(
                this::deliverBacklogs, REDELIVERY_MILLIS, REDELIVERY_MILLIS, TimeUnit.MILLISECONDS);
        gateway.onRecovery(this::deliverBacklogs);
    }

    @Override
    public CompletableFuture<?> invalidate(Collection<InvalidationTarget> targets) {
        return announce(targets)
                .whenComplete((done, failure) -> targets.forEach(target -> stamps.breakStamp(target.id())));
    }

    @Override
    public CompletableFuture<?> announce(Collection<InvalidationTarget> targets) {
        Map<Integer, List<InvalidationTarget>> byPartition = new HashMap<>();
        for (InvalidationTarget target : targets) {
            layout.partitionsOf(target)
                    .forEach(partition -> byPartition
                            .computeIfAbsent(partition, p -> new ArrayList<>())
                            .add(target));
        }
        List<CompletableFuture<?>> sent = new ArrayList<>();
        byPartition.forEach((partition, all) -> sent.add(sendFrom(partition, all, 0)));
        return Futures.all(sent);
    }

    /** Sends one script after another. Sent all at once, a long list would hold up all other invalidations. */
    private CompletableFuture<Boolean> sendFrom(int partition, List<InvalidationTarget> all, int from) {
        int to = Math.min(all.size(), from + Backlog.MAX_TARGETS_PER_SCRIPT);
        return send(partition, all.subList(from, to))
                .handle((reply, failure) -> {
                    if (failure != null) {
                        backlogs.get(partition).add(all.subList(from, all.size()));
                    }
                    return !RedisUnavailableException.isOutage(failure) && to < all.size();
                })
                .thenCompose(more -> more ? sendFrom(partition, all, to) : CompletableFuture.completedFuture(true));
    }

    /** Invalidates an entry whose put Redis did not confirm. It does not wait, as the put has spent a timeout already. */
    @SuppressWarnings("FutureReturnValueIgnored")
    void missed(InvalidationTarget entry) {
        int partition = layout.partitionsOf(entry).findFirst().orElseThrow();
        backlogs.get(partition).add(List.of(entry));
        stamps.breakStamp(entry.id());
        deliver(partition);
    }

    /**
     * Makes a call on an entry, once any missed invalidation of it is delivered. It waits half a timeout for that, which
     * leaves the call time of its own, and otherwise fails as in an outage.
     */
    <T> CompletableFuture<T> afterBacklog(EntryAddress address, Supplier<CompletableFuture<T>> call) {
        int partition = pendingPartition(address);
        if (partition < 0) {
            return call.get();
        }
        return deliver(partition)
                .thenApply(delivered -> true)
                .completeOnTimeout(false, gateway.timeout().toNanos() / 2, TimeUnit.NANOSECONDS)
                .thenCompose(delivered -> pendingPartition(address) < 0
                        ? call.get()
                        : CompletableFuture.failedFuture(
                                new RedisUnavailableException("An invalidation is not delivered yet")));
    }

    /** Returns the partition whose backlog invalidates the entry, or -1. It may date from before Redis was sharded. */
    private int pendingPartition(EntryAddress address) {
        if (pending.get() == 0) {
            return -1;
        }
        List<String> ids = layout.targetIds(address);
        int sharded = layout.shardedPartitionOf(address.key());
        return backlogs.get(KeyLayout.WHOLE).hasAny(ids)
                ? KeyLayout.WHOLE
                : backlogs.get(sharded).hasAny(ids) ? sharded : -1;
    }

    @Override
    public void flush() {
        deliverBacklogs().handle((delivered, failure) -> true).join();
        if (pending() > 0) {
            LOG.warn(pending() + " cache invalidations never reached Redis, and are lost with this node."
                    + " Their entries may be served until they expire");
        }
    }

    private CompletableFuture<?> deliverBacklogs() {
        return Futures.all(IntStream.range(0, backlogs.size())
                .filter(partition -> !backlogs.get(partition).isEmpty())
                .mapToObj(this::deliver)
                .toList());
    }

    /** Fails at once while the breaker is open, so that calls do not each build a large script that cannot be sent. */
    private CompletableFuture<?> deliver(int partition) {
        return gateway.isAvailable(layout.inPartition(layout.everything().key(), partition))
                ? backlogs.get(partition).deliver()
                : CompletableFuture.failedFuture(new RedisUnavailableException("The breaker is open"));
    }

    @Override
    public boolean isChannelUp() {
        return channel.isUp();
    }

    @Override
    public int pending() {
        return pending.get();
    }

    private CompletableFuture<?> send(int partition, List<InvalidationTarget> targets) {
        if (!layout.isInUse(partition)) {
            return announce(targets);
        }
        String message = channel.message(targets);
        List<String> keys = new ArrayList<>();
        List<byte[]> args = Args.list(layout.channel(), message);
        for (InvalidationTarget target : targets) {
            keys.add(layout.inPartition(target.key(), partition));
            args.add(Args.of(target.field()));
        }
        if (partition == KeyLayout.WHOLE) {
            // If Redis has been sharded unnoticed, a lone key would be deleted where other nodes no longer keep it.
            keys.addAll(layout.keysOfTwoShards());
        }
        return script.run(keys, args, MICROS_PER_TARGET * targets.size())
                .thenCompose(reply -> channel.ensurePublished(message, new ScriptReply(reply).bytes())
                        .thenApply(published -> true))
                .exceptionallyCompose(failure -> RedisUnavailableException.hasReason(failure, Reason.CROSS_SLOT)
                        ? announce(targets).thenApply(sent -> true)
                        : CompletableFuture.failedFuture(failure));
    }
}
