package dev.weir.cache.internal.remote;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.weir.cache.internal.codec.ValueCodec.Encoded;
import dev.weir.cache.internal.local.LocalCache;
import dev.weir.cache.internal.local.LocalEntry;
import dev.weir.cache.internal.local.LocalKey;
import dev.weir.cache.internal.local.Stamps;
import dev.weir.cache.internal.model.CacheClock;
import dev.weir.cache.internal.model.CachePolicy;
import dev.weir.cache.internal.model.CacheStats;
import dev.weir.cache.internal.model.EntryAddress;
import dev.weir.cache.internal.model.InvalidationTarget;
import dev.weir.cache.internal.model.KeyLayout;
import dev.weir.internal.async.Futures;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * The store of one key of a cache with {@code store: local}. Its entry is the local one, and a load's stamps are its
 * fence. Only a refresh needs a lease, as the callers who miss share a flight.
 */
public record MemoryEntryStore<V>(
        LocalKey<V> key, LocalCache local, KeyLayout layout, Stamps stamps, Invalidator invalidator, CacheClock clock)
        implements EntryStore {
    private static final byte[] NO_BYTES = {};
    private static final String LEASE = "refresh";

    @Override
    public CompletableFuture<Read> read(EntryAddress address, Mode mode, CachePolicy policy, CacheStats stats) {
        LocalEntry<V> entry = mode.ignoresStored() ? null : local.getKept(key);
        Stamps.Watch watch = stamps.watch(address);
        Read.Stored stored = null;
        if (entry != null) {
            long age = entry.ageMillis(clock);
            stored = new Read.Stored(
                    NO_BYTES, age, entry.keepMillis() - policy.staleIfError().toMillis() - age, entry);
            if (stored.remainingMillis() > 0) {
                boolean refreshes =
                        mode.reloadsDue() && policy.isDue(age) && (mode != Mode.LEASE || !entry.setRefreshing(true));
                return completedFuture(
                        refreshes
                                ? new Read.Claimed(watch, stored, NO_BYTES, mode == Mode.LEASE ? LEASE : null)
                                : new Read.Hit(watch, stored));
            }
        }
        return completedFuture(
                mode == Mode.PEEK || mode == Mode.STALE
                        ? new Read.Miss(watch, stored)
                        : new Read.Claimed(watch, stored, NO_BYTES, null));
    }

    /** The caller keeps the local entry, as it does after a fill in Redis. */
    @Override
    public CompletableFuture<Fill> fill(Read.Claimed claim, byte[] value, long ttlMillis, CachePolicy policy) {
        return completedFuture(claim.watch().isIntact() ? Fill.STORED : Fill.SUPERSEDED);
    }

    /** The entry is kept before the others are told, so of two nodes' puts the later always removes the earlier. */
    @Override
    @SuppressWarnings("unchecked") // The value was encoded for this key.
    public CompletableFuture<?> put(Read fenced, Encoded<?> value, long ttlMillis, CachePolicy policy) {
        EntryAddress address = fenced.watch().address();
        InvalidationTarget entry = layout.entry(address);
        boolean overtaken = !fenced.watch().isIntact();
        stamps.breakStamp(entry.id());
        if (!overtaken) {
            local.put(
                    key,
                    LocalEntry.written((Encoded<V>) value, stamps.watch(address), clock.nanos(), ttlMillis, policy));
        }
        return invalidator.announce(List.of(entry));
    }

    @Override
    public Renewal keepLease(Read read) {
        return Renewal.NONE;
    }

    @Override
    public CompletableFuture<?> release(Read read, boolean discard) {
        LocalEntry<?> held = read.stored() == null ? null : read.stored().held();
        if (held != null && discard) {
            local.remove(key, held);
        }
        if (held != null && read instanceof Read.Claimed claim && claim.lease() != null) {
            held.setRefreshing(false);
        }
        return Futures.DONE;
    }
}
