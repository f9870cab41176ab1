package dev.weir.cache.internal.remote;

import dev.weir.cache.internal.model.EntryAddress;
import dev.weir.cache.internal.model.KeyLayout;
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
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;

/** Renews and releases the leases that this node holds, with {@code lease.lua}. */
@SuppressWarnings("FutureReturnValueIgnored") // Nothing waits for a renewal or a late release.
final class Leases {
    static final long LEASE_MILLIS = 3_000;

    /** A leased fence is renewed with its lease. */
    static final long FENCE_MILLIS = 10_000;

    private static final long RENEWAL_MILLIS = LEASE_MILLIS / 4;
    private static final int MAX_UNRELEASED = 1_000;

    private record Lease(EntryAddress address, String token) {}

    private final KeyLayout layout;
    private final ScheduledExecutorService timer;
    private final SharedScript script;

    /** Those whose release met an outage. They are released when it ends, or else readers would wait for them to lapse. */
    private final BlockingQueue<Lease> unreleased = new ArrayBlockingQueue<>(MAX_UNRELEASED);

    Leases(RedisGateway gateway, KeyLayout layout, ScheduledExecutorService timer) {
        this.layout = layout;
        this.timer = timer;
        this.script = gateway.share(Script.of(Leases.class, "common.lua", "lease.lua"), Traffic.CACHE_WRITES);
        gateway.onRecovery(this::releaseAgain);
    }

    /** Renews a lease until the returned future is cancelled. */
    Future<?> keep(EntryAddress address, String token) {
        AtomicBoolean lost = new AtomicBoolean();
        Runnable renew = () -> {
            if (lost.get()) {
                // Throwing ends a periodic task. Otherwise a load that never completes would renew for ever.
                throw new IllegalStateException("The lease is lost");
            }
            script.run(layout.keys(address), Args.list(address.shape(), token, "", LEASE_MILLIS, FENCE_MILLIS))
                    .thenAccept(reply -> lost.set(new ScriptReply(reply).number() == 0));
        };
        return timer.scheduleWithFixedDelay(renew, RENEWAL_MILLIS, RENEWAL_MILLIS, TimeUnit.MILLISECONDS);
    }

    /** A lease lapses by itself, so a failure here is no reason to fail the call. */
    CompletableFuture<?> release(EntryAddress address, String token, String discardFence) {
        return send(new Lease(address, token), discardFence, true);
    }

    /** A server that turned the release away twice is not asked again, as it may be throttling this node. */
    private void releaseAgain() {
        List<Lease> leases = new ArrayList<>();
        unreleased.drainTo(leases);
        leases.forEach(lease -> send(lease, "", false));
    }

    private CompletableFuture<?> send(Lease lease, String discardFence, boolean firstTry) {
        return script.run(layout.keys(lease.address), Args.list(lease.address.shape(), lease.token, discardFence))
                .handle((reply, failure) -> {
                    boolean unanswered = RedisUnavailableException.hasReason(failure, Reason.NO_ANSWER);
                    return failure != null
                            && !lease.token.isEmpty()
                            && (firstTry || unanswered)
                            && unreleased.offer(lease);
                });
    }
}
