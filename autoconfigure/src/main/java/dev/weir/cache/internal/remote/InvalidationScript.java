package dev.weir.cache.internal.remote;

import dev.weir.cache.internal.model.InvalidationTarget;
import dev.weir.cache.internal.model.KeyLayout;
import dev.weir.cache.internal.remote.Partitions.Partition;
import dev.weir.internal.redis.Args;
import dev.weir.internal.redis.RedisGateway;
import dev.weir.internal.redis.Script;
import dev.weir.internal.redis.ScriptReply;
import dev.weir.internal.redis.SharedScript;
import dev.weir.internal.redis.Traffic;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** The Java side of {@code invalidate.lua}. */
final class InvalidationScript {

    static final int MAX_TARGETS = 500;
    static final String PLAIN = "";
    static final String HOLD = "hold";

    private static final long MICROS_PER_TARGET = 3;

    private final SharedScript script;
    private final KeyLayout layout;
    private final InvalidationChannel channel;

    private final Partitions partitions;

    InvalidationScript(RedisGateway gateway, KeyLayout layout, Partitions partitions, InvalidationChannel channel) {
        this.script = gateway.share(Script.of(getClass(), "common.lua", "invalidate.lua"), Traffic.CACHE_WRITES);
        this.layout = layout;
        this.channel = channel;

        this.partitions = partitions;
    }

    /** Gives Redis's time in microseconds, once the invalidation is made and published. */
    CompletableFuture<Long> send(Partition partition, List<InvalidationTarget> targets, String writer, String mode) {

        List<String> keys = new ArrayList<>(targets.size() + 2);
        targets.forEach(target -> keys.add(partition.keyOf(target.key())));
        List<byte[]> args = Args.list(layout.channelsOf(targets), channel.message(targets));
        if (targets.size() > 1 || !actionOn(targets.get(0)).isEmpty() || !writer.isEmpty() || !mode.isEmpty()) {
            args.addAll(Args.list(writer, mode));
            targets.forEach(target -> args.add(Args.of(actionOn(target))));
        }
        if (partition.equals(partitions.whole())) {
            // These make the script fail if Redis has become sharded, where other nodes look for other keys.
            keys.addAll(partitions.keysOfTwoShards());
        }
        long sent = System.nanoTime();
        return script.run(keys, args, MICROS_PER_TARGET * targets.size()).thenCompose(table -> {
            ScriptReply reply = new ScriptReply(table);
            long micros = reply.number();
            partition.clock.heard(micros, sent, System.nanoTime());
            return channel.ensurePublished(targets, reply.bytes()).thenApply(published -> micros);
        });
    }

    /** Returns the script's argument for one key. */
    private static String actionOn(InvalidationTarget target) {
        if (target.isInClear()) {
            return "|" + target.field();
        }
        return target.isEntry() || !target.field().isEmpty() ? target.field() : "!";
    }
}
