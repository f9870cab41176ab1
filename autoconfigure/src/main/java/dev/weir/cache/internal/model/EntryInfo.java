package dev.weir.cache.internal.model;

/**
 * What an operator may know of an entry, which is all but its value.
 *
 * @param remainingMillis 0 or less if it is kept only for {@code stale-if-error}
 * @param bytes as it is stored; 0 for a value that was never measured
 */
public record EntryInfo(EntryAddress address, long ageMillis, long remainingMillis, int bytes) {}
