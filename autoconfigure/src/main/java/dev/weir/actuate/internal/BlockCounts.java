package dev.weir.actuate.internal;

import static java.util.Objects.requireNonNull;

import dev.weir.internal.async.Futures;
import dev.weir.limit.internal.engine.LimitEngine;
import dev.weir.limit.internal.model.NamedLimit;
import dev.weir.limit.internal.registry.LimitRegistry;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/**
 * Counts each limit's blocked keys for the meters. One scrape asks Redis once, and only about limits that may have
 * some.
 */
public final class BlockCounts {

    private static final long REUSED_NANOS = TimeUnit.SECONDS.toNanos(1);

    private final LimitRegistry limits;
    private final LimitEngine engine;
    private final Map<NamedLimit, CompletableFuture<Double>> counts = new HashMap<>();
    private long askedNanos;

    public BlockCounts(LimitRegistry limits, LimitEngine engine) {
        this.limits = limits;
        this.engine = engine;
    }

    /** Blocks for a round trip, and gives NaN in an outage. */
    synchronized double of(NamedLimit limit) {
        if (!limit.looksForBlocks()) {
            return 0;
        }
        if (!counts.containsKey(limit) || System.nanoTime() - askedNanos > REUSED_NANOS) {
            for (NamedLimit each : limits.all()) {
                if (each.equals(limit) || each.looksForBlocks()) {
                    counts.put(
                            each,
                            engine.blocks(each)
                                    .handle((blocks, failure) -> failure == null ? blocks.size() : Double.NaN));
                }
            }
            Futures.join(Futures.all(counts.values()));
            askedNanos = System.nanoTime();
        }
        return Futures.join(requireNonNull(counts.get(limit)));
    }
}
