package dev.weir.internal.redis.topology;

import dev.weir.internal.async.Futures;
import dev.weir.internal.redis.RedisUnavailableException;
import dev.weir.internal.redis.RedisUnavailableException.Reason;
import dev.weir.internal.redis.ScriptReply;
import dev.weir.internal.redis.connection.RedisSetup;
import dev.weir.internal.redis.connection.Request;
import dev.weir.internal.redis.connection.ServerAddress;
import dev.weir.internal.redis.connection.ServerCheck;
import dev.weir.internal.redis.connection.ServerLink;
import io.lettuce.core.protocol.CommandType;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Function;

/** Asks servers which primary owns which slots. Any Redis but a Cluster has the one slot 0. */
final class Discovery {

    /** A run of slots, its primary, and the replicas that can be asked when no primary answers. */
    record Shard(int firstSlot, int lastSlot, ServerAddress primary, List<ServerAddress> replicas) {}

    private record Claim(ServerAddress primary, long epoch) {}

    private Discovery() {}

    /** Asks the sources, of which there is at least one. */
    static CompletableFuture<List<Shard>> find(RedisSetup setup, List<ServerLink> sources) {
        return switch (setup.mode()) {
            case STANDALONE ->
                CompletableFuture.completedFuture(whole(setup.seeds().get(0)));
            case STATIC_REPLICAS -> newestClaim(sources, Discovery::askForRole);
            case SENTINEL -> newestClaim(sources, sentinel -> askSentinel(sentinel, setup.masterName()));
            case CLUSTER -> askCluster(sources.get(ThreadLocalRandom.current().nextInt(sources.size())));
        };
    }

    static List<Shard> whole(ServerAddress primary) {
        return List.of(new Shard(0, 0, primary, List.of()));
    }

    /** Asks everyone, because a Sentinel that is cut off from the others goes on naming the old primary. */
    private static CompletableFuture<List<Shard>> newestClaim(
            List<ServerLink> sources, Function<ServerLink, CompletableFuture<Claim>> question) {
        List<CompletableFuture<Claim>> answers = sources.stream().map(question).toList();
        return Futures.all(answers)
                .handle((all, failure) -> answers.stream()
                        .filter(answer -> !answer.isCompletedExceptionally())
                        .map(CompletableFuture::join)
                        .max(Comparator.comparingLong(Claim::epoch))
                        .orElseGet(() -> answers.get(0).join()))
                .thenApply(claim -> whole(claim.primary));
    }

    private static CompletableFuture<Claim> askForRole(ServerLink link) {
        return link.ask(CommandType.HELLO).thenApply(hello -> {
            if (ServerCheck.isReplica(hello)) {
                throw new RedisUnavailableException("only replicas answer");
            }
            return new Claim(link.address(), 0);
        });
    }

    private static CompletableFuture<Claim> askSentinel(ServerLink sentinel, String name) {
        // MASTER has the epoch, but keeps the old address until a failover has reconfigured every replica.
        CompletableFuture<Long> epoch = sentinel.ask(CommandType.SENTINEL, "MASTER", name)
                .thenApply(fields -> Long.parseLong(Request.field(fields, "config-epoch")))
                .exceptionally(failure -> -1L);
        return sentinel.ask(CommandType.SENTINEL, "GET-MASTER-ADDR-BY-NAME", name)
                .thenCombine(epoch, (address, known) -> {
                    if (address.size() < 2) {
                        throw new RedisUnavailableException(
                                Reason.SETTINGS,
                                "The Sentinel at " + sentinel.address() + " has no master named '" + name
                                        + "' (check spring.data.redis.sentinel.master)");
                    }
                    int port = Integer.parseInt(ScriptReply.text(address.get(1)));
                    return new Claim(sentinel.address().announced(ScriptReply.text(address.get(0)), port), known);
                });
    }

    private static CompletableFuture<List<Shard>> askCluster(ServerLink source) {
        return source.ask(CommandType.CLUSTER, "SLOTS").thenApply(ranges -> {
            List<Shard> shards = new ArrayList<>();
            for (Object range : ranges) {
                List<Object> fields = Request.list(range);
                List<ServerAddress> servers = fields.stream()
                        .skip(2)
                        .map(Request::list)
                        .map(source.address()::announced)
                        .toList();
                shards.add(new Shard(
                        number(fields.get(0)),
                        number(fields.get(1)),
                        servers.get(0),
                        servers.subList(1, servers.size())));
            }
            if (shards.isEmpty()) {
                throw new RedisUnavailableException("the Cluster at " + source.address() + " has assigned no slots");
            }
            return shards;
        });
    }

    private static int number(Object element) {
        return ((Long) Objects.requireNonNull(element)).intValue();
    }
}
