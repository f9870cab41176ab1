package dev.weir.cache.internal.remote;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.weir.cache.internal.local.Stamps;
import dev.weir.cache.internal.local.Stamps.Watch;
import dev.weir.cache.internal.model.CacheClock;
import dev.weir.cache.internal.model.CachePolicy;
import dev.weir.cache.internal.model.CacheStats;
import dev.weir.cache.internal.model.EntryAddress;
import dev.weir.cache.internal.model.KeyLayout;
import dev.weir.cache.internal.model.Writers;
import dev.weir.cache.internal.remote.EntryStore.Mode;
import dev.weir.internal.redis.RedisUnavailableException;
import dev.weir.internal.redis.RedisUnavailableException.Reason;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * One read of an entry in Redis. Redis hands over what is stored, and this class judges it, so that Lua has no records
 * to parse. If that is no hit, it asks for the claim and says which body it has rejected.
 */
@SuppressWarnings("FutureReturnValueIgnored") // Nothing waits for a late release, or for the record of a read.
final class RedisRead {

    private static final Pattern TAG = Pattern.compile("[!-z~]{1,128}");
    private static final byte[] NOTHING_SEEN = {};
    private static final byte[] ANY_BODY = {'*'};

    /** After this many, the entry is claimed whatever it holds. */
    private static final int MOST_BODIES_REJECTED = 3;

    /** What the reads and puts of one cache work with. */
    record Parts(
            KeyLayout layout,
            Invalidator invalidator,
            EntryScripts scripts,
            LoadLeases leases,
            Stamps stamps,
            CacheClock clock,
            CacheStats stats) {

        /** Returns the time for a new record, on the server of an entry that has been read. */
        long nowMillis(EntryAddress address) {
            return clock.millis(scripts.micros(address, System.nanoTime()) / 1000);
        }
    }

    private final Parts parts;
    private final CachePolicy policy;
    private final Mode mode;
    private final int skip;
    private EntryAddress address;
    private Watch watch;
    private boolean followedTags;
    private int rejected;
    private final List<EntryRecord> passedOver = new ArrayList<>(0);
    private final List<EntryRecord> others = new ArrayList<>(0);
    private Read.@Nullable Stored stored;

    RedisRead(Parts parts, CachePolicy policy, EntryAddress address, Mode mode, int skip) {
        this.skip = skip;
        this.parts = parts;
        this.policy = policy;
        this.mode = mode;
        this.address = address;
        this.watch = watch();
    }

    private Watch watch() {
        return mode == Mode.PEEK && !policy.hasLocalLevel()
                ? parts.stamps.withoutStamps(address)
                : parts.stamps.watch(address);
    }

    /** A peek is cheaper than a claim that finds a hit, but a peek that misses costs a round trip more. */
    CompletableFuture<Read> start(boolean expectsHit) {
        if (mode == Mode.REPLACE) {
            return claim(ANY_BODY);
        }
        return mode.takesNothing() || (expectsHit && mode != Mode.RETRY && parts.scripts.isIdle())
                ? parts.scripts
                        .peek(address)
                        .handle((reply, failure) -> failure == null ? judge(reply) : failed(failure))
                        .thenCompose(read -> read)
                : claim(NOTHING_SEEN);
    }

    private CompletableFuture<Read> claim(byte[] seen) {
        EntryScripts.Action action = switch (mode) {
            case LEASE, LEASE_IF_MISSING -> EntryScripts.Action.LEASE;
            case RETRY -> EntryScripts.Action.RETRY;
            default -> EntryScripts.Action.FENCE;
        };
        String token = Writers.newToken();
        CompletableFuture<Fetched> asked = parts.scripts.read(address, action, token, seen);
        boolean mayTakeLease = action != EntryScripts.Action.FENCE && !asked.isCompletedExceptionally();
        return asked.handle((reply, failure) -> {
                    if (failure == null) {
                        return reply.status() == Fetched.Status.FOUND
                                ? judge(reply)
                                : completedFuture(claimed(reply, token));
                    }
                    if (mayTakeLease && !RedisUnavailableException.hasReason(failure, Reason.ERROR_REPLY)) {
                        // A script that timed out may still take the lease, for which every node would then wait.
                        parts.leases.release(address, token, "");
                    }
                    return failed(failure);
                })
                .thenCompose(read -> read);
    }

    /** A full Redis gives no claim, but its entry is still good as a hit, or for when the load fails. */
    private CompletableFuture<Read> failed(Throwable failure) {
        if (RedisUnavailableException.isOutage(failure)
                && stored != null
                && RedisUnavailableException.hasReason(failure, Reason.ERROR_REPLY)) {
            return completedFuture(
                    stored.remainingMillis() > 0 ? new Read.Hit(watch, stored) : new Read.Miss(watch, stored));
        }
        return completedFuture(new Read.Unavailable(watch));
    }

