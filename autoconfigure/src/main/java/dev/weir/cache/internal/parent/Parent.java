package dev.weir.cache.internal.parent;

import java.util.List;
import org.springframework.cache.CacheManager;
import org.springframework.cache.caffeine.CaffeineCacheManager;
import org.springframework.cache.concurrent.ConcurrentMapCacheManager;
import org.springframework.data.redis.cache.RedisCacheManager;

/** The {@code CacheManager} that would serve the application without Weir. */
public record Parent(CacheManager manager, Origin origin) {

    public enum Origin {
        /** The application has defined it. */
        APPLICATION,
        /** Boot has built it, as it would have without Weir. */
        BOOT,
        /** The application has not chosen it, as when Boot picks Redis for Weir's jars. Weir takes its settings, but not its identity. */
        NOT_CHOSEN
    }

    private static final List<Class<?>> PLAIN =
            List.of(RedisCacheManager.class, CaffeineCacheManager.class, ConcurrentMapCacheManager.class);

    /** Whether it has no code of the application's, so that it may be asked outside any request. */
    public boolean isPlain() {
        return PLAIN.contains(manager.getClass());
    }
}
