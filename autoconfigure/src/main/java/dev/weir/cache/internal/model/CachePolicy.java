package dev.weir.cache.internal.model;

import dev.weir.cache.internal.model.CacheSettings.Refresh;
import dev.weir.cache.internal.model.CacheSettings.Store;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/**
 * A cache's effective settings; see {@link CacheSettings}. A zero duration means off, and sizes are in bytes.
 *
 * @param sharesHeap whether {@code local-memory} is unset, so that the bound on all caches together applies too
 */
public record CachePolicy(
        Duration ttl,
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
        Refresh refresh,
        @Nullable TtlFrom ttlFrom,
        boolean copy) {

    /** Whether values never leave this JVM. */
    public boolean storesLocally() {
        return store == Store.LOCAL;
    }

    public boolean hasLocalLevel() {
        return !localTtl.isZero() && localSize > 0 && localMemory > 0;
    }

    /** Returns the TTL of a new entry, with random jitter; 0 if the value is not to be kept. Throws if {@code ttlFrom} fails. */
    public long drawTtlMillis(@Nullable Object value, CacheClock clock) {
        long full = value == null
                ? nullTtl.toMillis()
                : ttlFrom == null
                        ? ttl.toMillis()
                        : ttlFrom.millis(value, Instant.ofEpochMilli(clock.millis(System.currentTimeMillis())), ttl);
        return full - (long) (full * jitter * ThreadLocalRandom.current().nextDouble());
    }

    /** Whether an entry of this age is to be refreshed. */
    public boolean isDue(long ageMillis) {
        return !refreshAfter.isZero() && ageMillis >= refreshAfter.toMillis();
    }

    /** How long a local copy may be served without asking Redis. */
    public long localLifeMillis(long ageMillis, long remainingMillis) {
        long life = storesLocally() ? remainingMillis : Math.min(localTtl.toMillis(), remainingMillis);
        return refreshAfter.isZero() ? life : Math.min(life, refreshAfter.toMillis() - ageMillis);
    }
}
