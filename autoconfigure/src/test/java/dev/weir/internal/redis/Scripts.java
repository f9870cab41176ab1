package dev.weir.internal.redis;

import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Small scripts that the gateway's tests run. */
final class Scripts {

    static final Script INCREMENT = new Script("increment", "return {redis.call('INCR', KEYS[1])}");

    static final Script SHARED_INCREMENT = new Script("shared-increment", """
            local calls_in_batch = 0
            local function handle(keys, args)
              calls_in_batch = calls_in_batch + 1
              if args[1] == 'read' then bytes_read = bytes_read + 500000 end
              if args[1] == 'fail' then error('asked to fail') end
              return {redis.call('INCR', keys[1]), calls_in_batch, #keys, args}
            end
            """);

    private Scripts() {}

    /** Runs Lua that reads {@code KEYS} and {@code ARGV}, in a round trip of its own. */
    static CompletableFuture<List<Object>> run(
            RedisGateway gateway, Script script, List<String> keys, List<byte[]> args) {
        Script handle = script.between(new Script("", "local function handle()\n"), new Script("", "\nend\n"));
        return gateway.share(handle, Traffic.LIMITS).run(keys, args);
    }

    static long increment(RedisGateway gateway, String key) {
        return first(run(gateway, INCREMENT, List.of(key), List.of()));
    }

    static long first(CompletableFuture<List<Object>> reply) {
        return (Long) reply.join().get(0);
    }

    /** Returns what a call failed with, or null. */
    static Throwable failureOf(CompletableFuture<?> call) {
        return call.handle((reply, failure) -> failure).join();
    }

    static Throwable failureOfIncrement(RedisGateway gateway, String key) {
        return failureOf(run(gateway, INCREMENT, List.of(key), List.of()));
    }
}
