package dev.weir.cache.internal.remote;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.weir.cache.internal.local.Stamps;
import dev.weir.cache.internal.model.EntryAddress;
import dev.weir.cache.internal.model.InvalidationTarget;
import dev.weir.cache.internal.model.KeyLayout;
import dev.weir.cache.internal.model.TableNames;
import dev.weir.cache.internal.model.Writers;
import dev.weir.cache.internal.remote.Partitions.Partition;
import dev.weir.internal.async.Futures;
import dev.weir.internal.redis.Args;
import dev.weir.internal.redis.RedisGateway;
import dev.weir.internal.redis.Script;
import dev.weir.internal.redis.ScriptReply;
import dev.weir.internal.redis.SharedScript;
import dev.weir.internal.redis.Traffic;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;

/** The Java side of the scripts that read and write one entry. Each script names its arguments and its reply. */
final class EntryScripts {

    /** With no lease to renew it, a fence must last through a load and its transaction. */
    private static final long UNLEASED_FENCE_MILLIS = 120_000;

    /** Marks last this long, as in {@code common.lua}, less a margin. */
    private static final long MARK_NANOS = TimeUnit.MILLISECONDS.toNanos(9_500);

    /** A change is heard of within this long of its mark. One that is heard later has lost its mark. */
    private static final long MESSAGE_MICROS = 1_000_000;

    /** Fills that nobody waits for are bounded by these two. */
    private static final int MOST_FILLS_UNAWAITED = 1_000;

    private static final int LARGEST_FILL_UNAWAITED = 16_384;

    /** The actions of {@code read.lua}. */
    enum Action {
        PEEK,
        MARKS,
        VERSIONS,
        FENCE,
        LEASE,
        RETRY;

        private final String word = name().toLowerCase(Locale.ROOT);
    }

    private final RedisGateway gateway;
    private final KeyLayout layout;
    private final Partitions partitions;
    private final Stamps stamps;
    private final InvalidationChannel channel;
    private final RedisInvalidator invalidator;
    private final Failovers failovers;
    private final SharedScript read;
    private final SharedScript fill;
    private final SharedScript put;
    private final SharedScript edit;
    private final SharedScript tables;
    private final AtomicInteger readsInFlight = new AtomicInteger();
    private final Frequency fills = new Frequency();

    /** The fills that their callers do not wait for, by key. This node's next call on such a key does. */
    private final Map<String, CompletableFuture<?>> unawaited = new ConcurrentHashMap<>();

    EntryScripts(
            RedisGateway gateway,
            KeyLayout layout,
            Partitions partitions,
            Stamps stamps,
            InvalidationChannel channel,
            RedisInvalidator invalidator,
            Failovers failovers) {
        this.gateway = gateway;
        this.layout = layout;
        this.partitions = partitions;
        this.stamps = stamps;
        this.channel = channel;
        this.invalidator = invalidator;
        this.failovers = failovers;
        this.read = gateway.share(Script.of(getClass(), "common.lua", "read.lua"), Traffic.CACHE_READS);
        this.fill = gateway.share(Script.of(getClass(), "common.lua", "fill.lua"), Traffic.CACHE_WRITES);
        this.put = gateway.share(Script.of(getClass(), "common.lua", "put.lua"), Traffic.CACHE_WRITES);
        this.edit = gateway.share(Script.of(getClass(), "common.lua", "edit.lua"), Traffic.CACHE_WRITES);
        this.tables = gateway.share(Script.of(getClass(), "common.lua", "tables.lua"), Traffic.CACHE_READS);
    }

    /**
     * Whether no other read is in flight. A peek then sends a {@code GET} and an {@code HMGET}, which is quicker than a
     * script. Many reads at once are cheaper in one script.
     */
    boolean isIdle() {
        return readsInFlight.get() == 0;
    }

    CompletableFuture<Fetched> peek(EntryAddress address) {
        Partition partition = partitions.of(address);
        return whenSafe(address, partition, () -> {
            if (!isIdle() || !partition.clock.isRecent(System.nanoTime())) {
                return run(address, partition, Action.PEEK);
            }
            CompletableFuture<List<List<Object>>> asked = gateway.read(commandsFor(address));
            readsInFlight.incrementAndGet();
            return asked.whenComplete((replies, failure) -> readsInFlight.decrementAndGet())
                    .thenCompose(replies -> replies.isEmpty()
                            ? run(address, partition, Action.PEEK)
                            : completedFuture(Fetched.ofPlain(replies, partition.clock.micros(System.nanoTime()))));
        });
    }

    private List<List<String>> commandsFor(EntryAddress address) {
        List<String> keys = partitions.keysOf(address);
        List<List<String>> commands = new ArrayList<>(keys.size());
        for (String key : keys) {
            commands.add(
                    commands.isEmpty()
                            ? List.of("GET", key)
                            : List.of("HMGET", key, KeyLayout.versionField(address), "#epoch"));
        }
        return commands;
    }

    /** Takes the last two arguments of {@code read.lua}. */
    CompletableFuture<Fetched> read(EntryAddress address, Action action, String token, byte[] seenOrWriter) {
        Partition partition = partitions.of(address);
        return whenSafe(address, partition, () -> run(address, partition, action, token, seenOrWriter));
    }

    private CompletableFuture<Fetched> run(EntryAddress address, Partition partition, Action action, Object... more) {
        long life = action == Action.LEASE ? LoadLeases.FENCE_MILLIS : UNLEASED_FENCE_MILLIS;
        List<byte[]> args = Args.list(more);
        // Settings are one argument, as Redis spends time on each.
        args.add(
                0,
                Args.of(address.shape() + " " + KeyLayout.versionField(address) + " " + partition.serverId + " "
                        + action.word + " " + life));
        return fetch(read, partition, partitions.keysOf(address), args);
    }

