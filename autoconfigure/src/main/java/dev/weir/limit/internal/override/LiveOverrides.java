package dev.weir.limit.internal.override;

import static dev.weir.internal.redis.RedisUnavailableException.isOutage;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.weir.internal.async.Futures;
import dev.weir.limit.internal.model.LimitClock;
import dev.weir.limit.internal.model.NamedLimit;
import dev.weir.limit.internal.model.OverrideTable;
import dev.weir.limit.internal.model.Overrides;
import dev.weir.limit.internal.override.OverrideStore.Operation;
import dev.weir.limit.internal.override.OverrideStore.Snapshot;
import dev.weir.limit.internal.rate.LimitTerms;
import java.time.Duration;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/**
 * Changes overrides in the store, and keeps this node's {@link OverrideTable} in step with it. Nodes poll for a new
 * version, which needs no subscription and misses nothing after an outage. A call never waits for any of this.
 */
public final class LiveOverrides {

    public static final Duration POLL_INTERVAL = Duration.ofMillis(400);

    private static final Log LOG = LogFactory.getLog(LiveOverrides.class);

    /** The time in which every node that reaches Redis has polled and read. */
    private static final Duration SPREAD = POLL_INTERVAL.plusMillis(300);

    /** Nodes look for blocks for this much longer than one lasts, so that a run of blocks is announced only once. */
    private static final long SPARE_BLOCK_MICROS = TimeUnit.MINUTES.toMicros(1);

    /** A node that dies is counted for this long, and a live one renews its field when half of that is left. */
    private static final long NODE_LIFE_MICROS = TimeUnit.MINUTES.toMicros(5);

    private final String nodeField = OverrideFormat.NODE + UUID.randomUUID();
    private final OverrideStore store;
    private final OverrideTable table;
    private final LimitClock clock;
    private final AtomicLong sent = new AtomicLong();
    private final AtomicBoolean polling = new AtomicBoolean();
    private final AtomicBoolean warned = new AtomicBoolean();

    /** The {@link System#nanoTime} at which this node heard that a limit has blocks, by its canonical name. */
    private final Map<String, Long> heardOfBlocks = new ConcurrentHashMap<>();

    private long applied;
    private volatile String version = "";
    private volatile long countedUntil = Long.MIN_VALUE;

    public LiveOverrides(OverrideStore store, OverrideTable table, LimitClock clock) {
        this.store = store;
        this.table = table;
        this.clock = clock;
    }

    /**
     * Reads the overrides if they have changed. It never fails: in an outage, the known ones hold until they expire.
     */
    public CompletableFuture<?> poll() {
        if (!polling.compareAndSet(false, true)) {
            return Futures.DONE;
        }
        long order = sent.incrementAndGet();
        return Futures.start(() -> store.readIfChanged(version))
                .thenAccept(changed -> changed.ifPresent(snapshot -> apply(order, snapshot)))
                .handle((done, failure) -> {
                    polling.set(false);
                    return isOutage(failure);
                })
                .exceptionally(this::warnOnce);
    }

    private boolean warnOnce(Throwable rejected) {
        if (!warned.getAndSet(true)) {
            LOG.warn(
                    "Redis does not let this node use the overrides of limits. This is logged once.",
                    Futures.cause(rejected));
        }
        return false;
    }

    /** Takes a key as {@link Overrides#byKey} has it, and gives whether Redis was reached. */
    public CompletableFuture<Boolean> put(NamedLimit limit, String key, LimitTerms terms, long micros) {
        return change(Operation.PUT, OverrideFormat.field(limit, key), OverrideFormat.write(terms), micros);
    }

    public CompletableFuture<Boolean> remove(NamedLimit limit, String key) {
        return change(Operation.REMOVE, OverrideFormat.field(limit, key), "", 0);
    }

    public CompletableFuture<Boolean> clear() {
        return change(Operation.CLEAR, "", "", 0);
    }

    /**
     * Tells all nodes to look for a limit's blocks while one of this length lasts.
     *
     * @param untilHeard whether to complete only once they have all had the time to hear
     */
    public CompletableFuture<Boolean> announceBlock(NamedLimit limit, long micros, boolean untilHeard) {
        CompletableFuture<Boolean> announced = limit.expectsBlocksFor(micros)
                ? completedFuture(true)
                : change(Operation.EXTEND, OverrideFormat.blocksField(limit), "", micros + SPARE_BLOCK_MICROS);
        return announced.thenCompose(reached -> {
            long now = System.nanoTime();
            long left = heardOfBlocks.getOrDefault(limit.canonicalName(), now) + SPREAD.toNanos() - now;
            return reached && untilHeard && store.isShared() && left > 0
                    ? new CompletableFuture<Boolean>().completeOnTimeout(true, left, TimeUnit.NANOSECONDS)
                    : completedFuture(reached);
        });
    }

    /**
     * Has this node counted among those that share the outbound limits in an outage. If it was not counted yet and
     * there are others, it completes once they have had the time to hear of it.
     */
    public CompletableFuture<Boolean> countThisNode() {
        if (clock.local() + NODE_LIFE_MICROS / 2 < countedUntil || !store.isShared()) {
            return completedFuture(true);
        }
        return change(Operation.EXTEND, nodeField, "", NODE_LIFE_MICROS)
                .thenCompose(reached -> reached && table.nodes() > 1
                        ? new CompletableFuture<Boolean>()
                                .completeOnTimeout(true, SPREAD.toNanos(), TimeUnit.NANOSECONDS)
                        : completedFuture(reached))
                .exceptionally(this::warnOnce);
    }

    public CompletableFuture<Boolean> stopCountingThisNode() {
        return countedUntil == Long.MIN_VALUE
                ? completedFuture(true)
                : change(Operation.REMOVE, nodeField, "", 0).exceptionally(this::warnOnce);
    }

    private CompletableFuture<Boolean> change(Operation operation, String field, String text, long micros) {
        long order = sent.incrementAndGet();
        return store.run(operation, field, text, micros)
                .thenAccept(snapshot -> apply(order, snapshot))
                .handle((done, failure) -> !isOutage(failure));
    }

    /** The answer to an earlier request may come late, and must not undo a later change. */
    private synchronized void apply(long order, Snapshot snapshot) {
        if (order > applied) {
            applied = order;
            Map<String, Overrides> byName = OverrideFormat.read(snapshot.fields(), clock);
            heardOfBlocks.keySet().retainAll(byName.keySet());
            for (String name : byName.keySet()) {
                Overrides before = table.of(name);
                if (before == null || !before.expectsBlocksFor(TimeUnit.MICROSECONDS.convert(SPREAD))) {
                    heardOfBlocks.put(name, System.nanoTime());
                }
            }
            table.replace(byName);
            countNodes(snapshot.fields());
            version = snapshot.version();
        }
    }

    /** If this node's field is missing, Redis has lost the others' too, as in a restart. So the last count stands. */
    private void countNodes(Map<String, OverrideStore.Field> fields) {
        OverrideStore.Field own = fields.get(nodeField);
        countedUntil = own == null ? Long.MIN_VALUE : clock.local() + own.timeLeft();
        if (own != null) {
            table.sawNodes((int) fields.keySet().stream()
                    .filter(field -> field.startsWith(OverrideFormat.NODE))
                    .count());
        }
    }
}
