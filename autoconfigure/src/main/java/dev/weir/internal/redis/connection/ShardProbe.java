package dev.weir.internal.redis.connection;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.weir.internal.async.Futures;
import dev.weir.internal.redis.Args;
import dev.weir.internal.redis.RedisUnavailableException;
import dev.weir.internal.redis.RedisUnavailableException.Reason;
import dev.weir.internal.redis.Script;
import dev.weir.internal.redis.connection.Sharding.Rule;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.IntStream;

/**
 * Finds out, once, which keys may share a script behind one address.
 *
 * <p>It stores a mark with a script whose keys span slots. A service that checks slots refuses that. Otherwise scripts
 * with other first keys look for the mark, and one that misses it has run on another shard.
 *
 * <p>The mark is the key <code>&lt;prefix&gt;:probe:{uuid}</code>. It is looked for by 24 scripts, and then deleted.
 * Each new connection runs a probe. Behind a proxy, or a server that does not answer {@code HELLO}, it repeats that
 * about every 3 s.
 */
final class ShardProbe {
    private static final Script SCRIPT = Script.of(ShardProbe.class, "shard-probe.lua");

    /** With two shards, all of these keys lie on the mark's shard once in 16 million probes. */
    private static final int KEYS = 24;

    private final Function<Request, CompletableFuture<List<Object>>> connection;
    private final String mark;
    private final List<String> ofOtherTags;
    private final List<String> ofTheSameTag;

    /** The prefix makes the keys ones that an ACL user may name. */
    ShardProbe(String keyPrefix, Function<Request, CompletableFuture<List<Object>>> connection) {
        String start = keyPrefix + ":probe:{" + UUID.randomUUID();
        this.connection = connection;
        this.mark = start + "}";
        this.ofOtherTags =
                IntStream.range(0, KEYS).mapToObj(i -> start + i + "}").toList();
        this.ofTheSameTag = IntStream.range(0, KEYS).mapToObj(i -> mark + i).toList();
    }

    /** Fails if Redis does, and for its settings if no choice of keys is safe. */
    CompletableFuture<Rule> run() {
        List<String> keys = IntStream.rangeClosed(0, KEYS)
                .mapToObj(i -> i == 0 ? mark : ofOtherTags.get(i - 1))
                .toList();
        return ask("mark", keys)
                .thenCompose(marked -> followMark())
                .exceptionallyCompose(failure -> RedisErrors.isCrossSlot(String.valueOf(RedisErrors.reply(failure)))
                        ? completedFuture(Rule.SAME_SLOT)
                        : CompletableFuture.failedFuture(failure));
    }

    private CompletableFuture<Rule> followMark() {
        return allSeeMark(ofOtherTags)
                .thenCompose(oneServer -> oneServer
                        ? removeMark().thenApply(wasThere -> Rule.ANY_KEYS)
                        : allSeeMark(ofTheSameTag).thenCompose(this::judgeProxy));
    }

    private CompletableFuture<Rule> judgeProxy(boolean keepsToTags) {
        return removeMark().thenApply(wasThere -> {
            if (!wasThere) {
                throw new RedisUnavailableException("it lost a key that had just been stored");
            }
            if (!keepsToTags) {
                throw new RedisUnavailableException(
                        Reason.SETTINGS,
                        "Redis is behind a proxy that puts keys with the same {hash tag} on different shards, so no"
                                + " script can see all its keys. Make the proxy shard by hash tag: in Envoy, set"
                                + " enable_hashtagging to true");
            }
            return Rule.SAME_TAG;
        });
    }

    /** One miss is an answer, even if another shard is down. */
    private CompletableFuture<Boolean> allSeeMark(List<String> firstKeys) {
        List<CompletableFuture<Boolean>> looks =
                firstKeys.stream().map(key -> ask("look", List.of(key, mark))).toList();
        return Futures.all(looks)
                .handle((all, failure) ->
                        looks.stream().allMatch(look -> look.isCompletedExceptionally() || look.join())
                                && looks.stream().allMatch(CompletableFuture::join));
    }

    private CompletableFuture<Boolean> removeMark() {
        return ask("remove", List.of(mark));
    }

    private CompletableFuture<Boolean> ask(String operation, List<String> keys) {
        return connection
                .apply(Request.script(SCRIPT, true, keys, Args.list(operation)))
                .thenApply(reply -> reply.contains(1L));
    }
}
