package dev.weir.cache.internal;

import dev.weir.internal.redis.Args;
import dev.weir.internal.redis.RedisGateway;
import dev.weir.internal.redis.RedisUnavailableException;
import dev.weir.internal.redis.Script;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/** Sends invalidations, and keeps those that Redis did not confirm until it does. */
final class Invalidator {

    static final int MAX_TARGETS_PER_SCRIPT = 500;

    private static final Script INVALIDATE = Script.of(Invalidator.class, "common.lua", "invalidate.lua");

    private final RedisGateway gateway;
    private final Layout layout;
    private final Stamps stamps;
    private final Channel channel;
    private final AtomicInteger pending = new AtomicInteger();
    private final List<Backlog> backlogs;

    Invalidator(RedisGateway gateway, Layout layout, Stamps stamps, Channel channel) {
        this.gateway = gateway;
        this.layout = layout;
        this.stamps = stamps;
        this.channel = channel;
        this.backlogs = IntStream.range(0, layout.partitions())
                .mapToObj(partition -> new Backlog(layout, pending, targets -> send(partition, targets)))
                .toList();
    }

    /** Completes when no later call on this node can get what the targets cover. An outage does not fail it. */
    CompletableFuture<?> invalidate(Collection<Target> targets) {
        Map<Integer, List<Target>> byPartition = new HashMap<>();
        for (Target target : targets) {
            boolean every = target.partition() == Target.EVERY_PARTITION;
            (every ? IntStream.range(0, layout.partitions()) : IntStream.of(target.partition()))
                    .forEach(partition -> byPartition
                            .computeIfAbsent(partition, p -> new ArrayList<>())
                            .add(target));
        }
        List<CompletableFuture<?>> sent = new ArrayList<>();
        byPartition.forEach((partition, all) -> sent.add(sendFrom(partition, all, 0)));
        return Futures.all(sent).whenComplete((done, failure) -> targets.forEach(t -> stamps.breakStamp(t.id())));
    }

    /** One script after another, so that a long list is not taken for a slow Redis. */
    private CompletableFuture<Boolean> sendFrom(int partition, List<Target> all, int from) {
        int to = Math.min(all.size(), from + MAX_TARGETS_PER_SCRIPT);
        return send(partition, all.subList(from, to))
                .handle((reply, failure) -> {
                    if (failure != null) {
                        backlogs.get(partition).add(all.subList(from, all.size()));
                        Futures.requireOutage(failure);
                    }
                    return failure == null && to < all.size();
                })
                .thenCompose(more -> more ? sendFrom(partition, all, to) : CompletableFuture.completedFuture(true));
    }

    /** Makes up for a write to an entry that Redis did not confirm, without spending a second timeout. */
    @SuppressWarnings("FutureReturnValueIgnored")
    void missed(Target entry) {
        backlogs.get(entry.partition()).add(List.of(entry));
        stamps.breakStamp(entry.id());
        deliver(entry.partition());
    }

    /** Makes a call to a partition once its missed invalidations are delivered, and fails if they cannot be. */
    <T> CompletableFuture<T> afterBacklog(int partition, Supplier<CompletableFuture<T>> call) {
        return backlogs.get(partition).isEmpty()
                ? call.get()
                : deliver(partition).thenCompose(delivered -> call.get());
    }

    CompletableFuture<?> deliverBacklogs() {
        return Futures.all(IntStream.range(0, backlogs.size())
                .filter(partition -> !backlogs.get(partition).isEmpty())
                .mapToObj(this::deliver)
                .toList());
    }

    /** Behind an open breaker, no call should pay for preparing a script that cannot be sent. */
    private CompletableFuture<?> deliver(int partition) {
        return gateway.isAvailable(layout.inPartition(layout.everything().key(), partition))
                ? backlogs.get(partition).deliver()
                : CompletableFuture.failedFuture(new RedisUnavailableException("The breaker is open"));
    }

    int pending() {
        return pending.get();
    }

    private CompletableFuture<?> send(int partition, List<Target> targets) {
        List<String> keys = new ArrayList<>();
        List<byte[]> args = new ArrayList<>(List.of(channel.name(), channel.message(targets)));
        for (Target target : targets) {
            keys.add(layout.inPartition(target.key(), partition));
            args.add(Args.of(target.field()));
        }
        return gateway.run(INVALIDATE, keys, args).thenAccept(reply -> channel.published(reply.get(0)));
    }
}
