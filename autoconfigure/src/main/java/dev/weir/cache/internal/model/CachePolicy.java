package dev.weir.cache.internal.model;

import java.time.Duration;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/** A cache's effective settings; see {@link CacheSettings}. A zero duration means off, and sizes are in bytes. */
public record CachePolicy(
        Duration ttl,
        Duration localTtl,
        Duration nullTtl,
        Duration refreshAfter,
        Duration staleIfError,
        long localSize,
        long localMemory,
        long maxValueSize,
        double jitter,
        Duration loadWait,
        @Nullable String scope,
        boolean enabled) {

    public boolean isLocal() {
        return !localTtl.isZero() && localSize > 0 && localMemory > 0;
    }

    /** Returns the TTL of a new entry, with random jitter; 0 if the value is not to be kept. */
    public long drawTtlMillis(@Nullable Object value) {
        long full = (value == null ? nullTtl : ttl).toMillis();
        return full - (long) (full * jitter * ThreadLocalRandom.current().nextDouble());
    }

    /** Whether an entry of this age is to be refreshed. */
    public boolean isDue(long ageMillis) {
        return !refreshAfter.isZero() && ageMillis >= refreshAfter.toMillis();
    }

    /** How long a local copy may be served without asking Redis. */
    public long localLifeMillis(long ageMillis, long remainingMillis) {
        long life = Math.min(localTtl.toMillis(), remainingMillis);
        return refreshAfter.isZero() ? life : Math.min(life, refreshAfter.toMillis() - ageMillis);
    }
}
