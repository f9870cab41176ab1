package dev.weir.cache.internal.local;

import com.github.benmanes.caffeine.cache.Caffeine;
import dev.weir.internal.Classpath;
import java.time.Duration;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.springframework.web.context.request.RequestContextHolder;

/**
 * When each read by hand missed. If its thread puts that key next, the value was probably loaded since, so the put must
 * yield to any invalidation after that time.
 */
public final class RecentMisses {
    private static final int MAX_MISSES = 10_000;

    private static final Duration LIFE = Duration.ofMinutes(2);

    private static final boolean WEB = Classpath.has("org.springframework.web.context.request.RequestContextHolder");

    /** @param request tells apart the requests that a pooled thread serves, as a put in the next one is no fill */
    private record Reader(long thread, int request, LocalKey<?> key) {
        static Reader of(LocalKey<?> key) {
            return new Reader(
                    Thread.currentThread().getId(),
                    WEB ? System.identityHashCode(RequestContextHolder.getRequestAttributes()) : 0,
                    key);
        }
    }

    private final Map<Reader, Long> misses = Caffeine.newBuilder()
            .maximumSize(MAX_MISSES)
            .expireAfterWrite(LIFE)
            .executor(Runnable::run)
            .<Reader, Long>build()
            .asMap();

    public void remember(LocalKey<?> key, long missedNanos) {
        misses.put(Reader.of(key), missedNanos);
    }

    /** Returns and forgets the time of this thread's miss, or null if it has none. */
    public @Nullable Long take(LocalKey<?> key) {
        return misses.remove(Reader.of(key));
    }

    /** Call it when this thread clears a cache. That is no race, so its next put is a write. */
    public void forget(Predicate<LocalKey<?>> cleared) {
        long thread = Thread.currentThread().getId();
        misses.keySet().removeIf(reader -> reader.thread() == thread && cleared.test(reader.key()));
    }
}
