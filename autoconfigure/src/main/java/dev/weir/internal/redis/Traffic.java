package dev.weir.internal.redis;

/** The kinds of calls. Each has its own connection to a primary, so that a large cache value never delays a limit. */
public enum Traffic {
    LIMITS,
    CACHES
}
