package dev.weir.cache.internal.remote;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.weir.cache.internal.local.Stamps;
import dev.weir.cache.internal.model.EntryAddress;
import dev.weir.cache.internal.model.InvalidationTarget;
import dev.weir.cache.internal.model.KeyLayout;
import dev.weir.cache.internal.model.SharedKeys;
import dev.weir.cache.internal.model.Targets;
import dev.weir.cache.internal.model.Writers;
import dev.weir.internal.async.Futures;
import dev.weir.internal.redis.RedisGateway;
import dev.weir.internal.redis.RedisUnavailableException;
import dev.weir.internal.redis.RedisUnavailableException.Reason;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/** Sends invalidations, and keeps those that Redis did not confirm until it does. */
@SuppressWarnings("FutureReturnValueIgnored") // Nothing waits for a delivery in the background.
final class RedisInvalidator implements Invalidator {

    private static final Log LOG = LogFactory.getLog(RedisInvalidator.class);

    /** Long enough for a connection attempt that is under way to fail, and for the next one to succeed. */
    private static final Duration LAST_ATTEMPT = Duration.ofSeconds(2);

    private final RedisGateway gateway;
    private final KeyLayout layout;
    private final Partitions partitions;
    private final Stamps stamps;
    private final InvalidationChannel channel;
    private final InvalidationScript script;
    private final Failovers failovers;
    private final RedisGuards guards;

    /** Any application that shares a cache may have to carry these out. */
    private final RedisGuards sharedGuards;

    private final Consumer<InvalidationTarget> onDelivered;
    private final AtomicInteger pending = new AtomicInteger();
    private final List<Backlog> backlogs;

    /** Those that belong together, but reach their partitions apart. They are made once more when all have been delivered. */
    private final Targets torn;

    /** {@code onDelivered} hears of each target that this node has invalidated, on a thread that must not block. */
    RedisInvalidator(
            RedisGateway gateway,
            KeyLayout layout,
            Partitions partitions,
            Stamps stamps,
            InvalidationChannel channel,
            InvalidationScript script,
            Failovers failovers,
            Consumer<InvalidationTarget> onDelivered) {
        this.gateway = gateway;
        this.layout = layout;
        this.partitions = partitions;
        this.stamps = stamps;
        this.channel = channel;
        this.script = script;
        this.failovers = failovers;
        this.onDelivered = onDelivered;
        Predicate<Supplier<Stream<InvalidationTarget>>> undelivered =
                targets -> pending.get() > 0 && targets.get().anyMatch(this::mayBePending);
        this.guards = new RedisGuards(gateway, layout, layout.guards(), undelivered);
        this.sharedGuards = new RedisGuards(gateway, layout, SharedKeys.GUARDS, undelivered);
        this.torn = new Targets(layout);
        this.backlogs = partitions.all().stream()
                .map(partition -> new Backlog(
                        layout, pending, (targets, mode) -> send(partition.number, targets, Writers.ANY, mode)))
                .toList();
    }

    @Override
    public CompletableFuture<?> invalidate(Collection<InvalidationTarget> targets, String writer) {
        return announce(targets, writer).whenComplete((done, failure) -> stamps.invalidate(targets, writer));
    }

    /**
     * Invalidates everywhere but in this node's memory. One script is atomic, but several are not: between two, a load
     * could refill one target from another that is still old. So a first pass holds them all empty, and a second ends that.
     */
    CompletableFuture<Boolean> announce(Collection<InvalidationTarget> given, String writer) {
        List<InvalidationTarget> targets = withClearKeys(given);
        if (layout.isInUse(KeyLayout.WHOLE) && !targets.isEmpty() && targets.size() <= InvalidationScript.MAX_TARGETS) {
            return sendInTurn(KeyLayout.WHOLE, targets, writer, InvalidationScript.PLAIN);
        }
        Map<Integer, List<InvalidationTarget>> byPartition = byPartition(targets);
        if (byPartition.size() <= 1 && targets.size() <= InvalidationScript.MAX_TARGETS) {
            return sendAll(byPartition, writer, InvalidationScript.PLAIN);
        }
        return sendAll(byPartition, writer, InvalidationScript.HOLD)
                .thenCompose(
                        held -> held ? sendAll(byPartition, writer, InvalidationScript.PLAIN) : completedFuture(false))
                .whenComplete((confirmed, failure) -> {
                    if (!Boolean.TRUE.equals(confirmed) && byPartition.size() > 1) {
                        tear(targets);
                    }
                });
    }

    @Override
    public void invalidateLater(Collection<InvalidationTarget> given) {
        List<InvalidationTarget> targets = withClearKeys(given);
        Map<Integer, List<InvalidationTarget>> byPartition = byPartition(targets);
        byPartition.forEach((partition, some) -> backlogs.get(partition).add(some));
        stamps.invalidate(targets, Writers.ANY);
        if (byPartition.size() > 1) {
            tear(targets);
        }
        byPartition.keySet().forEach(this::deliver);
    }

    /** Gives each clear key a target of its own, as it may lie in another partition. */
    private static List<InvalidationTarget> withClearKeys(Collection<InvalidationTarget> targets) {
        List<InvalidationTarget> all = new ArrayList<>(targets.size());
        for (InvalidationTarget target : targets) {
            InvalidationTarget clear = target.inClear();
            if (clear == null || target.isInClear()) {
                all.add(target);
            } else {
                all.add(target.withoutClearKey());
                all.add(clear);
            }
        }
        return all;
    }