    private CompletableFuture<Read> judge(Fetched reply) {
        byte[] string = reply.string();
        List<EntryRecord> found = string == null ? List.of() : EntryRecord.readAll(string);
        if (found == null && !mode.takesNothing()) {
            parts.stats.unreadable.increment();
        }
        stored = null;
        EntryRecord own = sort(found == null ? List.of() : found);
        if (own != null && own.tags().equals(address.joinedTags())) {
            stored = own.isValidUnder(reply.versions()) && own.tables().tables().containsAll(address.tables())
                    ? stored(own, parts.clock.millis(reply.nowMicros() / 1000))
                    : null;
        } else if (own != null && followTags(own)) {
            return start(true);
        }
        return own == null || stored == null || own.tables().tables().isEmpty()
                ? decide(string)
                : checkTables(own.tables(), string);
    }

    /** Checks the versions of the entry's tables. Their stamps are taken first, so that no later write is missed. */
    private CompletableFuture<Read> checkTables(TableVersions versions, byte @Nullable [] string) {
        Watch withTables = parts.stamps.withTables(watch, versions.tables());
        Read.Stored unchecked = stored;
        stored = null;
        return versions.areCurrent(parts.scripts)
                .handle((current, failure) -> {
                    if (failure != null) {
                        return failed(failure);
                    }
                    if (current) {
                        stored = unchecked;
                        watch = withTables;
                    }
                    return decide(string);
                })
                .thenCompose(read -> read);
    }

    private CompletableFuture<Read> decide(byte @Nullable [] string) {
        if (stored != null
                && stored.remainingMillis() > 0
                && !(mode.reloadsDue() && policy.isDue(stored.ageMillis()))) {
            return completedFuture(new Read.Hit(watch, stored));
        }
        if (mode.takesNothing()) {
            return completedFuture(new Read.Miss(watch, stored));
        }
        return claim(
                string == null
                        ? NOTHING_SEEN
                        : ++rejected < MOST_BODIES_REJECTED ? EntryRecord.seen(string) : ANY_BODY);
    }

    /** Returns the record that is to be served or replaced, if any, and notes the others for the fill to keep. */
    private @Nullable EntryRecord sort(List<EntryRecord> records) {
        passedOver.clear();
        others.clear();
        EntryRecord own = null;
        for (EntryRecord each : records) {
            if (own != null || !each.isFor(address)) {
                others.add(each);
            } else if (passedOver.size() < skip) {
                passedOver.add(each);
            } else {
                own = each;
            }
        }
        return own;
    }

    /** An entry with more tags than its reader knows, as with the injected API, is checked against them all. */
    private boolean followTags(EntryRecord own) {
        List<String> tags = own.tagList();
        if (followedTags
                || tags.size() > EntryAddress.MAX_TAGS
                || !tags.stream().allMatch(TAG.asMatchPredicate())
                || !tags.containsAll(address.storedTags())) {
            return false;
        }
        followedTags = true;
        address = address.withTags(tags);
        watch = watch();
        return true;
    }

    /** Returns null for an entry that has been idle for too long. */
    private Read.@Nullable Stored stored(EntryRecord own, long nowMillis) {
        long remaining = own.expiresMillis() - nowMillis;
        if (!policy.maxIdle().isZero() && own.readMillis() > 0) {
            long idle = nowMillis - own.readMillis();
            if (idle >= policy.idleLifeMillis()) {
                return null;
            }
            if (idle >= policy.idleStepMillis() && remaining > 0) {
                parts.scripts.edit(address, own.readAt(nowMillis, policy.keepMillis(remaining)));
            }
        }
        return new Read.Stored(Math.max(0, nowMillis - own.writtenMillis()), remaining, own, null);
    }

    private Read claimed(Fetched reply, String token) {
        boolean stillValid = stored != null
                && reply.isRejectedThere()
                && requireNonNull(stored.inRedis()).isValidUnder(reply.versions());
        Read.Stored old = stillValid ? stored : null;
        if (reply.status() == Fetched.Status.BUSY) {
            // While another node refreshes the entry, this one serves it.
            return old != null && old.remainingMillis() > 0
                    ? new Read.Hit(watch, old)
                    : new Read.Busy(watch, reply.token());
        }
        if (!reply.isRejectedThere()) {
            sort(List.of());
        }
        return new Read.Claimed(
                watch,
                old,
                new Read.Fence(reply, reply.token().isEmpty() ? token : reply.token(), passedOver, others),
                reply.status() == Fetched.Status.LEASED ? token : null);
    }
}
