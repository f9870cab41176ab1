package dev.weir.cache.internal.remote;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.weir.cache.internal.local.Stamps;
import dev.weir.cache.internal.model.EntryAddress;
import dev.weir.cache.internal.model.InvalidationTarget;
import dev.weir.cache.internal.model.KeyLayout;
import dev.weir.cache.internal.model.SharedKeys;
import dev.weir.cache.internal.model.Targets;
import dev.weir.cache.internal.model.Writers;
import dev.weir.cache.internal.remote.Partitions.Partition;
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
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/**
 * Sends invalidations. One that Redis does not confirm takes effect on this node at once, and waits in the {@link
 * Backlogs}. A node that closes tries for 2 s to deliver those.
 */
@SuppressWarnings("FutureReturnValueIgnored") // Nothing waits for a delivery in the background.
final class RedisInvalidator implements Invalidator {

    private static final Log LOG = LogFactory.getLog(RedisInvalidator.class);

    /** Long enough for a connection attempt that is under way to fail, and for the next one to succeed. */
    private static final Duration LAST_ATTEMPT = Duration.ofSeconds(2);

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
    private final Backlogs backlogs;

    /**
     * Invalidations of one write that an outage has let reach their partitions at different times. In between, a load
     * may have refilled one from another, so they are made once more when all have been delivered.
     */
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

        this.layout = layout;
        this.partitions = partitions;
        this.stamps = stamps;
        this.channel = channel;
        this.script = script;
        this.failovers = failovers;
        this.onDelivered = onDelivered;
        this.backlogs = new Backlogs(gateway, layout, partitions, this::sendMissed);
        this.guards = new RedisGuards(gateway, layout, layout.guards(), backlogs);
        this.sharedGuards = new RedisGuards(gateway, layout, SharedKeys.GUARDS, backlogs);
        this.torn = new Targets(layout);
    }

    @Override
    public CompletableFuture<?> invalidate(Collection<InvalidationTarget> targets, String writer) {
        return announce(targets, writer).whenComplete((done, failure) -> stamps.invalidate(targets, writer));
    }

    /**
     * Invalidates everywhere but in this node's memory. One script is atomic, but several are not: between two, a load
     * could refill one target from another that is still old. So they run twice. The first pass dates its marks 2 s
     * ahead, which keeps any load from storing, and the second ends that.
     */
    CompletableFuture<Boolean> announce(Collection<InvalidationTarget> given, String writer) {
        List<InvalidationTarget> targets = withClearKeys(given);
        Map<Partition, List<InvalidationTarget>> byPartition = byPartition(targets);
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
        Map<Partition, List<InvalidationTarget>> byPartition = byPartition(targets);
        byPartition.forEach(backlogs::add);
        stamps.invalidate(targets, Writers.ANY);
        if (byPartition.size() > 1) {
            tear(targets);
        }
        byPartition.keySet().forEach(backlogs::deliver);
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

    private Map<Partition, List<InvalidationTarget>> byPartition(Collection<InvalidationTarget> targets) {
        Map<Partition, List<InvalidationTarget>> byPartition = new HashMap<>();
        for (InvalidationTarget target : targets) {
            partitions
                    .of(target)
                    .forEach(partition -> byPartition
                            .computeIfAbsent(partition, first -> new ArrayList<>())
                            .add(target));
        }
        return byPartition;
    }

    /** Gives false if any went to the backlog. */
    private CompletableFuture<Boolean> sendAll(
            Map<Partition, List<InvalidationTarget>> byPartition, String writer, String mode) {
        return byPartition.entrySet().stream()
                .map(some -> sendInTurn(some.getKey(), some.getValue(), writer, mode)
                        .handle((sent, failure) -> {
                            if (failure != null) {
                                backlogs.add(some.getKey(), some.getValue());
                            }
                            return !RedisUnavailableException.isOutage(failure);
                        }))
                .reduce((first, second) -> first.thenCombine(second, Boolean::logicalAnd))
                .orElseGet(() -> completedFuture(true));
    }

    /** Sends a backlog, in two passes if that takes several scripts. It fails if a script does. */
    private CompletableFuture<?> sendMissed(Partition partition, List<InvalidationTarget> all) {
        CompletableFuture<?> held = all.size() > InvalidationScript.MAX_TARGETS
                ? sendInTurn(partition, all, Writers.ANY, InvalidationScript.HOLD)
                : Futures.DONE;
        return held.thenCompose(done -> sendInTurn(partition, all, Writers.ANY, InvalidationScript.PLAIN));
    }

    /** Sends one script after another. Sent all at once, a long list would hold up all other invalidations. */
    private CompletableFuture<Boolean> sendInTurn(
            Partition partition, List<InvalidationTarget> all, String writer, String mode) {
        int count = Math.min(all.size(), InvalidationScript.MAX_TARGETS);
        CompletableFuture<Boolean> first = send(partition, all.subList(0, count), writer, mode);
        return count == all.size()
                ? first
                : first.thenCompose(sent -> sendInTurn(partition, all.subList(count, all.size()), writer, mode));
    }

    private CompletableFuture<Boolean> send(
            Partition partition, List<InvalidationTarget> targets, String writer, String mode) {
        if (!partitions.isInUse(partition)) {
            return announce(targets, writer);
        }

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

    Backlogs backlogs() {
        return backlogs;
    }

    /** At shutdown, makes a last attempt to deliver what Redis has missed. */
    void flush() {
        long deadline = System.nanoTime() + LAST_ATTEMPT.toNanos();
        while (deliverBacklogs().handle((delivered, failure) -> pending() > 0).join()
                && System.nanoTime() - deadline < 0) {
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(20));
        }
        allGuards().forEach(each -> each.removeEnded().join());
        if (pending() > 0) {
            LOG.warn("This node stops while Redis is unavailable, so " + pending() + " cache invalidations are lost."
                    + " When Redis is back, other nodes may serve those entries' old values until they expire."
                    + " To prevent that, clear the caches then, with Caches.invalidateAll() or the endpoint");
        }
    }

    CompletableFuture<?> deliverBacklogs() {
        return backlogs.deliverAll().thenCompose(delivered -> {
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

    @Override
    public boolean isChannelUp() {
        return channel.isUp();
    }

    @Override
    public int pending() {
        return backlogs.pending();
    }
}