    int partitionOf(EntryAddress address) {
        return partitions.of(address).number;
    }

    EntryAddress addressOfTables(List<String> names) {
        return layout.addressOfTables(names);
    }

    /** Runs {@code tables.lua} for what {@link #addressOfTables} gave. */
    CompletableFuture<Fetched> readTables(EntryAddress address, String token, long lifeMillis) {
        Partition partition = partitions.of(address);
        List<String> keys = List.of(partition.key, partition.keyOf(address.key()));
        return whenSafe(address, partition, () -> {
            List<byte[]> args = Args.list(token, partition.serverId, lifeMillis);
            address.tables().stream()
                    .filter(table -> !table.equals(TableNames.WATCHED))
                    .forEach(table -> args.add(Args.of(table)));
            return fetch(tables, partition, keys, args);
        });
    }

    private CompletableFuture<Fetched> fetch(
            SharedScript script, Partition partition, List<String> keys, List<byte[]> args) {
        long sent = System.nanoTime();
        CompletableFuture<List<Object>> asked = script.run(keys, args);
        readsInFlight.incrementAndGet();
        return asked.handle((table, failure) -> {
            readsInFlight.decrementAndGet();
            if (failure != null) {
                throw new CompletionException(failure);
            }
            Fetched fetched = Fetched.of(table);
            partition.clock.heard(fetched.nowMicros(), sent, System.nanoTime());
            return fetched;
        });
    }

    /** Gives whether the body was stored. */
    CompletableFuture<Boolean> fill(EntryAddress address, String fence, long lifeMillis, byte[] body) {
        byte[] string = ByteBuffer.allocate(2 + body.length)
                .put((byte) '2')
                .put((byte) '\n')
                .put(body)
                .array();
        return whenSafe(
                        address,
                        partitions.of(address),
                        () -> fill.run(
                                partitions.keysOf(address),
                                Args.list(KeyLayout.versionField(address), fence, lifeMillis, string)))
                .thenApply(List::isEmpty);
    }

    /**
     * Returns whether a caller may return before its fill is stored. Only a node with more than 250 fills a second
     * allows that, as other nodes can miss the entry for a moment.
     */
    @SuppressWarnings("FutureReturnValueIgnored")
    boolean leaveBehind(EntryAddress address, int bytes, CompletableFuture<?> filling) {
        if (!fills.count() || bytes > LARGEST_FILL_UNAWAITED || unawaited.size() >= MOST_FILLS_UNAWAITED) {
            return false;
        }
        unawaited.put(address.key(), filling);
        filling.whenComplete((done, failure) -> unawaited.remove(address.key(), filling));
        return true;
    }

    CompletableFuture<?> unawaitedFills() {
        return Futures.all(unawaited.values());
    }

    /** Gives whether the body was stored. */
    CompletableFuture<Boolean> put(
            EntryAddress address, String writer, long beganMicros, boolean overtaken, long lifeMillis, byte[] body) {
        Partition partition = partitions.of(address);
        List<InvalidationTarget> entry = List.of(layout.entry(address));

        String message = channel.message(entry);
        List<byte[]> args =
                Args.list(writer, beganMicros, overtaken, lifeMillis, body, layout.channelsOf(entry), message);
        Supplier<CompletableFuture<Boolean>> send = () -> {
            long sent = System.nanoTime();
            return put.run(partitions.keysOf(address), args).thenCompose(table -> {
                ScriptReply reply = new ScriptReply(table);
                boolean stored = reply.number() == 1;
                long micros = reply.number();
                partition.clock.heard(micros, sent, System.nanoTime());
                if (stored || !Writers.isByHand(writer)) {
                    failovers.remember(partition, entry, micros);
                }
                return channel.ensurePublished(entry, reply.bytes()).thenApply(published -> stored);
            });
        };
        return whenSafe(address, partition, send);
    }

    CompletableFuture<?> edit(EntryAddress address, List<byte[]> args) {
        return edit.run(partitions.keysOf(address), args);
    }

    /** Returns the time, at a {@link System#nanoTime()}, on the server of an entry that has been read. */
    long micros(EntryAddress address, long nanos) {
        return partitions.of(address).clock.micros(nanos);
    }

    /**
     * Whether an entry may have changed between a {@link System#nanoTime()} and a reply. The marks say so exactly. What
     * this node has heard makes up for a mark that has expired or was evicted, or that an older node never left.
     */
    boolean mayHaveChanged(EntryAddress address, Fetched reply, long sinceNanos) {
        if (reply.changedMicros() > micros(address, sinceNanos)
                || (System.nanoTime() - sinceNanos > MARK_NANOS && !channel.isUpSince(sinceNanos))) {
            return true;
        }
        long heard = stamps.recent().last(address, Writers.ANY);
        return heard > sinceNanos
                && (channel.heardUnmarkedSince(sinceNanos)
                        || micros(address, heard) - reply.latestMicros() > MESSAGE_MICROS);
    }

    /** No script sees an entry whose invalidation is undelivered, or a server that has not been checked. */
    private <T> CompletableFuture<T> whenSafe(
            EntryAddress address, Partition partition, Supplier<CompletableFuture<T>> call) {
        Supplier<CompletableFuture<T>> safe =
                () -> invalidator.backlogs().afterDelivery(address, () -> failovers.afterCheck(partition, call));
        CompletableFuture<?> filling = unawaited.get(address.key());
        return filling == null
                ? safe.get()
                : filling.handle((done, failure) -> true).thenCompose(done -> safe.get());
    }
}
