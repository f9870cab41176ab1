package dev.weir.cache.internal.spring;

import com.github.benmanes.caffeine.cache.Caffeine;
import dev.weir.cache.internal.core.Peek;
import dev.weir.cache.internal.local.LocalKey;
import java.time.Duration;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The fences of misses that were read by hand, each kept for the {@code put} that its thread may make next. */
final class RecentMisses {
    private static final int MAX_MISSES = 10_000;

    /** As long as Redis keeps a fence: {@code RedisEntryStore.UNLEASED_FENCE_MILLIS}. */
    private static final Duration LIFE = Duration.ofMinutes(2);

    private record Key(long thread, LocalKey<Object> entry) {
        static Key of(Entry entry) {
            return new Key(Thread.currentThread().getId(), entry.key());
        }
    }

    private final Map<Key, Peek<Object>> misses = Caffeine.newBuilder()
            .maximumSize(MAX_MISSES)
            .expireAfterWrite(LIFE)
            .executor(Runnable::run)
            .<Key, Peek<Object>>build()
            .asMap();

    void remember(Entry entry, Peek<Object> miss) {
        misses.put(Key.of(entry), miss);
    }

    @Nullable
    Peek<Object> take(Entry entry) {
        return misses.remove(Key.of(entry));
    }

    /** A thread's own clear is no race, so its next put is a write. */
    void forget(Entries cache) {
        long thread = Thread.currentThread().getId();
        misses.keySet().removeIf(key -> key.thread() == thread && cache.owns(key.entry()));
    }
}
