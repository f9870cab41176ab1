package dev.weir.cache.internal.remote;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.weir.cache.internal.local.Stamps;
import dev.weir.cache.internal.model.InvalidationTarget;
import dev.weir.cache.internal.model.KeyLayout;
import dev.weir.cache.internal.model.SharedKeys;
import dev.weir.cache.internal.model.Writers;
import dev.weir.cache.internal.remote.Partitions.Partition;
import dev.weir.internal.async.Futures;
import dev.weir.internal.redis.Args;
import dev.weir.internal.redis.RedisGateway;
import dev.weir.internal.redis.RedisUnavailableException;
import dev.weir.internal.redis.Script;
import dev.weir.internal.redis.ScriptReply;
import dev.weir.internal.redis.SharedScript;
import dev.weir.internal.redis.Traffic;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Keeps invalidated entries from coming back when a failover, or a restart from a snapshot, loses Redis's last writes.
 *
 * <p>No cache script uses a new connection before {@code failover.lua} has asked which process the server is. If that
 * is another than before, or a Cluster slot has moved, a new epoch makes all its loaded entries misses. What was put
 * cannot be loaded again, so it stays. For those entries, each node repeats its last 16,384 invalidations and puts, as
 * invalidations that spare what was put since. A put entry can thus come back only if no running node remembers its
 * invalidation.
 */
final class Failovers {

    private static final int CHANGES_REMEMBERED = 1 << 14;

    private record Change(int partition, InvalidationTarget target, long micros) {}

    private record Check(Object connection, CompletableFuture<?> done) {}

    private final RedisGateway gateway;
    private final KeyLayout layout;
    private final Partitions partitions;
    private final Stamps stamps;
    private final InvalidationChannel channel;
    private final InvalidationScript invalidations;
    private final SharedScript script;
    private final AtomicReferenceArray<@Nullable Check> checks;
    private final AtomicReferenceArray<@Nullable Change> changes = new AtomicReferenceArray<>(CHANGES_REMEMBERED);
    private final AtomicInteger changeCount = new AtomicInteger();
    private volatile boolean shares;

    Failovers(
            RedisGateway gateway,
            KeyLayout layout,
            Partitions partitions,
            Stamps stamps,
            InvalidationChannel channel,
            InvalidationScript invalidations) {
        this.gateway = gateway;
        this.layout = layout;
        this.partitions = partitions;
        this.stamps = stamps;
        this.channel = channel;
        this.invalidations = invalidations;
        this.checks = new AtomicReferenceArray<>(partitions.all().size());
        this.script = gateway.share(Script.of(getClass(), "common.lua", "failover.lua"), Traffic.CACHE_WRITES);
    }

    /** Makes a call once its server has been checked, and once more if the connection changed during the call. */
    <T> CompletableFuture<T> afterCheck(Partition partition, Supplier<CompletableFuture<T>> call) {
        return afterCheck(partition, call, true);
    }

    private <T> CompletableFuture<T> afterCheck(
            Partition partition, Supplier<CompletableFuture<T>> call, boolean firstTry) {
        Check check = check(partition);
        // Every call comes here, so the usual case adds no stage to its future.
        boolean passed = check.done.isDone() && !check.done.isCompletedExceptionally();
        return (passed ? call.get() : check.done.thenCompose(done -> call.get())).thenCompose(reply -> {
            if (gateway.connectionTo(partition.key).equals(check.connection)) {
                return completedFuture(reply);
            }
            return firstTry
                    ? afterCheck(partition, call, false)
                    : CompletableFuture.failedFuture(new RedisUnavailableException("The connection keeps changing"));
        });
    }

    /**
     * Takes an invalidation or a put, with Redis's time. Call it inside {@link #afterCheck}, so that no check misses
     * it.
     */
    void remember(Partition partition, List<InvalidationTarget> targets, long micros) {
        for (InvalidationTarget target : targets) {
            // The epoch covers tables, whose many changes would push out the others.
            if (!layout.isTable(target)) {
                changes.set(
                        changeCount.getAndIncrement() & (CHANGES_REMEMBERED - 1),
                        new Change(partition.number, target, micros));
            }
        }
    }

    /** From now on, checks cover the epoch of shared caches too. */
    void share() {
        shares = true;
        IntStream.range(0, checks.length()).forEach(partition -> checks.set(partition, null));
    }

    /** Checks the partitions that this node has used, as others may read them while it makes no call. */
    void checkAll() {
        for (Partition partition : partitions.all()) {
            if (!partition.serverId.equals(Partitions.UNUSED)
                    && partitions.isInUse(partition)
                    && gateway.isAvailable(partition.key)) {
                check(partition);
            }
        }
    }

    private Check check(Partition partition) {
        Object connection = gateway.connectionTo(partition.key);
        Check last = checks.get(partition.number);
        if (last != null && last.connection.equals(connection) && !last.done.isCompletedExceptionally()) {
            return last;
        }
        CompletableFuture<Boolean> chosen = new CompletableFuture<>();
        Check check = new Check(connection, chosen.thenCompose(done -> lookAtServer(partition)));
        if (!checks.compareAndSet(partition.number, last, check)) {
            return check(partition);
        }
        chosen.complete(true);
        return check;
    }

    private CompletableFuture<Void> lookAtServer(Partition partition) {
        List<String> keys =
                shares ? List.of(partition.key, partition.keyOf(SharedKeys.EVERYTHING.key())) : List.of(partition.key);
        return script.run(keys, Args.list(partition.serverId, Writers.newToken()))
                .thenCompose(table -> {
                    String serverId = ScriptReply.text(table.get(0));
                    CompletableFuture<?> mended = table.get(1).equals(1L) ? mend(partition) : Futures.DONE;
                    return mended.thenRun(() -> partition.serverId = serverId);
                });
    }

    private CompletableFuture<?> mend(Partition partition) {
        List<Change> own = IntStream.range(0, CHANGES_REMEMBERED)
                .mapToObj(changes::get)
                .filter(change -> change != null && change.partition == partition.number)
                .toList();
        CompletableFuture<?> repeated = Futures.DONE;
        for (int from = 0; from < own.size(); from += InvalidationScript.MAX_TARGETS) {
            List<Change> some = own.subList(from, Math.min(own.size(), from + InvalidationScript.MAX_TARGETS));
            String times =
                    some.stream().map(change -> Long.toString(change.micros)).collect(Collectors.joining(" "));
            repeated = repeated.thenCompose(done -> invalidations.send(
                    partition, some.stream().map(Change::target).toList(), Writers.ANY, times));
        }
        // The marks may be lost too, and other nodes may have copied entries that had come back.
        List<InvalidationTarget> everything = List.of(layout.everything());
        return repeated.thenCompose(done -> channel.publish(everything))
                .thenRun(() -> stamps.invalidate(everything, Writers.ANY));
    }
}