    private void tear(Collection<InvalidationTarget> targets) {
        synchronized (torn) {
            torn.add(targets);
        }
    }

    private Map<Integer, List<InvalidationTarget>> byPartition(Collection<InvalidationTarget> targets) {
        Map<Integer, List<InvalidationTarget>> byPartition = new HashMap<>();
        for (InvalidationTarget target : targets) {
            layout.partitionsOf(target)
                    .forEach(partition -> byPartition
                            .computeIfAbsent(partition, first -> new ArrayList<>())
                            .add(target));
        }
        return byPartition;
    }

    /** Gives false if any went to the backlog. */
    private CompletableFuture<Boolean> sendAll(
            Map<Integer, List<InvalidationTarget>> byPartition, String writer, String mode) {
        return byPartition.entrySet().stream()
                .map(some -> sendInTurn(some.getKey(), some.getValue(), writer, mode))
                .reduce((first, second) -> first.thenCombine(second, Boolean::logicalAnd))
                .orElseGet(() -> completedFuture(true));
    }

    /** Sends one script after another. Sent all at once, a long list would hold up all other invalidations. */
    private CompletableFuture<Boolean> sendInTurn(
            int partition, List<InvalidationTarget> all, String writer, String mode) {
        int count = Math.min(all.size(), InvalidationScript.MAX_TARGETS);
        return send(partition, all.subList(0, count), writer, mode)
                .handle((reply, failure) -> {
                    if (failure != null) {
                        backlogs.get(partition).add(all);
                    }
                    return !RedisUnavailableException.isOutage(failure);
                })
                .thenCompose(sent -> sent && count < all.size()
                        ? sendInTurn(partition, all.subList(count, all.size()), writer, mode)
                        : completedFuture(sent));
    }

    private CompletableFuture<Boolean> send(int number, List<InvalidationTarget> targets, String writer, String mode) {
        if (!layout.isInUse(number)) {
            return announce(targets, writer);
        }
        Partitions.Partition partition = partitions.get(number);
        return failovers
                .afterCheck(
                        partition,
                        () -> script.send(partition, targets, writer, mode).thenApply(micros -> {
                            if (mode.equals(InvalidationScript.PLAIN)) {
                                failovers.remember(partition, targets, micros);
                                targets.forEach(onDelivered);
                            }
                            return true;
                        }))
                .exceptionallyCompose(failure -> RedisUnavailableException.hasReason(failure, Reason.CROSS_SLOT)
                        ? announce(targets, writer)
                        : CompletableFuture.failedFuture(failure));
    }

    @Override
    public Guard guard(Collection<InvalidationTarget> targets) {
        if (targets.stream().noneMatch(SharedKeys::isShared)) {
            return guards.open(targets);
        }
        List<Guard> parts = targets.stream().collect(Collectors.groupingBy(this::guardsOf)).entrySet().stream()
                .map(some -> some.getKey().open(some.getValue()))
                .toList();
        return new Guard(
                parts.get(0).inTime().thenCombine(parts.get(parts.size() - 1).inTime(), Boolean::logicalAnd),
                () -> parts.forEach(part -> part.release().run()));
    }

    @Override
    public CompletableFuture<Boolean> isGuarded(EntryAddress address) {
        List<String> ids = layout.targetIds(address);
        CompletableFuture<Boolean> own = guards.nameAny(ids);
        return SharedKeys.isShared(address.cache())
                ? own.thenCombine(sharedGuards.nameAny(ids), Boolean::logicalOr)
                : own;
    }

    RedisGuards guardsOf(InvalidationTarget target) {
        return SharedKeys.isShared(target) ? sharedGuards : guards;
    }

    List<RedisGuards> allGuards() {
        return List.of(guards, sharedGuards);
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

    /** A clear counts while anything is pending, as it may stand for its cache's keys. */
    private boolean mayBePending(InvalidationTarget target) {
        return !target.isEntry()
                || pendingPartition(layout.addressOf(requireNonNull(target.cache()), target.key())) >= 0;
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
        long deadline = System.nanoTime() + LAST_ATTEMPT.toNanos();
        while (deliverBacklogs().handle((delivered, failure) -> pending() > 0).join()
                && System.nanoTime() - deadline < 0) {
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(20));
        }
        for (RedisGuards each : allGuards()) {
            each.releaseStanding(true);
            each.removeEnded().join();
        }
        if (pending() > 0) {
            LOG.warn(pending() + " cache invalidations never reached Redis, and are lost with this node."
                    + " Other nodes make up for those whose write began before the outage");
        }
    }

    CompletableFuture<?> deliverBacklogs() {
        List<CompletableFuture<?>> deliveries = new ArrayList<>();
        for (int partition = 0; partition < backlogs.size(); partition++) {
            if (!backlogs.get(partition).isEmpty()) {
                deliveries.add(deliver(partition));
            }
        }
        return Futures.all(deliveries).thenCompose(delivered -> {
            if (pending() > 0) {
                return completedFuture(true);
            }
            allGuards().forEach(RedisGuards::releaseOwed);
            List<InvalidationTarget> again;
            synchronized (torn) {
                again = torn.take();
            }
            return again.isEmpty()
                    ? completedFuture(true)
                    : invalidate(again, Writers.ANY).thenApply(done -> true);
        });
    }

    /** Fails at once while the breaker is open, so that calls do not each build a large script that cannot be sent. */
    private CompletableFuture<?> deliver(int partition) {
        return gateway.isAvailable(partitions.get(partition).key)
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
}
