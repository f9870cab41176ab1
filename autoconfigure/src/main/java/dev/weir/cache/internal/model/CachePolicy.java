package dev.weir.cache.internal.model;

import dev.weir.cache.internal.model.CacheSettings.Refresh;
import dev.weir.cache.internal.model.CacheSettings.Store;
import dev.weir.internal.config.Durations;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/**
 * A cache's effective settings; see {@link CacheSettings}. A zero duration means off, and sizes are in bytes.
 *
 * @param ttlIsSet false if {@code ttl} is the built-in one
 * @param storeIsSet false if {@code store} is the built-in one
 * @param sharesHeap whether {@code local-memory} is unset, so that the bound on all caches together applies too
 * @param verify a share from 0 to 1
 */
public record CachePolicy(
        Duration ttl,
        boolean ttlIsSet,
        Duration maxIdle,
        Duration sourceLag,
        Duration localTtl,
        Duration nullTtl,
        Duration refreshAfter,
        Duration staleIfError,
        long localSize,
        long localMemory,
        boolean sharesHeap,
        long maxValueSize,
        double jitter,
        Duration loadWait,
        @Nullable String scope,
        boolean enabled,
        Store store,
        boolean storeIsSet,
        Refresh refresh,
        @Nullable TtlFrom ttlFrom,
        boolean copy,
        Tables tables,
        double verify) {

    /** Redis runs one script at a time, so a larger value would hold up limits and other clients. */
    public static final int LARGEST_VALUE_BYTES = 8 << 20;

    /** Whether values never leave this JVM. */
    public boolean storesLocally() {
        return store == Store.LOCAL;
    }

    public boolean hasLocalLevel() {
        return !localTtl.isZero() && localSize > 0 && localMemory > 0;
    }

    /**
     * Returns the TTL of a new entry, with random jitter; 0 if the value is not to be kept. Throws if {@code ttlFrom}
     * fails.
     *
     * @param given what takes the place of {@code ttl} for this entry, or null
     */
    public long drawTtlMillis(@Nullable Object value, @Nullable Duration given, CacheClock clock) {
        long full;
        if (value == null) {
            full = Math.min(nullTtl.toMillis(), given == null ? Long.MAX_VALUE : given.toMillis());
        } else if (ttlFrom != null) {
            full = ttlFrom.millis(value, Instant.ofEpochMilli(clock.millis(System.currentTimeMillis())), ttl);
        } else {
            full = (given == null ? ttl : given).toMillis();
        }
        return neverExpires(full)
                ? Durations.NEVER.toMillis()
                : full - (long) (full * jitter * ThreadLocalRandom.current().nextDouble());
    }

    public static boolean neverExpires(long ttlMillis) {
        return ttlMillis > Durations.LONGEST.toMillis();
    }

    /**
     * With {@code max-idle}, how often a read is recorded in Redis. A local copy lives no longer, so that reads reach
     * Redis.
     */
    public long idleStepMillis() {
        return Math.max(1, maxIdle.toMillis() / 20);
    }

    /** How long an entry lives after Redis last recorded a read. It allows for the reads that Redis has not seen. */
    public long idleLifeMillis() {
        return maxIdle.toMillis() + 2 * idleStepMillis();
    }

    /** How long Redis keeps an entry that expires in this many milliseconds; -1 for ever. */
    public long keepMillis(long remainingMillis) {
        long keep = remainingMillis + staleIfError.toMillis();
        return !maxIdle.isZero() ? Math.min(keep, idleLifeMillis()) : neverExpires(remainingMillis) ? -1 : keep;
    }

    /** Whether an entry of this age is to be refreshed. */
    public boolean isDue(long ageMillis) {
        return !refreshAfter.isZero() && ageMillis >= refreshAfter.toMillis();
    }

    /**
     * How long a local entry may be served without asking Redis.
     *
     * @param onlyCopy whether Redis does not have the value
     */
    public long localLifeMillis(long ageMillis, long remainingMillis, boolean onlyCopy) {
        long life = onlyCopy ? remainingMillis : Math.min(localTtl.toMillis(), remainingMillis);
        if (!onlyCopy && !maxIdle.isZero()) {
            life = Math.min(life, idleStepMillis());
        }
        return refreshAfter.isZero() ? life : Math.min(life, refreshAfter.toMillis() - ageMillis);
    }
}
