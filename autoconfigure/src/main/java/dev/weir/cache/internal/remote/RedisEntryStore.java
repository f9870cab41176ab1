package dev.weir.cache.internal.remote;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.weir.cache.internal.codec.ValueCodec.Encoded;
import dev.weir.cache.internal.local.LocalCache;
import dev.weir.cache.internal.local.LocalEntry;
import dev.weir.cache.internal.local.LocalKey;
import dev.weir.cache.internal.model.CachePolicy;
import dev.weir.cache.internal.model.EntryAddress;
import dev.weir.cache.internal.model.KeyLayout;
import dev.weir.internal.async.Futures;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One cache's entries in Redis. */
final class RedisEntryStore implements EntryStore {

    /** A key keeps the values of this many other types, within the size of one value. */
    private static final int MOST_OTHER_SHAPES = 7;

    /** Nodes of an older release are taken to be gone this long after this one has started. */
    private static final Duration LONGEST_DEPLOY = Duration.ofMinutes(30);

    private final long startedNanos = System.nanoTime();
    private final RedisRead.Parts parts;
    private final EntryScripts scripts;
    private final KeyLayout layout;
    private final Invalidator invalidator;
    private final LocalCache local;
    private final Supplier<CachePolicy> policies;

    /** Only speed depends on it, so races do no harm. */
    private boolean lastReadWasHit;

    RedisEntryStore(
            RedisRead.Parts parts,
            KeyLayout layout,
            Invalidator invalidator,
            LocalCache local,
            Supplier<CachePolicy> policies) {
        this.parts = parts;
        this.scripts = parts.scripts();
        this.layout = layout;
        this.invalidator = invalidator;
        this.local = local;
        this.policies = policies;
    }

    @Override
    public CompletableFuture<Read> read(LocalKey<?> key, EntryAddress address, Mode mode, int skip) {
        CachePolicy policy = policyOf(key);
        return new RedisRead(parts, policy, address, mode, skip)
                .start(lastReadWasHit)
                .thenCompose(read -> {
                    lastReadWasHit = read instanceof Read.Hit;
                    boolean missed =
                            (read instanceof Read.Miss || read instanceof Read.Claimed) && read.stored() == null;
                    EntryAddress clear = missed && mode != Mode.REPLACE ? layout.inClear(address) : null;
                    return clear != null && mayHaveOldEntries(policy)
                            ? readInClear(key, clear, read, mode, skip)
                            : completedFuture(read);
                });
    }

    /** Older releases' entries all expire, so in time a miss need not look for one. */
    private boolean mayHaveOldEntries(CachePolicy policy) {
        Duration running = Duration.ofNanos(System.nanoTime() - startedNanos);
        return policy.ttlFrom() != null || running.compareTo(LONGEST_DEPLOY.plus(policy.ttl())) < 0;
    }

    /**
     * After a miss, serves what an older release has stored under a secret in clear. It may be a put, and the only
     * copy.
     */
    private CompletableFuture<Read> readInClear(LocalKey<?> key, EntryAddress clear, Read miss, Mode mode, int skip) {
        CachePolicy policy = policyOf(key);
        return new RedisRead(parts, policy, clear, Mode.PEEK, skip).start(true).thenCompose(old -> {
            // The miss's stamps must cover the entry, so it may have no other tags.
            if (old instanceof Read.Hit hit
                    && hit.address().tags().equals(miss.address().tags())
                    && !(mode.reloadsDue() && policy.isDue(hit.stored().ageMillis()))) {
                return release(key, miss, false).thenApply(done -> new Read.Hit(miss.watch(), hit.stored()));
            }
            return completedFuture(miss);
        });
    }

    @Override
    public boolean mayHaveChanged(Read.Claimed claim, long sinceNanos) {
        Fetched reply = requireNonNull(claim.fence()).reply;
        return sinceNanos >= claim.watch().realNanos()
                ? reply.changedMicros() > reply.nowMicros()
                : scripts.mayHaveChanged(claim.watch().address(), reply, sinceNanos);
    }

