package dev.weir.internal.redis.connection;

import dev.weir.internal.redis.Args;
import dev.weir.internal.redis.Script;
import io.lettuce.core.cluster.SlotHash;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Whether the keys of a script must share a slot. On a Cluster they always must. Some hosted services demand it behind
 * one address, and show that only by refusing a script. All nodes of an application have to agree on it, so each new
 * connection finds out afresh.
 */
public final class Sharding {
    private static final Script NOTHING = Script.of(Sharding.class, "slot-probe.lua");

    /** More than two, because a service may accept different slots that lie on one shard. */
    private static final int PROBE_KEYS = 8;

    private final boolean cluster;
    private final List<String> probeKeys;
    private final AtomicBoolean behindOneAddress = new AtomicBoolean();

    /** The prefix makes the keys of the probe ones that an ACL user may name. */
    public Sharding(RedisSetup setup, String keyPrefix) {
        this.cluster = setup.mode() == RedisSetup.Mode.CLUSTER;
        this.probeKeys = IntStream.range(0, PROBE_KEYS)
                .mapToObj(i -> keyPrefix + ":{" + i + "}")
                .toList();
    }

    public boolean isCluster() {
        return cluster;
    }

    public boolean isSharded() {
        return cluster || behindOneAddress.get();
    }

    public int slot(String key) {
        return isSharded() ? SlotHash.getSlot(Args.of(key)) : 0;
    }

    /** Takes note of a script's error reply, and returns whether keeping to slots would have avoided it. */
    public boolean noticeIn(String error, List<String> keys) {
        if (cluster || !RedisErrors.isCrossSlot(error)) {
            return false;
        }
        set(true);
        return keys.stream().mapToInt(this::slot).distinct().count() > 1;
    }

    /** Returns a request that touches nothing, but that a sharded Redis refuses. */
    Request probe() {
        return Request.script(NOTHING, true, probeKeys, List.of());
    }

    /** Any other error than {@code CROSSSLOT} says nothing either way. */
    void probed(@Nullable String error) {
        if (error == null || RedisErrors.isCrossSlot(error)) {
            set(error != null);
        }
    }

    private void set(boolean sharded) {
        if (behindOneAddress.getAndSet(sharded) != sharded) {
            Monitor.LOG.info(
                    sharded
                            ? "Redis is sharded behind its one address, so each script keeps to one slot"
                            : "Redis is no longer sharded");
        }
    }
}
