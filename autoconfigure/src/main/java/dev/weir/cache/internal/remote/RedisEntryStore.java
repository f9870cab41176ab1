package dev.weir.cache.internal.remote;

import static java.util.Objects.requireNonNull;

import dev.weir.cache.internal.codec.ValueCodec.Encoded;
import dev.weir.cache.internal.local.LocalCache;
import dev.weir.cache.internal.local.LocalEntry;
import dev.weir.cache.internal.local.LocalKey;
import dev.weir.cache.internal.model.CachePolicy;
import dev.weir.cache.internal.model.EntryAddress;
import dev.weir.cache.internal.model.InvalidationTarget;
import dev.weir.cache.internal.model.KeyLayout;
import dev.weir.cache.internal.model.Writers;
import dev.weir.internal.async.Futures;
import dev.weir.internal.redis.Args;
import dev.weir.internal.redis.RedisUnavailableException;
import java.nio.ByteBuffer;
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
        return new RedisRead(parts, policyOf(key), address, mode, skip)
                .start(lastReadWasHit)
                .thenApply(read -> {
                    lastReadWasHit = read instanceof Read.Hit;
                    return read;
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
                    Fill fill = outcome(stored, failure);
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
        long now = nowMillis(address);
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
        Payload payload = Payload.of(value.bytes());
        List<InvalidationTarget> entry = List.of(layout.entry(address));
        CachePolicy policy = policyOf(key);
        Supplier<CompletableFuture<@Nullable TableVersions>> versions = () -> TableVersions.take(
                scripts,
                address.tables(),
                sinceNanos == null ? System.nanoTime() : sinceNanos,
                policy.keepMillis(ttlMillis.getAsLong()));
        return writer -> versions.get()
                .thenCompose(tables -> scripts.read(
                                address, EntryScripts.Action.VERSIONS, Writers.newToken(), Args.of(writer))
                        .thenCompose(reply -> {
                            long digest = requireNonNull(reply.versions()).digest(reloadable);
                            long ttl = ttlMillis.getAsLong();
                            byte[] body = EntryRecord.write(
                                    address,
                                    true,
                                    digest,
                                    nowMillis(address),
                                    ttl,
                                    !policy.maxIdle().isZero(),
                                    Objects.requireNonNullElse(tables, TableVersions.NONE),
                                    payload);
                            long began = sinceNanos == null ? reply.nowMicros() : scripts.micros(address, sinceNanos);
                            boolean overtaken = tables == null
                                    || (sinceNanos != null && scripts.mayHaveChanged(address, reply, sinceNanos));
                            return scripts.put(address, writer, began, overtaken, policy.keepMillis(ttl), body);
                        }))
                .whenComplete((stored, failure) -> {
                    if (failure == null) {
                        parts.stamps().invalidate(entry, writer);
                    } else {
                        invalidator.invalidateLater(entry);
                    }
                })
                .handle(RedisEntryStore::outcome);
    }

    private CachePolicy policyOf(LocalKey<?> key) {
        return key.terms().policyOr(policies.get());
    }

    private static Fill outcome(@Nullable Boolean stored, @Nullable Throwable failure) {
        return RedisUnavailableException.isOutage(failure)
                ? Fill.UNAVAILABLE
                : Boolean.TRUE.equals(stored) ? Fill.STORED : Fill.SUPERSEDED;
    }

    private long nowMillis(EntryAddress address) {
        return parts.clock().millis(scripts.micros(address, System.nanoTime()) / 1000);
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