    @Override
    public <V> CompletableFuture<Fill> fill(
            LocalKey<V> key,
            Read.Claimed claim,
            LocalEntry<V> entry,
            byte[] value,
            long ttlMillis,
            boolean reloadable,
            long beganNanos) {
        CachePolicy policy = policyOf(key);
        return TableVersions.take(scripts, entry.address().tables(), beganNanos, policy.keepMillis(ttlMillis))
                .thenCompose(tables -> tables == null
                        ? release(key, claim, false).thenApply(released -> false)
                        : write(key, claim, tables, value, ttlMillis, reloadable))
                .handle((stored, failure) -> {
                    Fill fill = Fill.of(stored, failure);
                    if (fill == Fill.STORED && policy.hasLocalLevel()) {
                        local.put(key, entry);
                    }
                    return fill;
                });
    }

    private CompletableFuture<Boolean> write(
            LocalKey<?> key,
            Read.Claimed claim,
            TableVersions tables,
            byte[] value,
            long ttlMillis,
            boolean reloadable) {
        CachePolicy policy = policyOf(key);
        EntryAddress address = claim.watch().address();
        Read.Fence fence = requireNonNull(claim.fence());
        long now = parts.nowMillis(address);
        Versions versions = requireNonNull(fence.reply.versions());
        byte[] body = EntryRecord.write(
                address,
                !reloadable,
                versions.digest(reloadable),
                now,
                ttlMillis,
                !policy.maxIdle().isZero(),
                tables,
                Payload.of(value));
        long longest = ttlMillis;
        List<EntryRecord> kept = fence.passedOver.isEmpty()
                ? fence.others
                : Stream.concat(fence.passedOver.stream(), fence.others.stream())
                        .toList();
        int ahead = 0;
        for (int i = 0; i < Math.min(kept.size(), MOST_OTHER_SHAPES); i++) {
            EntryRecord other = kept.get(i);
            int length = other.end() - other.start();
            long remaining = other.expiresMillis() - now;
            boolean passedOver = i < fence.passedOver.size();
            if (remaining + policy.staleIfError().toMillis() > 0
                    && body.length + length <= CachePolicy.LARGEST_VALUE_BYTES
                    && !(passedOver && other.mustStandLast())) {
                int at = passedOver ? ahead : body.length;
                body = ByteBuffer.allocate(body.length + length)
                        .put(body, 0, at)
                        .put(other.string(), other.start(), length)
                        .put(body, at, body.length - at)
                        .array();
                ahead += passedOver ? length : 0;
                longest = Math.max(longest, remaining);
            }
        }
        return scripts.fill(address, fence.token, policy.keepMillis(longest), body);
    }

    @Override
    public boolean leaveBehind(Read.Claimed claim, int bytes, CompletableFuture<?> filling) {
        return claim.lease() != null && scripts.leaveBehind(claim.watch().address(), bytes, filling);
    }

    @Override
    public <V> Put put(
            LocalKey<V> key,
            EntryAddress address,
            Encoded<V> value,
            LongSupplier ttlMillis,
            boolean reloadable,
            @Nullable Long sinceNanos) {
        return new RedisPut(
                parts,
                layout,
                invalidator,
                policyOf(key),
                address,
                Payload.of(value.bytes()),
                ttlMillis,
                reloadable,
                sinceNanos);
    }

    private CachePolicy policyOf(LocalKey<?> key) {
        return key.terms().policyOr(policies.get());
    }

    @Override
    public int partitionOf(EntryAddress address) {
        return scripts.partitionOf(address);
    }

    @Override
    public Renewal keepLease(Read read) {
        return read instanceof Read.Claimed claim && claim.lease() != null
                ? parts.leases().keep(claim.watch().address(), claim.lease())
                : Renewal.NONE;
    }

    @Override
    public CompletableFuture<?> release(LocalKey<?> key, Read read, boolean discard) {
        boolean discards = discard && read.stored() != null;
        if (!(read instanceof Read.Claimed claim) || (claim.lease() == null && !discards)) {
            return Futures.DONE;
        }
        return parts.leases()
                .release(
                        claim.watch().address(),
                        Objects.requireNonNullElse(claim.lease(), ""),
                        discards ? requireNonNull(claim.fence()).token : "");
    }
}
