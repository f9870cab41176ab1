package dev.weir.cache.internal.remote;

import dev.weir.cache.internal.codec.ValueCodec.Encoded;
import dev.weir.cache.internal.local.LocalEntry;
import dev.weir.cache.internal.local.LocalKey;
import dev.weir.cache.internal.model.EntryAddress;
import dev.weir.internal.async.Futures;
import dev.weir.internal.redis.RedisUnavailableException;
import java.util.concurrent.CompletableFuture;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Where one cache's entries are kept: in Redis, or in this JVM. An outage fails none of its futures; a missing right or
 * a script error does.
 */
public interface EntryStore {

    /** What a read does about a miss. */
    enum Mode {
        /** Nothing. */
        PEEK,
        /** Nothing, after a load has failed. What it finds may be shared with other callers. */
        STALE,
        /** Takes a fence. An entry that is due for refresh is a hit. */
        FENCE,
        /** Takes a fence, also for an entry that is due for refresh. */
        FENCE_OR_REFRESH,
        /** Takes a fence and, if it is free, the lease. */
        LEASE,
        /** As {@link #LEASE}, but an entry that is due for refresh is a hit. */
        LEASE_IF_MISSING,
        /** Asks for the lease again, after {@link Read.Busy}. */
        RETRY,
        /** Takes a fence whatever is stored, to replace an entry that could not be decoded. */
        REPLACE;

        boolean takesNothing() {
            return this == PEEK || this == STALE;
        }

        /** Whether an entry that is due for refresh is this caller's to reload. */
        boolean reloadsDue() {
            return this == LEASE || this == RETRY || this == FENCE_OR_REFRESH;
        }
    }

    /** Keeps a lease while its load runs. */
    interface Renewal {

        Renewal NONE = () -> {};

        void stop();
    }

    enum Fill {
        STORED,
        /** An invalidation, a put or another load came first. */
        SUPERSEDED,
        UNAVAILABLE;

        /** Takes how a script has ended. A failure that is no outage is thrown. */
        static Fill of(@Nullable Boolean stored, @Nullable Throwable failure) {
            if (RedisUnavailableException.isOutage(failure)) {
                return UNAVAILABLE;
            }
            return Boolean.TRUE.equals(stored) ? STORED : SUPERSEDED;
        }
    }

    /** A put whose value is ready to be sent. */
    interface Put {
        /** Takes one of {@link Writers}, or the token under which its write has invalidated the entry. */
        CompletableFuture<Fill> send(String writer);
    }

    /**
     * Reads an entry. One that is found to be corrupt is counted in the stats, and is a miss.
     *
     * @param skip how many of the key's values the caller has already found to be meant for others
     */
    CompletableFuture<Read> read(LocalKey<?> key, EntryAddress address, Mode mode, int skip);

    /**
     * Makes sure that no node has invalidated a local entry whose message is still on its way. Afterwards the entry is
     * confirmed or gone. It does nothing where each read asks Redis anyway.
     */
    default CompletableFuture<?> confirm(LocalKey<?> key, long sinceNanos) {
        return Futures.DONE;
    }

    /** Whether the entry may have changed between a {@link System#nanoTime()} and its claim, or is about to. */
    boolean mayHaveChanged(Read.Claimed claim, long sinceNanos);

    /**
     * Stores a loaded value, and keeps its local entry, unless the entry has changed since its claim.
     *
     * @param beganNanos nor is it stored if a table of {@code entry} has changed since this {@link System#nanoTime()}
     */
    <V> CompletableFuture<Fill> fill(
            LocalKey<V> key,
            Read.Claimed claim,
            LocalEntry<V> entry,
            byte[] value,
            long ttlMillis,
            boolean reloadable,
            long beganNanos);

    /** Returns whether the caller of a leased fill, of a value of this size, may go on without waiting for it. */
    default boolean leaveBehind(Read.Claimed claim, int bytes, CompletableFuture<?> filling) {
        return false;
    }

    /**
     * Prepares to replace an entry on every node. If another change overtakes the put, it is not stored.
     *
     * @param reloadable whether the value is a fill, and may go in a failover
     * @param sinceNanos when the value was known to be current; null for the moment at which it is sent
     */
    <V> Put put(
            LocalKey<V> key,
            EntryAddress address,
            Encoded<V> value,
            LongSupplier ttlMillis,
            boolean reloadable,
            @Nullable Long sinceNanos);

    /** Entries of one partition are on one server, so an outage strikes them together. */
    default int partitionOf(EntryAddress address) {
        return 0;
    }

    /** Renews the read's lease, if it has one, until it is told to stop. */
    Renewal keepLease(Read read);

    /** Ends a load that stores nothing. With {@code discard}, the old entry goes too, as the load has outdated it. */
    CompletableFuture<?> release(LocalKey<?> key, Read read, boolean discard);
}
