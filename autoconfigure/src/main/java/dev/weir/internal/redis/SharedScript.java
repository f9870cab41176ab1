package dev.weir.internal.redis;

import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * A script whose concurrent calls share round trips. A lone call never waits for company, and a call that fails in Lua
 * fails alone.
 */
public interface SharedScript {

    /**
     * Calls the script's {@code handle(keys, args)} on the primary that owns the keys.
     *
     * @param keys every key that the call touches; on a sharded Redis they must share a slot
     * @param workMicros roughly how much longer than a usual call this one keeps Redis busy, not counting its bytes
     * @return the script's table, whose elements are {@code Long}, {@code byte[]}, {@code null} (Lua's {@code false})
     *     or nested lists; any other result arrives as a list of one
     */
    CompletableFuture<List<Object>> run(List<String> keys, List<byte[]> args, long workMicros);

    default CompletableFuture<List<Object>> run(List<String> keys, List<byte[]> args) {
        return run(keys, args, 0);
    }
}
