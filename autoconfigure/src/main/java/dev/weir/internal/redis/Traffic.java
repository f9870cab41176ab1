package dev.weir.internal.redis;

/** The kinds of calls. Limits have their own connection to a primary, so that a large cache value never delays one. */
public enum Traffic {
    LIMITS,
    /** Their replies can be of any size. */
    CACHE_READS,
    CACHE_WRITES
}
