package dev.weir.actuate.internal;

import dev.weir.cache.internal.core.CacheRegistry;
import dev.weir.cache.internal.core.NamedCache;
import dev.weir.cache.internal.model.CacheKey;
import dev.weir.cache.internal.model.CachePolicy;
import dev.weir.cache.internal.model.CacheStats;
import dev.weir.cache.internal.model.CacheStats.Uncached;
import dev.weir.cache.internal.model.InvalidationTarget;
import dev.weir.internal.async.CallerThread;
import dev.weir.internal.config.Durations;
import dev.weir.internal.config.Names;
import dev.weir.internal.key.KeyEncoder;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What an operator can see of caches, and do to them. Nothing here reads an entry. */
public record CacheOperations(CacheRegistry registry, KeyEncoder keys) {

    Json describeAll() {
        Json all = new Json();
        registry.caches().forEach(cache -> all.put(cache.name(), describe(cache)));
        return all;
    }

    Json describe(String name) {
        return describe(find(name));
    }

    /** A clear must be asked for, or a misspelt {@code key} parameter would empty the cache. */
    Json invalidate(String name, @Nullable String typedKey, boolean all, @Nullable String typedScope) {
        NamedCache cache = find(name);
        if (all == (typedKey != null)) {
            throw new IllegalArgumentException("Give either key, for one entry, or all=true");
        }
        String key = typedKey == null ? null : keys.parse(typedKey);
        String scope = typedScope == null ? null : keys.parse(typedScope);
        invalidate(
                key == null
                        ? cache.allEntriesOfAllHomes(scope)
                        : cache.homes().all(scope).stream()
                                .flatMap(each -> cache.entries(each, CacheKey.stored(key)).stream())
                                .toList());
        return new Json().put("key", key).put("scope", scope);
    }

    Json invalidateTag(@Nullable String tag, @Nullable String typedScope) {
        if (tag == null) {
            throw new IllegalArgumentException("Give tag, or name one cache in the path");
        }
        String scope = typedScope == null ? null : keys.parse(typedScope);
        invalidate(List.of(registry.tag(scope, keys.encode(tag))));
        return new Json().put("tag", tag).put("scope", scope);
    }

    Json invalidateTable(String table) {
        invalidate(registry.table(table));
        return new Json().put("table", table);
    }

    int pendingInvalidations() {
        return registry.pendingInvalidations();
    }

    private void invalidate(List<InvalidationTarget> targets) {
        CallerThread.await(registry.writes().invalidate(targets));
    }

    private NamedCache find(String name) {
        NamedCache cache = registry.find(name);
        if (cache == null) {
            throw EndpointException.notFound("This node knows no cache of that name. It knows "
                    + registry.caches().stream().map(NamedCache::name).toList());
        }
        return cache;
    }

    private static Json describe(NamedCache cache) {
        return new Json()
                .put("settings", settings(cache.policy()))
                .put("cachedBy", cache.definition().cachedMethods())
                .put("invalidatedBy", cache.definition().invalidatingMethods())
                .put("tables", cache.tablesRead())
                .put("localEntries", cache.localSize())
                .put("counts", counts(cache.stats()));
    }

    private static Json settings(CachePolicy policy) {
        return new Json()
                .put("ttl", policy.ttl().equals(Durations.NEVER) ? "never" : policy.ttl())
                .put("maxIdle", policy.maxIdle())
                .put("sourceLag", policy.sourceLag())
                .put("localTtl", policy.localTtl())
                .put("nullTtl", policy.nullTtl())
                .put("refreshAfter", policy.refreshAfter())
                .put("staleIfError", policy.staleIfError())
                .put("localSize", policy.localSize())
                .put("localMemory", policy.localMemory())
                .put("maxValueSize", policy.maxValueSize())
                .put("jitter", policy.jitter())
                .put("loadWait", policy.loadWait())
                .put("scope", policy.scope())
                .put("store", Names.kebab(policy.store()))
                .put("refresh", Names.kebab(policy.refresh()))
                .put(
                        "ttlFrom",
                        policy.ttlFrom() == null ? null : policy.ttlFrom().text())
                .put("copy", policy.copy())
                .put("tables", policy.tables().words())
                .put("verify", policy.verify())
                .put("enabled", policy.enabled());
    }

    private static Json counts(CacheStats stats) {
        Json uncached = new Json();
        for (Uncached reason : Uncached.values()) {
            uncached.put(Names.kebab(reason), stats.uncached(reason).sum());
        }
        return new Json()
                .put("localHits", stats.localHits.sum())
                .put("redisHits", stats.redisHits.sum())
                .put("misses", stats.misses.sum())
                .put("loads", stats.loads.sum())
                .put("loadFailures", stats.failedLoads.sum())
                .put("staleServes", stats.staleServes.sum())
                .put("unreadable", stats.unreadable.sum())
                .put("uncached", uncached)
                .put(
                        "verifications",
                        new Json().put("fresh", stats.verifiedFresh.sum()).put("stale", stats.verifiedStale.sum()));
    }
}
