package dev.weir.limit.internal.override;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.weir.internal.config.Names;
import dev.weir.internal.redis.Args;
import dev.weir.internal.redis.RedisGateway;
import dev.weir.internal.redis.RedisUnavailableException;
import dev.weir.internal.redis.RedisUnavailableException.Reason;
import dev.weir.internal.redis.Script;
import dev.weir.internal.redis.ScriptReply;
import dev.weir.internal.redis.SharedScript;
import dev.weir.internal.redis.Traffic;
import dev.weir.limit.internal.model.LimitClock;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;

/** The overrides in Redis. The top of {@code overrides.lua} describes the arguments and the reply. */
public final class RedisOverrides implements OverrideStore {

    private static final Script SCRIPT =
            Script.of(RedisOverrides.class, "/dev/weir/limit/internal/store/clock.lua", "overrides.lua");
    private static final String VERSION = ":version";

    /** About what a full hash takes. It keeps many such calls from sharing one script. */
    private static final long WORK_MICROS = 3_000;

    private final RedisGateway gateway;
    private final SharedScript script;
    private final String key;
    private final LimitClock clock;

    /** Takes what the Redis key of every limit starts with. */
    public RedisOverrides(RedisGateway gateway, String keyPrefix, LimitClock clock) {
        this.gateway = gateway;
        this.script = gateway.share(SCRIPT, Traffic.LIMITS);
        this.key = keyPrefix + "overrides";
        this.clock = clock;
    }

    /** Polls with a plain command. After an error reply, such as a Cluster's redirect, it runs the script instead. */
    @Override
    public CompletableFuture<Optional<Snapshot>> readIfChanged(String version) {
        return gateway.poll("HGET", key, VERSION)
                .thenApply(stored -> !stored.equals(version))
                .exceptionallyCompose(failure -> RedisUnavailableException.hasReason(failure, Reason.ERROR_REPLY)
                        ? completedFuture(true)
                        : CompletableFuture.failedFuture(failure))
                .thenCompose(changed -> changed
                        ? run(Operation.READ, "", "", 0).thenApply(Optional::of)
                        : completedFuture(Optional.empty()));
    }

    @Override
    public boolean isShared() {
        return true;
    }

    @Override
    public CompletableFuture<Snapshot> run(Operation operation, String field, String text, long micros) {
        List<byte[]> args = Args.list(
                Names.kebab(operation), clock.forScript(), MAX_OVERRIDES, UUID.randomUUID(), field, text, micros);
        return script.run(List.of(key), args, WORK_MICROS).thenApply(RedisOverrides::decode);
    }

    private static Snapshot decode(List<Object> table) {
        ScriptReply reply = new ScriptReply(table);
        if (reply.number() == 0) {
            throw OverrideStore.tooMany();
        }
        String version = ScriptReply.text(reply.bytes());
        Map<String, Field> fields = new HashMap<>();
        for (byte[] name = reply.bytes(); name != null; name = reply.bytes()) {
            fields.put(ScriptReply.text(name), new Field(ScriptReply.text(reply.bytes()), reply.number()));
        }
        return new Snapshot(version, fields);
    }
}
