package dev.weir.cache.internal;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * One cache's properties. Null means unset.
 *
 * @param ttl How long an entry lives in Redis.
 * @param localTtl How long a node keeps its own copy. 0 turns the local level off.
 * @param nullTtl How long a null or empty result is kept. 0 keeps none.
 * @param refreshAfter Age past which one caller reloads while the others get the current value.
 * @param staleIfError How long an expired entry is kept, to serve when the method throws.
 * @param localSize Most entries that a node keeps.
 * @param jitter Share of the TTL by which an entry may expire early.
 * @param loadWait How long a caller waits for another's load before it loads for itself.
 * @param scope Expression that partitions keys, tags and clears, such as by tenant.
 * @param enabled Whether this cache is used.
 */
public record CacheSettings(
        @Nullable Duration ttl,
        @Nullable Duration localTtl,
        @Nullable Duration nullTtl,
        @Nullable Duration refreshAfter,
        @Nullable Duration staleIfError,
        @Nullable Long localSize,
        @Nullable Double jitter,
        @Nullable Duration loadWait,
        @Nullable String scope,
        @Nullable Boolean enabled) {}
