package dev.weir.actuate.internal;

import dev.weir.cache.internal.core.CacheRegistry;
import dev.weir.cache.internal.core.NamedCache;
import dev.weir.cache.internal.model.CacheStats;
import dev.weir.cache.internal.model.CacheStats.Uncached;
import dev.weir.internal.config.Names;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.binder.MeterBinder;

/** Publishes the counts that each cache keeps anyway, so a call does no work for its meters. */
public record CacheMeters(CacheRegistry caches) implements MeterBinder {

    private static final String HITS = "Keys that a cache answered";
    private static final String VERIFIED = "Entries that verify compared with their method";

    private static final String INVALIDATIONS = "weir.cache.invalidations";
    private static final String WRITES = "Writes that invalidated something";

    @Override
    public void bindTo(MeterRegistry registry) {
        Meters node = new Meters(registry, Tags.empty());
        node.gauge(
                "weir.cache.invalidations.pending",
                caches,
                CacheRegistry::pendingInvalidations,
                "Invalidations that this node has yet to deliver to Redis");
        node.gauge(
                "weir.cache.channel.connected",
                caches,
                all -> all.isChannelUp() ? 1 : 0,
                "1 while this node hears other nodes' invalidations, or else 0");
        Meters anyCache = node.with("cache", "*");
        anyCache.with("kind", "tag").counter(INVALIDATIONS, caches.invalidations().tags, WRITES);
        anyCache.with("kind", "table").counter(INVALIDATIONS, caches.invalidations().tables, WRITES);
        anyCache.with("kind", "clear").counter(INVALIDATIONS, caches.invalidations().clears, WRITES);
        caches.onCache(cache -> bind(cache, node.with("cache", cache.name())));
    }

    private static void bind(NamedCache cache, Meters meters) {
        CacheStats stats = cache.stats();
        meters.with("level", "local").counter("weir.cache.hits", stats.localHits, HITS);
        meters.with("level", "redis").counter("weir.cache.hits", stats.redisHits, HITS);
        meters.counter("weir.cache.misses", stats.misses, "Keys that had to be loaded");
        meters.counter("weir.cache.load.failures", stats.failedLoads, "Loads that threw");
        meters.counter("weir.cache.stale.serves", stats.staleServes, "Old values served as the load threw");
        meters.counter("weir.cache.unreadable", stats.unreadable, "Stored values that could not be read");
        meters.with("outcome", "fresh").counter("weir.cache.verifications", stats.verifiedFresh, VERIFIED);
        meters.with("outcome", "stale").counter("weir.cache.verifications", stats.verifiedStale, VERIFIED);
        meters.with("kind", "key").counter(INVALIDATIONS, stats.keyInvalidations, WRITES);
        meters.with("kind", "clear").counter(INVALIDATIONS, stats.clears, WRITES);
        for (Uncached reason : Uncached.values()) {
            meters.with("reason", Names.kebab(reason))
                    .counter("weir.cache.uncached", stats.uncached(reason), "Values that were not stored");
        }
        meters.timer(
                "weir.cache.loads",
                stats,
                all -> all.loads.sum(),
                all -> all.loadNanos.doubleValue(),
                "Runs of the method or loader behind a cache");
        meters.gauge(
                "weir.cache.local.entries",
                cache,
                held -> (double) held.localSize(),
                "About how many copies this node holds");
    }
}
