package dev.weir.actuate.internal;

import dev.weir.cache.internal.core.NamedCache;
import dev.weir.cache.internal.spring.SpringCaches;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.binder.MeterBinder;
import io.micrometer.core.instrument.binder.cache.CacheMeterBinder;
import org.jspecify.annotations.Nullable;

/**
 * Publishes Micrometer's {@code cache.*} meters with the tags that Boot gives them, also for caches that are opened
 * later.
 */
public record SpringCacheMeters(SpringCaches caches, String managerName) implements MeterBinder {
    @Override
    public void bindTo(MeterRegistry registry) {
        caches.onCache((name, cache) ->
                new Binder(cache, name, Tags.of("name", name, "cache.manager", managerName)).bindTo(registry));
    }

    private static final class Binder extends CacheMeterBinder<NamedCache> {
        private final NamedCache cache;

        Binder(NamedCache cache, String name, Tags tags) {
            super(cache, name, tags);
            this.cache = cache;
        }

        @Override
        protected Long size() {
            return cache.localSize();
        }

        @Override
        protected long hitCount() {
            return cache.stats().localHits.sum() + cache.stats().redisHits.sum();
        }

        @Override
        protected Long missCount() {
            return cache.stats().misses.sum();
        }

        /** Redis does not say what it evicts. */
        @Override
        protected @Nullable Long evictionCount() {
            return null;
        }

        @Override
        protected long putCount() {
            return cache.stats().stores.sum();
        }

        @Override
        protected void bindImplementationSpecificMetrics(MeterRegistry registry) {}
    }
}
