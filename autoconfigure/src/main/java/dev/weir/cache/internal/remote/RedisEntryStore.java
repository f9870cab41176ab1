package dev.weir.cache.internal.remote;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.weir.cache.internal.codec.ValueCodec.Encoded;
import dev.weir.cache.internal.local.LocalCache;
import dev.weir.cache.internal.local.LocalEntry;
import dev.weir.cache.internal.local.LocalKey;
import dev.weir.cache.internal.model.CachePolicy;
import dev.weir.cache.internal.model.EntryAddress;
import dev.weir.internal.async.Futures;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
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

    private final LocalCache local;
    private final Supplier<CachePolicy> policies;

    /** Only speed depends on it, so races do no harm. */
    private boolean lastReadWasHit;

    RedisEntryStore(RedisRead.Parts parts, LocalCache local, Supplier<CachePolicy> policies) {

        this.parts = parts;
        this.scripts = parts.scripts();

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
                    EntryAddress clear =
                            missed && mode != Mode.REPLACE ? parts.layout().inClear(address) : null;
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
        Fetched reply = requireNonNull(claim.fence()).reply();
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
        Versions versions = requireNonNull(fence.reply().versions());
        byte[] own = EntryRecord.write(
                address,
                !reloadable,
                versions.digest(reloadable),
                now,
                ttlMillis,
                !policy.maxIdle().isZero(),
                tables,
                Payload.of(value));
        if (fence.passedOver().isEmpty() && fence.others().isEmpty()) {
            return scripts.fill(address, fence.token(), policy.keepMillis(ttlMillis), own);
        }
        List<EntryRecord> kept =
                keptBeside(own.length, fence, now - policy.staleIfError().toMillis());
        ByteBuffer body = ByteBuffer.allocate(
                own.length + kept.stream().mapToInt(EntryRecord::length).sum());
        kept.stream().filter(fence.passedOver()::contains).forEach(record -> record.copyTo(body));
        body.put(own);
        kept.stream().filter(fence.others()::contains).forEach(record -> record.copyTo(body));
        long longest =
                kept.stream().mapToLong(record -> record.expiresMillis() - now).reduce(ttlMillis, Math::max);
        return scripts.fill(address, fence.token(), policy.keepMillis(longest), body.array());
    }

    /** Returns the key's other records that expire after a time, as far as they fit beside a new one. */
    private static List<EntryRecord> keptBeside(int bytes, Read.Fence fence, long afterMillis) {
        List<EntryRecord> candidates = Stream.concat(
                        fence.passedOver().stream().filter(record -> !record.mustStandLast()), fence.others().stream())
                .limit(MOST_OTHER_SHAPES)
                .toList();
        List<EntryRecord> kept = new ArrayList<>();
        int room = CachePolicy.LARGEST_VALUE_BYTES - bytes;
        for (EntryRecord record : candidates) {
            if (record.expiresMillis() > afterMillis && record.length() <= room) {
                kept.add(record);
                room -= record.length();
            }
        }
        return kept;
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
                parts, policyOf(key), address, Payload.of(value.bytes()), ttlMillis, reloadable, sinceNanos);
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
                        discards ? requireNonNull(claim.fence()).token() : "");
    }
}
