package dev.weir.limit.internal.store.redis;

import dev.weir.internal.async.Futures;
import dev.weir.internal.redis.Args;
import dev.weir.internal.redis.RedisGateway;
import dev.weir.internal.redis.Script;
import dev.weir.internal.redis.ScriptReply;
import dev.weir.internal.redis.SharedScript;
import dev.weir.internal.redis.Traffic;
import dev.weir.limit.internal.decision.KeyedLimit;
import dev.weir.limit.internal.model.EncodedKey;
import dev.weir.limit.internal.model.LimitClock;
import dev.weir.limit.internal.model.NamedLimit;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** Blocks a key by hand in Redis, and keeps the list of each limit's blocked keys. See {@code block.lua}. */
record RedisBlocks(SharedScript script, LimitClock clock) {

    static final String CLOCK = "/dev/weir/limit/internal/store/clock.lua";

    private static final Script SCRIPT = Script.of(RedisBlocks.class, CLOCK, "common.lua", "ban.lua", "block.lua");

    RedisBlocks(RedisGateway gateway, LimitClock clock) {
        this(gateway.share(SCRIPT, Traffic.LIMITS), clock);
    }

    CompletableFuture<?> block(KeyedLimit key, List<String> budgetKeys, long micros) {
        return Futures.all(key.blockKeys(budgetKeys).stream()
                .map(blockKey -> run("block", blockKey, micros, "")
                        .thenCompose(reply -> list(key, new ScriptReply(reply).number())))
                .toList());
    }

    /** It never fails, as the block holds whether it is listed or not. */
    CompletableFuture<Void> list(KeyedLimit key, long micros) {
        return run("list", listOf(key.limit()), micros, EncodedKey.orNoKey(key.encodedKey()))
                .handle((reply, failure) -> null);
    }

    CompletableFuture<?> unlist(KeyedLimit key) {
        return run("unlist", listOf(key.limit()), 0, EncodedKey.orNoKey(key.hashTag()));
    }

    CompletableFuture<Map<String, Long>> read(NamedLimit limit) {
        return run("read", listOf(limit), 0, "").thenApply(table -> {
            Map<String, Long> blocks = new HashMap<>();
            ScriptReply reply = new ScriptReply(table);
            for (byte[] key = reply.bytes(); key != null; key = reply.bytes()) {
                blocks.put(ScriptReply.text(key), reply.number());
            }
            blocks.values().removeIf(micros -> micros <= 0);
            return blocks;
        });
    }

    private CompletableFuture<List<Object>> run(String operation, String key, long micros, String member) {
        return script.run(List.of(key), Args.list(operation, clock.forScript(), micros, member));
    }

    private static String listOf(NamedLimit limit) {
        return limit.redisKey("bans", null);
    }
}
