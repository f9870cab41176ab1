package dev.weir.internal.redis.connection;

import dev.weir.internal.redis.RedisUnavailableException;
import dev.weir.internal.redis.RedisUnavailableException.Reason;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.protocol.CommandType;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.LongSupplier;

/** Asks a server whether it is alive and, on a new connection, whether it is fit for Weir's calls. */
public record ServerCheck(Deadlines deadlines, Sharding sharding) {

    /** Fails only on an outage: a server that denies this user the command is alive. */
    CompletableFuture<?> ping(StatefulRedisConnection<byte[], byte[]> on, LongSupplier lastAnswer) {
        Request ping = Request.of(CommandType.PING);
        ping.sendOn(on, false);
        return deadlines.within(deadlines.timeout(), ping, lastAnswer).handle((pong, failure) -> {
            if (failure != null && RedisErrors.translate(failure, "PING") instanceof RedisUnavailableException) {
                throw new CompletionException(failure);
            }
            return true;
        });
    }

    /** Fails if the connection is not to be used. */
    CompletableFuture<?> check(StatefulRedisConnection<byte[], byte[]> fresh, ServerAddress address, boolean primary) {
        return ping(fresh, () -> Long.MIN_VALUE)
                .thenCompose(pong -> orEmpty(send(Request.of(CommandType.HELLO), fresh)))
                .thenCompose(hello -> {
                    if (primary && isReplica(hello)) {
                        throw new RedisUnavailableException("it is a replica");
                    }
                    if (primary && hello.isEmpty()) {
                        sharding.suspectProxy();
                    }
                    boolean saysCluster = !sharding.isCluster()
                            && Request.field(hello, "mode").equals("cluster");
                    return saysCluster
                            ? requireOnePrimary(fresh, address)
                            : CompletableFuture.<Void>completedFuture(null);
                })
                .thenCompose(fit -> primary && !sharding.isCluster()
                        ? probeShards(fresh)
                        : CompletableFuture.<Void>completedFuture(null));
    }

    /** Reads the reply to {@code HELLO}, which, unlike {@code ROLE}, every user may send. */
    public static boolean isReplica(List<Object> hello) {
        String role = Request.field(hello, "role");
        return role.equals("replica") || role.equals("slave");
    }

    /** A Cluster whose slots are all at one address, as a serverless one's are, works as one sharded server. */
    private CompletableFuture<Void> requireOnePrimary(
            StatefulRedisConnection<byte[], byte[]> on, ServerAddress address) {
        return orEmpty(send(Request.of(CommandType.CLUSTER, "SLOTS"), on)).thenAccept(ranges -> {
            long primaries = ranges.stream()
                    .map(range ->
                            address.announced(Request.list(Request.list(range).get(2))))
                    .distinct()
                    .count();
            if (primaries != 1) {
                throw new RedisUnavailableException(
                        Reason.SETTINGS,
                        "Redis at " + address + " is part of a Cluster: name it in spring.data.redis.cluster.nodes");
            }
        });
    }

    /** An error reply says nothing about the shards, so what was known before stands. */
    CompletableFuture<Void> probeShards(StatefulRedisConnection<byte[], byte[]> on) {
        return new ShardProbe(sharding.keyPrefix(), request -> send(request, on))
                .run()
                .thenAccept(sharding::found)
                .exceptionallyCompose(failure -> RedisErrors.reply(failure) == null || sharding.needsProbeFirst()
                        ? CompletableFuture.failedFuture(failure)
                        : CompletableFuture.completedFuture(null));
    }

    private CompletableFuture<List<Object>> send(Request request, StatefulRedisConnection<byte[], byte[]> on) {
        request.sendOn(on, false);
        return deadlines.within(deadlines.timeout(), request);
    }

    /** Turns any error reply into an empty one, as proxies and old servers lack these commands. */
    private static CompletableFuture<List<Object>> orEmpty(CompletableFuture<List<Object>> reply) {
        return reply.exceptionallyCompose(failure -> RedisErrors.reply(failure) == null
                ? CompletableFuture.failedFuture(failure)
                : CompletableFuture.completedFuture(List.of()));
    }
}
