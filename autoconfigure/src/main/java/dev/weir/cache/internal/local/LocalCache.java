package dev.weir.cache.internal.local;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.weir.cache.internal.model.CacheClock;
import dev.weir.cache.internal.model.CachePolicy;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * One cache's entries in this JVM. Caffeine bounds them. Expiry is checked here, because it also depends on an entry's
 * stamps and on whether this node hears invalidations.
 */
public final class LocalCache {

    private static final long LIFE_WITHOUT_CHANNEL_NANOS = TimeUnit.SECONDS.toNanos(1);

    private final CacheClock clock;
    private final BooleanSupplier channelUp;
    private final Cache<LocalKey<?>, LocalEntry<?>> entries;

    public LocalCache(CachePolicy policy, CacheClock clock, BooleanSupplier channelUp) {
        this.clock = clock;
        this.channelUp = channelUp;
        // Caffeine takes one bound. An entry weighs at least local-memory / local-size, which bounds the count too.
        long memory = Math.max(0, policy.localMemory());
        long size = Math.max(1, Math.min(policy.localSize(), memory));
        int share = (int) Math.min(Integer.MAX_VALUE, memory / size);
        this.entries = Caffeine.newBuilder()
                .maximumWeight(share * size)
                .<LocalKey<?>, LocalEntry<?>>weigher((key, entry) -> Math.max(share, entry.bytes))
                .executor(Runnable::run)
                .build();
    }

    @SuppressWarnings("unchecked") // put ties an entry's type to its key's.
    public <V> @Nullable LocalEntry<V> get(LocalKey<V> key) {
        LocalEntry<?> entry = entries.getIfPresent(key);
        return entry != null && isAlive(entry, entry.lifeNanos, key.tags()) ? (LocalEntry<V>) entry : null;
    }

    /** As {@link #get}, but also gives an entry that is due for refresh or kept to be served on an error. */
    @SuppressWarnings("unchecked")
    public <V> @Nullable LocalEntry<V> getKept(LocalKey<V> key) {
        LocalEntry<?> entry = entries.getIfPresent(key);
        return entry != null && isAlive(entry, entry.keepNanos, key.tags()) ? (LocalEntry<V>) entry : null;
    }

    public <V> void put(LocalKey<V> key, LocalEntry<V> entry) {
        if (isAlive(entry, entry.keepNanos, List.of())) {
            entries.put(key, entry);
        }
    }

    public void remove(LocalKey<?> key, LocalEntry<?> entry) {
        entries.asMap().remove(key, entry);
    }

    /** Frees the memory of dead entries that no call has replaced. */
    public void sweep() {
        entries.asMap().values().removeIf(entry -> !isAlive(entry, entry.keepNanos, List.of()));
    }

    public long size() {
        entries.cleanUp();
        return entries.estimatedSize();
    }

    private boolean isAlive(LocalEntry<?> entry, long lifeNanos, List<String> tags) {
        long age = clock.nanos() - entry.bornNanos;
        // A returning channel breaks the stamps before it counts as up. Reading in the opposite order cannot miss both.
        return age < lifeNanos
                && (channelUp.getAsBoolean() || age < LIFE_WITHOUT_CHANNEL_NANOS)
                && entry.isValidFor(tags);
    }
}
