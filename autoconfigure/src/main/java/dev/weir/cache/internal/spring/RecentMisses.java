package dev.weir.cache.internal.spring;

import com.github.benmanes.caffeine.cache.Caffeine;
import dev.weir.cache.internal.local.LocalKey;
import java.time.Duration;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** When the misses that were read by hand began. Each is kept for the {@code put} that its thread may make next. */
final class RecentMisses {
    private static final int MAX_MISSES = 10_000;

    private static final Duration LIFE = Duration.ofMinutes(2);

    private record Key(long thread, LocalKey<Object> entry) {
        static Key of(CoreKey entry) {
            return new Key(Thread.currentThread().getId(), entry.key());
        }
    }

    private final Map<Key, Long> misses = Caffeine.newBuilder()
            .maximumSize(MAX_MISSES)
            .expireAfterWrite(LIFE)
            .executor(Runnable::run)
            .<Key, Long>build()
            .asMap();

    void remember(CoreKey entry, long missedNanos) {
        misses.put(Key.of(entry), missedNanos);
    }

    @Nullable
    Long take(CoreKey entry) {
        return misses.remove(Key.of(entry));
    }

    /** A thread's own clear is no race, so its next put is a write. */
    void forget(CoreCache cache) {
        long thread = Thread.currentThread().getId();
        misses.keySet().removeIf(key -> key.thread() == thread && cache.owns(key.entry()));
    }
}
