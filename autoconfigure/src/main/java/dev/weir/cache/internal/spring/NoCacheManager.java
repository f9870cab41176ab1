package dev.weir.cache.internal.spring;

import dev.weir.cache.WeirCacheManager;
import java.util.Objects;
import org.springframework.cache.Cache;
import org.springframework.cache.support.NoOpCacheManager;

/** The manager with {@code weir.enabled=false}: every read loads, and nothing is stored. */
public final class NoCacheManager extends NoOpCacheManager implements WeirCacheManager {
    @Override
    public Cache getCache(String name) {
        return Objects.requireNonNull(super.getCache(name));
    }
}
