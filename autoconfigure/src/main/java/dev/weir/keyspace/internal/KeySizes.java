package dev.weir.keyspace.internal;

import dev.weir.internal.redis.ApplicationRedis;
import dev.weir.keyspace.BigKey;
import io.lettuce.core.cluster.api.async.RedisClusterAsyncCommands;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Measures a page of keys in two round trips: types first, since each type has its own command for length. */
final class KeySizes {

    private KeySizes() {}

    /** Leaves out keys that have gone, or changed type, since they were listed. */
    static List<BigKey> measure(ApplicationRedis redis, List<byte[]> keys) {
        if (keys.isEmpty()) {
            return List.of();
        }
        List<String> types =
                redis.atOnce(commands -> keys.stream().map(commands::type).toList());
        List<@Nullable BigKey> measured = redis.<@Nullable BigKey>atOnce(commands -> IntStream.range(0, keys.size())
                .mapToObj(i -> measure(commands, keys.get(i), types.get(i)))
                .toList());
        List<BigKey> present = new ArrayList<>(measured.size());
        for (BigKey key : measured) {
            if (key != null) {
                present.add(key);
            }
        }
        return present;
    }

    private static CompletableFuture<@Nullable BigKey> measure(
            RedisClusterAsyncCommands<byte[], byte[]> commands, byte[] key, String type) {
        CompletionStage<Long> length = switch (type) {
            case "string" -> commands.strlen(key);
            case "list" -> commands.llen(key);
            case "set" -> commands.scard(key);
            case "zset" -> commands.zcard(key);
            case "hash" -> commands.hlen(key);
            case "stream" -> commands.xlen(key);
            default -> CompletableFuture.completedFuture(0L);
        };
        return length.<Long, @Nullable BigKey>thenCombine(
                        commands.memoryUsage(key),
                        (elements, bytes) -> bytes == null || type.equals("none")
                                ? null
                                : new Measured(Text.of(key), type, elements, bytes))
                .exceptionallyCompose(
                        failure -> String.valueOf(failure.getMessage()).contains("WRONGTYPE")
                                ? CompletableFuture.completedFuture(null)
                                : CompletableFuture.failedFuture(failure))
                .toCompletableFuture();
    }

    private record Measured(String key, String type, long length, long bytes) implements BigKey {}
}
