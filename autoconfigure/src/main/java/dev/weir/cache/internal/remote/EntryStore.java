package dev.weir.cache.internal.remote;

import dev.weir.cache.internal.codec.ValueCodec.Encoded;
import dev.weir.cache.internal.model.CachePolicy;
import dev.weir.cache.internal.model.CacheStats;
import dev.weir.cache.internal.model.EntryAddress;
import java.util.concurrent.CompletableFuture;

/** Where entries are kept: in Redis, or in this JVM. An outage fails none of its futures; a missing right or a script error does. */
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
        REPLACE,
        /** Takes the fence of a put, so that one which arrives late cannot undo what came after it. */
        PUT;

        boolean ignoresStored() {
            return this == REPLACE || this == PUT;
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
        /** An invalidation or another load has removed the fence. */
        SUPERSEDED,
        UNAVAILABLE
    }

    /** Reads an entry. One that is found to be corrupt is counted in the stats, and is a miss. */
    CompletableFuture<Read> read(EntryAddress address, Mode mode, CachePolicy policy, CacheStats stats);

    CompletableFuture<Fill> fill(Read.Claimed claim, byte[] value, long ttlMillis, CachePolicy policy);

    /** Replaces an entry on every node, after a {@link Mode#PUT} read. With no fence, it invalidates the entry instead. */
    CompletableFuture<?> put(Read fenced, Encoded<?> value, long ttlMillis, CachePolicy policy);

    /** Renews the read's lease, if it has one, until it is told to stop. */
    Renewal keepLease(Read read);

    /** Ends a load that stores nothing. With {@code discard}, the old entry goes too, as the load has outdated it. */
    CompletableFuture<?> release(Read read, boolean discard);
}
