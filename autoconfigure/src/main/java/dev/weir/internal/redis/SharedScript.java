package dev.weir.internal.redis;

import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * A script whose concurrent calls share round trips. A lone call never waits for company, and a call that fails in Lua
 * fails alone.
 */
public interface SharedScript {

    /** Calls the script's {@code handle(keys, args)}, on the terms of {@link RedisGateway#run}. */
    CompletableFuture<List<Object>> run(List<String> keys, List<byte[]> args);
}
