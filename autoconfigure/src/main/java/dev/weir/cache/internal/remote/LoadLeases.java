package dev.weir.cache.internal.remote;

import dev.weir.cache.internal.model.EntryAddress;
import dev.weir.cache.internal.remote.EntryStore.Renewal;
import dev.weir.internal.async.Futures;
import dev.weir.internal.redis.Args;
import dev.weir.internal.redis.RedisGateway;
import dev.weir.internal.redis.RedisUnavailableException;
import dev.weir.internal.redis.RedisUnavailableException.Reason;
import dev.weir.internal.redis.Script;
import dev.weir.internal.redis.ScriptReply;
import dev.weir.internal.redis.SharedScript;
import dev.weir.internal.redis.Traffic;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/**
 * Renews and releases the leases that this node holds, with {@code lease.lua}. A lease is renewed twice a second, and
 * lapses after 3 s, so other nodes take over the load of one that dies or is cut off. A node that comes back releases
 * its leases at once.
 */
@SuppressWarnings("FutureReturnValueIgnored") // Nothing waits for a renewal or a late release.
final class LoadLeases {
    /** As in {@code common.lua}. */
    private static final long LEASE_MILLIS = 3_000;

    /** A leased fence is renewed with its lease. */
    static final long FENCE_MILLIS = 10_000;

    /** A lease is renewed at each sweep but its first, so a short load costs no renewal and no timer. */
    private static final long SWEEP_MILLIS = LEASE_MILLIS / 6;

    private static final int MAX_UNRELEASED = 1_000;

    private record Lease(EntryAddress address, String token) {}

    private final Partitions partitions;
    private final SharedScript script;

    /** The leases of the loads in progress, by token. */
    private final Map<String, Lease> held = new ConcurrentHashMap<>();

    /** The tokens that the last sweep saw. Only the timer's thread uses it. */
    private Set<String> swept = Set.of();

    /**
     * Those whose release met an outage. They are released when it ends, or else readers would wait for them to lapse.
     */
    private final BlockingQueue<Lease> unreleased = new ArrayBlockingQueue<>(MAX_UNRELEASED);

    LoadLeases(RedisGateway gateway, Partitions partitions, ScheduledExecutorService timer) {
        this.partitions = partitions;
        this.script = gateway.share(Script.of(LoadLeases.class, "common.lua", "lease.lua"), Traffic.CACHE_WRITES);
        gateway.onRecovery(this::releaseAgain);
        timer.scheduleWithFixedDelay(this::sweep, SWEEP_MILLIS, SWEEP_MILLIS, TimeUnit.MILLISECONDS);
    }

    Renewal keep(EntryAddress address, String token) {
        held.put(token, new Lease(address, token));
        return () -> held.remove(token);
    }

    private void sweep() {
        held.values().stream().filter(lease -> swept.contains(lease.token)).forEach(this::renew);
        swept = Set.copyOf(held.keySet());
    }

    /** A lease that is lost is dropped, or a load that never completes would renew it for ever. */
    private void renew(Lease lease) {
        // A throw would end the sweeps for good.
        Futures.start(() -> script.run(partitions.keysOf(lease.address), Args.list(lease.token, "", FENCE_MILLIS)))
                .thenAccept(reply -> {
                    if (new ScriptReply(reply).number() == 0) {
                        held.remove(lease.token);
                    }
                });
    }

    /** A lease lapses by itself, so a failure here is no reason to fail the call. */
    CompletableFuture<?> release(EntryAddress address, String token, String discardFence) {
        return send(new Lease(address, token), discardFence, true);
    }

    /**
     * Repeats the releases that met an outage. One that gets an error reply this time is dropped, as the server may be
     * throttling this node.
     */
    private void releaseAgain() {
        List<Lease> leases = new ArrayList<>();
        unreleased.drainTo(leases);
        leases.forEach(lease -> send(lease, "", false));
    }

    private CompletableFuture<?> send(Lease lease, String discardFence, boolean firstTry) {
        return script.run(partitions.keysOf(lease.address), Args.list(lease.token, discardFence))
                .handle((reply, failure) -> {
                    boolean unanswered = RedisUnavailableException.hasReason(failure, Reason.NO_ANSWER);
                    return failure != null
                            && !lease.token.isEmpty()
                            && (firstTry || unanswered)
                            && unreleased.offer(lease);
                });
    }
}
