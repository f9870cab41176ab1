package dev.weir.cache.internal;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * One cache's copies in this JVM. Caffeine bounds them. Whether one is alive is checked here, with one look at the
 * clock, since that also depends on its stamps and on the channel.
 */
final class LocalLevel {

    private static final long LIFE_WITHOUT_CHANNEL_NANOS = TimeUnit.SECONDS.toNanos(1);

    private final Time time;
    private final Channel channel;
    private final Cache<Query, Copy> copies;

    LocalLevel(Engine engine, CachePolicy policy) {
        this.time = engine.time;
        this.channel = engine.channel;
        // Caffeine has one bound. With each copy weighing at least its share of the memory, that bounds the count too.
        long memory = Math.max(0, policy.localMemory());
        long size = Math.max(1, Math.min(policy.localSize(), memory));
        int share = (int) Math.min(Integer.MAX_VALUE, memory / size);
        this.copies = Caffeine.newBuilder()
                .maximumWeight(share * size)
                .<Query, Copy>weigher((query, copy) -> Math.max(share, copy.bytes))
                .executor(Runnable::run)
                .build();
    }

    @Nullable
    Copy get(Query query) {
        Copy copy = copies.getIfPresent(query);
        return copy != null && isAlive(copy) && copy.carries(query.tags) ? copy : null;
    }

    void put(Query query, Copy copy) {
        if (isAlive(copy)) {
            copies.put(query, copy);
        }
    }

    /** Frees the memory of dead copies that no call has replaced. */
    void sweep() {
        copies.asMap().values().removeIf(copy -> !isAlive(copy));
    }

    long size() {
        copies.cleanUp();
        return copies.estimatedSize();
    }

    private boolean isAlive(Copy copy) {
        long age = time.nanos() - copy.bornNanos;
        // The channel is read before the stamps, because it breaks them before it counts as up.
        return age < copy.lifeNanos && (channel.isUp() || age < LIFE_WITHOUT_CHANNEL_NANOS) && copy.isIntact();
    }
}
