package dev.weir.cache.internal.spring;

import com.github.benmanes.caffeine.cache.Caffeine;
import dev.weir.cache.internal.local.LocalKey;
import java.time.Duration;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;
import org.springframework.web.context.request.RequestContextHolder;

/** When the misses that were read by hand began. Each is kept for the {@code put} that its thread may make next. */
final class RecentMisses {
    private static final int MAX_MISSES = 10_000;

    private static final Duration LIFE = Duration.ofMinutes(2);

    private static final boolean WEB = ClassUtils.isPresent(
            "org.springframework.web.context.request.RequestContextHolder", RecentMisses.class.getClassLoader());

    /** @param request tells apart the requests that a pooled thread serves, as a put in the next one is no fill */
    private record Key(long thread, int request, LocalKey<Object> entry) {
        static Key of(CoreKey entry) {
            return new Key(
                    Thread.currentThread().getId(),
                    WEB ? System.identityHashCode(RequestContextHolder.getRequestAttributes()) : 0,
                    entry.key());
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
