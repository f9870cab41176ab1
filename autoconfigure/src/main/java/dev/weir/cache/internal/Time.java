package dev.weir.cache.internal;

import dev.weir.internal.redis.Args;
import java.time.Clock;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The time by which entries age: Redis's and this JVM's or, in tests, {@code weirClock} for both. Leases and waits
 * always use real time.
 */
record Time(@Nullable Clock clock) {

    private static final byte[] REDIS_TIME = {};

    long nanos() {
        return clock == null ? System.nanoTime() : clock.millis() * TimeUnit.MILLISECONDS.toNanos(1);
    }

    long millis(long onRedis) {
        return clock == null ? onRedis : clock.millis();
    }

    byte[] nowForScript() {
        return clock == null ? REDIS_TIME : Args.of(clock.millis());
    }
}
