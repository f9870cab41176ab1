package dev.weir.cache.internal.remote;

import dev.weir.cache.internal.local.LocalCache;
import dev.weir.cache.internal.local.Stamps;
import dev.weir.cache.internal.model.CacheClock;
import dev.weir.cache.internal.model.CachePolicy;
import dev.weir.cache.internal.model.CacheStats;
import dev.weir.cache.internal.model.EntryAddress;
import dev.weir.cache.internal.model.EntryInfo;
import dev.weir.cache.internal.model.InvalidationTarget;
import dev.weir.cache.internal.model.KeyLayout;
import dev.weir.cache.internal.model.SharedKeys;
import dev.weir.cache.internal.model.Writers;
import dev.weir.internal.async.Futures;
import dev.weir.internal.config.Problems;
import dev.weir.internal.redis.Args;
import dev.weir.internal.redis.RedisGateway;
import dev.weir.internal.redis.RedisRejectedException;
import dev.weir.internal.redis.RedisUnavailableException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Assembles the parts that talk to Redis, and runs their upkeep. */
@SuppressWarnings("FutureReturnValueIgnored") // Nothing waits for upkeep.
public final class RedisBackend {

    private final RedisGateway gateway;
    private final KeyLayout layout;
    private final Stamps stamps;
    private final CacheClock clock;
    private final InvalidationChannel channel;
    final RedisInvalidator invalidator;
    private final EntryScripts scripts;
    private final LoadLeases leases;
    private final Reclaimer reclaimer;
    private final Failovers failovers;

    /** Tells this node's puts into its own memory from other nodes' changes. */
    private final String writer = Writers.newToken();

    /** An application that has no cache sends Redis nothing for them. */
    private volatile boolean hasCaches;

    private volatile boolean shares;

    /**
     * @param scan gives the keys that match a pattern
     * @param onDelivered hears of each target that this node has invalidated
     * @param onOldNodes hears of each that a node of format 1 has
     */
    public RedisBackend(
            RedisGateway gateway,
            KeyLayout layout,
            Stamps stamps,
            CacheClock clock,
            ScheduledExecutorService timer,
            Function<String, Stream<String>> scan,
            Consumer<InvalidationTarget> onDelivered,
            Consumer<InvalidationTarget> onOldNodes) {
        this.gateway = gateway;
        this.clock = clock;
        this.layout = layout;
        this.stamps = stamps;
        channel = new InvalidationChannel(gateway, layout, stamps);
        Partitions partitions = new Partitions(layout, gateway::isSharded);
        InvalidationScript script = new InvalidationScript(gateway, layout, partitions, channel);
        failovers = new Failovers(gateway, layout, partitions, stamps, channel, script);
        invalidator =
                new RedisInvalidator(gateway, layout, partitions, stamps, channel, script, failovers, onDelivered);
        scripts = new EntryScripts(gateway, layout, partitions, stamps, channel, invalidator, failovers);
        leases = new LoadLeases(gateway, partitions, timer);
        reclaimer = new Reclaimer(layout, scripts, scan);
        channel.subscribe(layout.channel(), onOldNodes);
        Runnable catchUp = () -> {
            failovers.checkAll();
            invalidator.deliverBacklogs();
        };
        gateway.onRecovery(catchUp);
        every(500, timer, catchUp);
        every(100, timer, () -> invalidator.allGuards().forEach(RedisGuards::removeEnded));
        every(1_000, timer, () -> invalidator.allGuards().forEach(RedisGuards::renew));
        every(1_000, timer, () -> {
            if (hasCaches) {
                carryOutOverdueGuards(layout.everything());
            }
            if (shares) {
                carryOutOverdueGuards(SharedKeys.EVERYTHING);
            }
        });
        // If the only node died during a write, its guards must be carried out before this one serves anything.
        carryOutOverdueGuards(layout.everything()).join();
    }

    private CompletableFuture<?> carryOutOverdueGuards(InvalidationTarget of) {
        return invalidator
                .guardsOf(of)
                .carryOutOverdue(targets -> invalidator.invalidate(targets, Writers.ANY))
                .handle((done, failure) -> true);
    }

    /** Call it before a shared cache is used. Until then, Redis need not allow their keys and their channel. */
    public synchronized void share() {
        if (!shares) {
            Throwable refusal = gateway.poll("ZCOUNT", SharedKeys.GUARDS, "-inf", "+inf")
                    .handle((count, failure) -> failure)
                    .join();
            if (refusal != null && Futures.cause(refusal) instanceof RedisRejectedException rejected) {
                Problems problems = new Problems();
                problems.add(
                        "weir.spring-cache.enabled",
                        "Redis refuses the keys of the caches that Weir inherits from a RedisCacheManager ("
                                + rejected.getMessage() + "). Give its user ~weir::* and &weir::*");
                problems.throwIfAny();
            }
            failovers.share();
            channel.subscribe(SharedKeys.CHANNEL, target -> {});
            carryOutOverdueGuards(SharedKeys.EVERYTHING).join();
            shares = true;
        }
    }

    private static void every(long millis, ScheduledExecutorService timer, Runnable task) {
        // A throw would end the task for good.
        timer.scheduleWithFixedDelay(() -> Futures.DONE.thenRun(task), millis, millis, TimeUnit.MILLISECONDS);
    }

    public EntryStore newStore(LocalCache local, Supplier<CachePolicy> policy, CacheStats stats) {
        hasCaches = true;
        return new RedisEntryStore(
                new RedisRead.Parts(layout, invalidator, scripts, leases, stamps, clock, stats), local, policy);
    }

    /** Tells the other nodes of a put into this one's memory. */
    CompletableFuture<?> announce(InvalidationTarget entry) {
        return invalidator.announce(List.of(entry), writer);
    }

    /** Whether their messages may have been missed since a {@link System#nanoTime()}. */
    boolean mayHaveMissed(long sinceNanos) {
        return channel.cameUpAfter(sinceNanos);
    }

    /** Asks Redis whether they have changed the entry since a {@link System#nanoTime()}. False in an outage. */
    CompletableFuture<Boolean> haveChanged(EntryAddress address, long sinceNanos) {
        CompletableFuture<Boolean> entry =
                isMarked(address, scripts.read(address, EntryScripts.Action.MARKS, "", Args.of(writer)), sinceNanos);
        EntryAddress tables = layout.addressOfTables(address.tables());
        return address.tables().isEmpty()
                ? entry
                : entry.thenCombine(
                        isMarked(tables, scripts.readTables(tables, "", 0), sinceNanos), Boolean::logicalOr);
    }

    private CompletableFuture<Boolean> isMarked(
            EntryAddress address, CompletableFuture<Fetched> marks, long sinceNanos) {
        return marks.handle((reply, failure) -> !RedisUnavailableException.isOutage(failure)
                && reply.changedMicros() > scripts.micros(address, sinceNanos));
    }

    /** Describes what Redis has under an address. It fails in an outage. */
    public CompletableFuture<List<EntryInfo>> describe(EntryAddress address, CachePolicy policy) {
        return new EntryInspector(scripts, clock).describe(address, policy);
    }

    /** Frees, in the background, the memory of a cleared cache's entries. */
    public void reclaim(String cacheId) {
        reclaimer.reclaim(cacheId);
    }

    public void close() {
        reclaimer.close();
        scripts.unawaitedFills().handle((done, failure) -> true).join();
        invalidator.flush();
    }
}
