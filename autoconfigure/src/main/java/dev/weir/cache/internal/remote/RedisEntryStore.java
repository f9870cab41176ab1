package dev.weir.cache.internal.remote;

import static dev.weir.internal.redis.RedisUnavailableException.isOutage;
import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.weir.cache.internal.codec.ValueCodec.Encoded;
import dev.weir.cache.internal.local.Stamps;
import dev.weir.cache.internal.local.Stamps.Watch;
import dev.weir.cache.internal.model.CacheClock;
import dev.weir.cache.internal.model.CachePolicy;
import dev.weir.cache.internal.model.CacheStats;
import dev.weir.cache.internal.model.EntryAddress;
import dev.weir.cache.internal.model.InvalidationTarget;
import dev.weir.cache.internal.model.KeyLayout;
import dev.weir.internal.async.Futures;
import dev.weir.internal.redis.Args;
import dev.weir.internal.redis.RedisGateway;
import dev.weir.internal.redis.RedisUnavailableException;
import dev.weir.internal.redis.RedisUnavailableException.Reason;
import dev.weir.internal.redis.Script;
import dev.weir.internal.redis.ScriptReply;
import dev.weir.internal.redis.SharedScript;
import dev.weir.internal.redis.Traffic;
import java.nio.charset.StandardCharsets;
import java.security.SecureRandom;
import java.util.HexFormat;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.atomic.AtomicLong;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The Java side of the scripts that read and fill entries. Each script names its arguments and its reply. */
@SuppressWarnings("FutureReturnValueIgnored") // Nothing waits for a late release.
public final class RedisEntryStore implements EntryStore {

    /** With no lease to renew it, a fence must last through a load and its transaction. */
    private static final long UNLEASED_FENCE_MILLIS = 120_000;

    private static final Pattern TAG = Pattern.compile("[!-z~]{1,128}");

    /** The statuses of {@code read.lua}, in the order of their numbers. */
    private enum Status {
        FOUND,
        MISSING,
        LEASED,
        FENCED,
        BUSY,
        OTHER_TAGS
    }

    private static final Status[] STATUSES = Status.values();

    private final KeyLayout layout;
    private final Stamps stamps;
    private final InvalidationChannel channel;
    private final RedisInvalidator invalidator;
    private final CacheClock clock;
    private final LoadLeases leases;
    private final SharedScript peekScript;
    private final SharedScript readScript;
    private final SharedScript fillScript;

    /** Tokens must only differ from all others, on any node: a count from a random 64-bit start does that. */
    private final AtomicLong tokens = new AtomicLong(new SecureRandom().nextLong());

    public RedisEntryStore(
            RedisGateway gateway,
            KeyLayout layout,
            Stamps stamps,
            InvalidationChannel channel,
            RedisInvalidator invalidator,
            CacheClock clock,
            ScheduledExecutorService timer) {
        this.layout = layout;
        this.stamps = stamps;
        this.channel = channel;
        this.invalidator = invalidator;
        this.clock = clock;
        this.leases = new LoadLeases(gateway, layout, timer);
        this.peekScript = gateway.share(Script.of(EntryStore.class, "peek.lua"), Traffic.CACHE_READS);
        this.readScript = gateway.share(Script.of(EntryStore.class, "common.lua", "read.lua"), Traffic.CACHE_READS);
        this.fillScript = gateway.share(Script.of(EntryStore.class, "common.lua", "fill.lua"), Traffic.CACHE_WRITES);
    }

    @Override
    public CompletableFuture<Read> read(EntryAddress address, Mode mode, CachePolicy policy, CacheStats stats) {
        if (mode != Mode.PEEK) {
            return read(address, mode, mode.ignoresStored() ? "none" : "any", policy, stats);
        }
        // With the local level off every call peeks, so a plain hit and a plain absence have a cheaper script.
        Watch watch = policy.hasLocalLevel() ? stamps.watch(address) : stamps.withoutStamps(address);
        return run(peekScript, address, Args.list(address.shape(), address.cache()))
                .handle((reply, failure) ->
                        isOutage(failure) ? new Read.Unavailable(watch) : plainRead(new ScriptReply(reply), watch))
                .thenCompose(
                        plain -> plain != null ? completedFuture(plain) : read(address, mode, "any", policy, stats));
    }

    /** Returns null if {@code read.lua} must look at the entry. */
    private @Nullable Read plainRead(ScriptReply reply, Watch watch) {
        byte[] entry = reply.bytes();
        byte[] versions = reply.bytes();
        if (entry == null || versions == null) {
            return entry == null ? new Read.Miss(watch, null) : null;
        }
        long now = clock.millis(reply.number());
        Read.Stored fresh =
                EntryHeader.ifFresh(entry, versions, Args.of(watch.address().joinedTags()), now);
        return fresh == null ? null : new Read.Hit(watch, fresh);
    }

