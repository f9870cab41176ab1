package dev.weir.actuate.internal;

import dev.weir.cache.internal.core.CacheRegistry;
import dev.weir.cache.internal.core.NamedCache;
import dev.weir.cache.internal.model.CacheStats;
import dev.weir.cache.internal.model.CacheStats.Uncached;
import dev.weir.internal.config.Names;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.FunctionTimer;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.binder.MeterBinder;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.LongAdder;

/** Publishes the counts that each cache keeps anyway, so a call does no work for its meters. */
public record CacheMeters(CacheRegistry caches) implements MeterBinder {

    private static final String HITS = "Keys that a cache answered";
    private static final String VERIFIED = "Entries that verify compared with their method";

    @Override
    public void bindTo(MeterRegistry registry) {
        Gauge.builder("weir.cache.invalidations.pending", caches, CacheRegistry::pendingInvalidations)
                .description("Invalidations that this node has yet to deliver to Redis")
                .register(registry);
        Gauge.builder("weir.cache.channel.connected", caches, all -> all.isChannelUp() ? 1 : 0)
                .description("1 while this node hears other nodes' invalidations, or else 0")
                .register(registry);
        caches.onCache(cache -> bind(cache, registry));
    }

    private static void bind(NamedCache cache, MeterRegistry registry) {
        CacheStats stats = cache.stats();
        Tags tags = Tags.of("cache", cache.name());
        count(registry, "weir.cache.hits", tags.and("level", "local"), stats.localHits, HITS);
        count(registry, "weir.cache.hits", tags.and("level", "redis"), stats.redisHits, HITS);
        count(registry, "weir.cache.misses", tags, stats.misses, "Keys that had to be loaded");
        count(registry, "weir.cache.load.failures", tags, stats.failedLoads, "Loads that threw");
        count(registry, "weir.cache.stale.serves", tags, stats.staleServes, "Old values served as the load threw");
        count(registry, "weir.cache.unreadable", tags, stats.unreadable, "Stored values that could not be read");
        count(registry, "weir.cache.verifications", tags.and("outcome", "fresh"), stats.verifiedFresh, VERIFIED);
        count(registry, "weir.cache.verifications", tags.and("outcome", "stale"), stats.verifiedStale, VERIFIED);
        for (Uncached reason : Uncached.values()) {
            Tags why = tags.and("reason", Names.kebab(reason));
            count(registry, "weir.cache.uncached", why, stats.uncached(reason), "Values that were not stored");
        }
        FunctionTimer.builder(
                        "weir.cache.loads",
                        stats,
                        all -> all.loads.sum(),
                        all -> all.loadNanos.doubleValue(),
                        TimeUnit.NANOSECONDS)
                .description("Runs of the method or loader behind a cache")
                .tags(tags)
                .register(registry);
        Gauge.builder("weir.cache.local.entries", cache, held -> (double) held.localSize())
                .description("About how many copies this node holds")
                .tags(tags)
                .register(registry);
    }

    private static void count(MeterRegistry registry, String name, Tags tags, LongAdder count, String description) {
        FunctionCounter.builder(name, count, LongAdder::doubleValue)
                .description(description)
                .tags(tags)
                .register(registry);
    }
}
