package dev.weir.keyspace.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.weir.internal.redis.ApplicationRedis;
import io.lettuce.core.KeyScanCursor;
import io.lettuce.core.ScanArgs;
import io.lettuce.core.ScanCursor;
import io.lettuce.core.cluster.api.async.RedisAdvancedClusterAsyncCommands;
import io.lettuce.core.cluster.api.async.RedisClusterAsyncCommands;
import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.output.CommandOutput;
import io.lettuce.core.output.KeyScanOutput;
import io.lettuce.core.protocol.CommandArgs;
import io.lettuce.core.protocol.CommandType;
import io.lettuce.core.protocol.ProtocolKeyword;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;
import org.springframework.data.redis.ClusterStateFailureException;

/**
 * Fetches the pages of one scan, all from primaries. A cursor means something only to the server that gave it, and with
 * {@code read-from} set, Lettuce would send each page to any replica.
 */
final class PrimaryScan {

    /** Lettuce tells a read by its {@link CommandType}. The same word under another type goes to the primary. */
    private record AsWrite(CommandType type) implements ProtocolKeyword {
        @Override
        public byte[] getBytes() {
            return type.getBytes();
        }

        @Override
        public String toString() {
            return type.toString();
        }
    }

    static final ByteArrayCodec CODEC = ByteArrayCodec.INSTANCE;

    private final ApplicationRedis redis;
    private final ScanArgs options;

    /** The primaries of a Cluster that are not finished. Null before the first page. */
    private @Nullable Deque<String> shards;

    PrimaryScan(ApplicationRedis redis, ScanArgs options) {
        this.redis = redis;
        this.options = options;
    }

    /** Returns a page of one key's elements. */
    <P> P elements(CommandType type, String key, ScanCursor cursor, CommandOutput<byte[], byte[], P> output) {
        CommandArgs<byte[], byte[]> args = new CommandArgs<>(CODEC).addKey(key.getBytes(UTF_8));
        return redis.send(commands -> dispatch(commands, type, args, cursor, output));
    }

    /** Returns a page of keys. On a Cluster it goes through one shard after another. */
    KeyScanCursor<byte[]> keys(ScanCursor cursor) {
        if (shards == null) {
            shards = new ArrayDeque<>(redis.clusterPrimaries());
        }
        String shard = shards.peek();
        KeyScanCursor<byte[]> page = redis.send(commands -> shard != null
                        && commands instanceof RedisAdvancedClusterAsyncCommands<byte[], byte[]> cluster
                ? onShard(cluster, shard, cursor)
                : dispatch(commands, CommandType.SCAN, new CommandArgs<>(CODEC), cursor, new KeyScanOutput<>(CODEC)));
        if (page.isFinished()) {
            // The last cursor of a shard is 0, which is also the first of the next.
            shards.poll();
            page.setFinished(shards.isEmpty());
        }
        return page;
    }

    private Future<KeyScanCursor<byte[]>> onShard(
            RedisAdvancedClusterAsyncCommands<byte[], byte[]> cluster, String shard, ScanCursor cursor) {
        return cluster.nodes(node -> node.getNodeId().equals(shard)).commands().scan(cursor, options).stream()
                .findFirst()
                .orElseThrow(() ->
                        new ClusterStateFailureException("The primary " + shard + " left the Cluster during a scan"))
                .toCompletableFuture();
    }

    private <P> Future<P> dispatch(
            RedisClusterAsyncCommands<byte[], byte[]> commands,
            CommandType type,
            CommandArgs<byte[], byte[]> args,
            ScanCursor cursor,
            CommandOutput<byte[], byte[], P> output) {
        options.build(args.add(cursor.getCursor()));
        return commands.dispatch(new AsWrite(type), output, args);
    }
}
