package dev.weir.cache.internal.remote;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.weir.cache.internal.codec.ValueCodec.Encoded;
import dev.weir.cache.internal.local.LocalCache;
import dev.weir.cache.internal.local.LocalEntry;
import dev.weir.cache.internal.local.LocalKey;
import dev.weir.cache.internal.local.RecentChanges;
import dev.weir.cache.internal.local.Stamps;
import dev.weir.cache.internal.model.CacheClock;
import dev.weir.cache.internal.model.CachePolicy;
import dev.weir.cache.internal.model.EntryAddress;
import dev.weir.cache.internal.model.InvalidationTarget;
import dev.weir.cache.internal.model.KeyLayout;
import dev.weir.cache.internal.model.Writers;
import dev.weir.internal.async.Futures;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The store of a cache with {@code store: local}, and of the values that must not leave their JVM. Its entries are the
 * local ones, and a load's stamps are its fence. Only a refresh needs a lease, as the callers who miss share a flight.
 * Each step holds the lock of the stamps, which makes it atomic, as a script is.
 */
public record MemoryEntryStore(
        LocalCache local,
        Supplier<CachePolicy> policies,
        KeyLayout layout,
        Stamps stamps,
        CacheClock clock,
        @Nullable RedisBackend others)
        implements EntryStore {

    private static final String LEASE = "refresh";

    @Override
    public CompletableFuture<Read> read(LocalKey<?> key, EntryAddress address, Mode mode, int skip) {
        CachePolicy policy = key.terms().policyOr(policies.get());
        LocalEntry<?> entry;
        Stamps.Watch watch;
        synchronized (stamps) {
            entry = mode == Mode.REPLACE || skip > 0 ? null : local.getKept(key);
            watch = stamps.watch(address);
        }
        Read.Stored stored = null;
        if (entry != null && entry.dependsOn(address.tables())) {
            long age = entry.ageMillis(clock);
            stored = new Read.Stored(
                    age, entry.keepMillis() - policy.staleIfError().toMillis() - age, null, entry);
            if (stored.remainingMillis() > 0) {
                boolean refreshes =
                        mode.reloadsDue() && policy.isDue(age) && (mode != Mode.LEASE || !entry.setRefreshing(true));
                return completedFuture(
                        refreshes
                                ? new Read.Claimed(watch, stored, null, mode == Mode.LEASE ? LEASE : null)
                                : new Read.Hit(watch, stored));
            }
        }
        return completedFuture(
                mode.takesNothing() ? new Read.Miss(watch, stored) : new Read.Claimed(watch, stored, null, null));
    }

    @Override
    public CompletableFuture<?> confirm(LocalKey<?> key, long sinceNanos) {
        LocalEntry<?> entry = local.getKept(key);
        if (entry == null || entry.confirmedNanos() >= sinceNanos) {
            return Futures.DONE;
        }
        long asked = System.nanoTime();
        CompletableFuture<Boolean> answer =
                others == null ? completedFuture(false) : others.haveChanged(entry.address(), entry.confirmedNanos());
        return answer.thenAccept(changed -> {
            if (changed) {
                local.remove(key, entry);
            } else {
                entry.confirm(asked);
            }
        });
    }

    @Override
    public boolean mayHaveChanged(Read.Claimed claim, long sinceNanos) {
        return sinceNanos < claim.watch().realNanos()
                && mayHaveChanged(claim.watch().address(), Writers.ANY, sinceNanos);
    }

    private boolean mayHaveChanged(EntryAddress address, String writer, long sinceNanos) {
        return stamps.recent().last(address, writer) > sinceNanos
                || (others != null && others.mayHaveMissed(sinceNanos));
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
        List<String> tables = entry.address().tables();
        synchronized (stamps) {
            if (!claim.watch().isIntact()
                    || stamps.haveChanged(tables, beganNanos)
                    || (!tables.isEmpty() && others != null && others.mayHaveMissed(beganNanos))) {
                return completedFuture(Fill.SUPERSEDED);
            }
            local.put(key, entry);
        }
        return completedFuture(Fill.STORED);
    }

    /** The entry is kept before the others are told, so of two nodes' puts the later always removes the earlier. */
    @Override
    public <V> Put put(
            LocalKey<V> key,
            EntryAddress address,
            Encoded<V> value,
            LongSupplier ttlMillis,
            boolean reloadable,
            @Nullable Long sinceNanos) {
        InvalidationTarget entry = layout.entry(address);
        return writer -> {
            boolean stores;
            synchronized (stamps) {
                long since = sinceNanos == null ? System.nanoTime() : sinceNanos;
                stores = sinceNanos == null || !mayHaveChanged(address, writer, since);
                if (stores || !stamps.recent().yieldsToPut(entry.id(), writer, since)) {
                    stamps.invalidateIds(
                            List.of(entry.id()),
                            writer,
                            stores && writer.equals(Writers.PUT) ? since : RecentChanges.LONG_AGO);
                }
                if (stores) {
                    local.put(
                            key,
                            LocalEntry.written(
                                    value,
                                    true,
                                    stamps.watch(address),
                                    clock.nanos(),
                                    ttlMillis.getAsLong(),
                                    key.terms().policyOr(policies.get())));
                }
            }
            CompletableFuture<?> announced = others == null ? Futures.DONE : others.announce(entry);
            return announced.thenApply(done -> stores ? Fill.STORED : Fill.SUPERSEDED);
        };
    }

    @Override
    public Renewal keepLease(Read read) {
        return Renewal.NONE;
    }

    @Override
    public CompletableFuture<?> release(LocalKey<?> key, Read read, boolean discard) {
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
