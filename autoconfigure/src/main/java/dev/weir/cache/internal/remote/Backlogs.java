package dev.weir.cache.internal.remote;

import dev.weir.cache.internal.model.EntryAddress;
import dev.weir.cache.internal.model.InvalidationTarget;
import dev.weir.cache.internal.model.KeyLayout;
import dev.weir.cache.internal.remote.Partitions.Partition;
import dev.weir.internal.async.Futures;
import dev.weir.internal.redis.RedisGateway;
import dev.weir.internal.redis.RedisUnavailableException;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiFunction;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The {@link Backlog} of each partition. Until an invalidation is delivered, this node neither reads nor writes the
 * entries that it covers: a call on one waits half a timeout at most, and then goes on as in an outage.
 */
final class Backlogs {

    private final RedisGateway gateway;
    private final KeyLayout layout;
    private final Partitions partitions;
    private final AtomicInteger pending = new AtomicInteger();
    private final List<Backlog> byPartition;

    Backlogs(
            RedisGateway gateway,
            KeyLayout layout,
            Partitions partitions,
            BiFunction<Partition, List<InvalidationTarget>, CompletableFuture<?>> sender) {
        this.gateway = gateway;
        this.layout = layout;
        this.partitions = partitions;
        this.byPartition = partitions.all().stream()
                .map(partition -> new Backlog(layout, pending, targets -> sender.apply(partition, targets)))
                .toList();
    }

    int pending() {
        return pending.get();
    }

    void add(Partition partition, Collection<InvalidationTarget> targets) {
        of(partition).add(targets);
    }

    /** Makes a call on an entry, once any missed invalidation of it is delivered. */
    <T> CompletableFuture<T> afterDelivery(EntryAddress address, Supplier<CompletableFuture<T>> call) {
        Partition partition = holding(address);
        if (partition == null) {
            return call.get();
        }
        return deliver(partition)
                .thenApply(delivered -> true)
                .completeOnTimeout(false, gateway.timeout().toNanos() / 2, TimeUnit.NANOSECONDS)
                .thenCompose(delivered -> holding(address) == null
                        ? call.get()
                        : CompletableFuture.failedFuture(
                                new RedisUnavailableException("An invalidation is not delivered yet")));
    }

    /**
     * Whether Redis may have missed an invalidation. A clear may stand for any keys, so it counts while any is pending.
     */
    boolean mayHold(InvalidationTarget target) {
        return pending() > 0 && (!target.isEntry() || holding(layout.addressOf(target.key())) != null);
    }

    /** Returns the partition whose backlog invalidates the entry. That may date from before Redis was sharded. */
    private @Nullable Partition holding(EntryAddress address) {
        if (pending() == 0) {
            return null;
        }
        List<String> ids = layout.targetIds(address);
        for (Partition partition : List.of(partitions.whole(), partitions.whenSharded(address.key()))) {
            if (of(partition).hasAny(ids)) {
                return partition;
            }
        }
        return null;
    }

    CompletableFuture<?> deliverAll() {
        return Futures.all(partitions.all().stream()
                .filter(partition -> !of(partition).isEmpty())
                .map(this::deliver)
                .toList());
    }

    /** Fails at once while the breaker is open, so that calls do not each build a large script that cannot be sent. */
    CompletableFuture<?> deliver(Partition partition) {
        return gateway.isAvailable(partition.key)
                ? of(partition).deliver()
                : CompletableFuture.failedFuture(new RedisUnavailableException("The breaker is open"));
    }

    private Backlog of(Partition partition) {
        return byPartition.get(partition.number);
    }
}
