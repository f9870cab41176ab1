package dev.weir.cache.internal;

import org.jspecify.annotations.Nullable;

/**
 * Redis's answer about one entry.
 *
 * @param address where it was read, with any tags that the entry added
 * @param stamps taken before the read; null for a peek that makes no local copy
 * @param sentNanos a moment before the read
 * @param entry header and JSON, if the entry has not been invalidated; it may have expired
 * @param remainingMillis 0 or less unless there is an unexpired entry
 * @param claim present when the caller is to load
 * @param holder the token of another load's lease, with {@link Verdict#BUSY}
 */
@SuppressWarnings("ArrayRecordComponent")
record Read(
        Verdict verdict,
        Address address,
        Stamps.@Nullable Held stamps,
        long sentNanos,
        byte @Nullable [] entry,
        long ageMillis,
        long remainingMillis,
        @Nullable Claim claim,
        byte @Nullable [] holder) {

    /** In the order of their numbers in {@code read.lua}. */
    enum Verdict {
        FOUND,
        /** There is nothing unexpired, and no claim: this was a peek, or Redis is full. */
        MISSING,
        /** The caller has a fence and the lease. */
        LEASED,
        /** The caller has a fence. */
        FENCED,
        /** Another load has the lease. */
        BUSY,
        /** Never leaves {@link Store}. */
        OTHER_TAGS,
        /** Redis did not answer. */
        OUTAGE
    }

    /**
     * The right to fill an entry.
     *
     * @param token what identifies the lease, if there is one
     */
    record Claim(byte[] fence, byte[] token) {}

    static Read outage(Address address, Stamps.@Nullable Held stamps, long sentNanos) {
        return new Read(Verdict.OUTAGE, address, stamps, sentNanos, null, 0, 0, null, null);
    }
}