    private CompletableFuture<Read> read(
            EntryAddress address, Mode mode, String accept, CachePolicy policy, CacheStats stats) {
        Watch watch = stamps.watch(address);
        String shape = mode == Mode.PUT ? "put" : address.shape();
        String action = switch (mode) {
            case PEEK, STALE -> "peek";
            case LEASE, LEASE_IF_MISSING -> "lease";
            case RETRY -> "retry";
            case FENCE, FENCE_OR_REFRESH, REPLACE, PUT -> "fence";
        };
        String token = HexFormat.of().toHexDigits(tokens.incrementAndGet());
        long refreshMillis = mode.reloadsDue() ? policy.refreshAfter().toMillis() : 0;
        long fenceMillis = action.equals("lease") ? LoadLeases.FENCE_MILLIS : UNLEASED_FENCE_MILLIS;
        String settings = firstSettings(shape, address) + " " + accept + " " + refreshMillis + " " + action + " "
                + LoadLeases.LEASE_MILLIS + " " + fenceMillis;
        CompletableFuture<List<Object>> asked =
                run(readScript, address, Args.list(settings, address.joinedTags(), token));
        boolean mayTakeLease = (action.equals("lease") || mode == Mode.RETRY) && !asked.isCompletedExceptionally();
        return asked.handle((table, failure) -> {
                    if (mayTakeLease
                            && failure != null
                            && !RedisUnavailableException.hasReason(failure, Reason.ERROR_REPLY)) {
                        // A script that timed out may still take the lease, for which every node would then wait.
                        leases.release(address, token, "");
                    }
                    return isOutage(failure) ? null : new ScriptReply(table);
                })
                .thenCompose(reply -> {
                    if (reply == null) {
                        return completedFuture(new Read.Unavailable(watch));
                    }
                    Status status = STATUSES[(int) reply.number()];
                    return status == Status.OTHER_TAGS
                            ? read(withStoredTags(address, requireNonNull(reply.bytes())), mode, "own", policy, stats)
                            : completedFuture(toRead(status, reply, watch, token, stats));
                });
    }

    private static Read toRead(Status status, ScriptReply reply, Watch watch, String token, CacheStats stats) {
        byte[] fenceOrHolder = reply.bytes();
        byte[] entry = reply.bytes();
        long ageMillis = reply.number();
        long remainingMillis = reply.number();
        long corrupt = reply.number();
        if (corrupt != 0) {
            stats.unreadable.increment();
        }
        Read.Stored stored = entry == null ? null : new Read.Stored(entry, ageMillis, remainingMillis);
        return switch (status) {
            case FOUND -> new Read.Hit(watch, requireNonNull(stored));
            case BUSY -> new Read.Busy(watch, requireNonNull(fenceOrHolder));
            case LEASED -> new Read.Claimed(watch, stored, requireNonNull(fenceOrHolder), token);
            case FENCED -> new Read.Claimed(watch, stored, requireNonNull(fenceOrHolder), null);
            case MISSING, OTHER_TAGS -> new Read.Miss(watch, stored);
        };
    }

    /** An entry with more tags than its reader knows, as with the injected API, is checked against them all. */
    private static EntryAddress withStoredTags(EntryAddress address, byte[] storedTags) {
        List<String> tags = List.of(new String(storedTags, StandardCharsets.ISO_8859_1).split(" ", -1));
        boolean usable = tags.size() <= EntryAddress.MAX_TAGS
                && tags.stream().allMatch(TAG.asMatchPredicate())
                && tags.containsAll(address.tags());
        return usable ? address.withTags(tags) : address;
    }

    @Override
    public CompletableFuture<Fill> fill(Read.Claimed claim, byte[] value, long ttlMillis, CachePolicy policy) {
        return write(claim, value, ttlMillis, policy, "");
    }

    @Override
    public CompletableFuture<?> put(Read fenced, Encoded<?> value, long ttlMillis, CachePolicy policy) {
        InvalidationTarget entry = layout.entry(fenced.watch().address());
        if (!(fenced instanceof Read.Claimed claim)) {
            invalidator.missed(entry);
            return Futures.DONE;
        }
        return write(claim, value.bytes(), ttlMillis, policy, channel.message(List.of(entry)))
                .whenComplete((fill, failure) -> {
                    if (failure != null || fill == Fill.UNAVAILABLE) {
                        invalidator.missed(entry);
                    } else {
                        stamps.breakStamp(entry.id());
                    }
                });
    }

    private CompletableFuture<Fill> write(
            Read.Claimed claim, byte[] value, long ttlMillis, CachePolicy policy, String putMessage) {
        EntryAddress address = claim.watch().address();
        String settings = firstSettings(address.shape(), address) + " "
                + policy.staleIfError().toMillis();
        List<byte[]> args = Args.list(settings, address.joinedTags(), claim.fence(), ttlMillis, value);
        if (!putMessage.isEmpty()) {
            args.addAll(Args.list(layout.channel(), putMessage));
        }
        return run(fillScript, address, args)
                .thenCompose(table -> {
                    ScriptReply reply = new ScriptReply(table);
                    Fill fill = reply.number() == 1 ? Fill.STORED : Fill.SUPERSEDED;
                    return channel.ensurePublished(putMessage, reply.bytes()).thenApply(published -> fill);
                })
                .handle((fill, failure) -> isOutage(failure) ? Fill.UNAVAILABLE : fill);
    }

    @Override
    public Renewal keepLease(Read read) {
        return read instanceof Read.Claimed claim && claim.lease() != null
                ? leases.keep(claim.watch().address(), claim.lease())
                : Renewal.NONE;
    }

    @Override
    public CompletableFuture<?> release(Read read, boolean discard) {
        boolean discards = discard && read.stored() != null;
        if (!(read instanceof Read.Claimed claim) || (claim.lease() == null && !discards)) {
            return Futures.DONE;
        }
        String token = Objects.requireNonNullElse(claim.lease(), "");
        return leases.release(
                claim.watch().address(), token, discards ? new String(claim.fence(), StandardCharsets.US_ASCII) : "");
    }

    /** Settings are one argument, as Redis spends time on each. Those of {@code read.lua} and {@code fill.lua} begin alike. */
    private String firstSettings(String shape, EntryAddress address) {
        return shape + " " + address.cache() + " " + clock.nowForScript();
    }

    private CompletableFuture<List<Object>> run(SharedScript script, EntryAddress address, List<byte[]> args) {
        return invalidator.afterBacklog(address, () -> script.run(layout.keys(address), args));
    }
}
