package dev.weir.cache.internal.remote;

import dev.weir.internal.redis.Args;
import java.util.Arrays;

/**
 * The versions that an entry must have been stored under, as {@code common.lua} joins them: the epoch, and then the
 * tokens of the cache, the scope and each tag. A record holds their digest.
 */
@SuppressWarnings("ArrayRecordComponent")
record Versions(byte[] joined) {

    static final int TOKEN_LENGTH = 16;
    static final byte[] FIRST_EPOCH = Args.of("0".repeat(TOKEN_LENGTH));

    /** The digest of a value that can be loaded again takes in the epoch, so that it does not outlast a failover. */
    long digest(boolean reloadable) {
        return digest(joined, reloadable ? 0 : TOKEN_LENGTH, joined.length);
    }

    boolean isFirstEpoch() {
        return Arrays.equals(joined, 0, TOKEN_LENGTH, FIRST_EPOCH, 0, TOKEN_LENGTH);
    }

    /** The upper 48 bits of the 64-bit FNV-1a hash, mixed once more. */
    static long digest(byte[] bytes, int from, int to) {
        long hash = 0xcbf29ce484222325L;
        for (int i = from; i < to; i++) {
            hash = (hash ^ (bytes[i] & 0xff)) * 0x100000001b3L;
        }
        return (hash * 0x9e3779b97f4a7c15L) >>> 16;
    }
}
