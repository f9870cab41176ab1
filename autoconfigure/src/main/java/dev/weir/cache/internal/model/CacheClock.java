package dev.weir.cache.internal.model;

import java.time.Clock;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The time by which entries age: Redis's and this JVM's or, in tests, {@code weirClock} for both. Leases and waits
 * always use real time.
 */
public record CacheClock(@Nullable Clock clock) {

    public long nanos() {
        return clock == null ? System.nanoTime() : clock.millis() * TimeUnit.MILLISECONDS.toNanos(1);
    }

    public long millis(long onRedis) {
        return clock == null ? onRedis : clock.millis();
    }
}
