package dev.weir.actuate.internal;

import dev.weir.actuate.internal.nodes.LocalEntries;
import dev.weir.cache.internal.core.Inspection;
import dev.weir.cache.internal.core.NamedCache;
import dev.weir.cache.internal.model.CachePolicy;
import dev.weir.cache.internal.model.CacheStats;
import dev.weir.cache.internal.model.CacheStats.Uncached;
import dev.weir.cache.internal.model.TableNames;
import dev.weir.internal.config.Durations;
import dev.weir.internal.config.Names;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A cache's settings, counts and entries as JSON. */
final class CacheViews {

    private CacheViews() {}

    static Json describe(NamedCache cache) {
        return new Json()
                .put("settings", settings(cache.policy()))
                .put("cachedBy", sorted(cache.definition().cachedMethods(), cache.uses().springFills))
                .put("invalidatedBy", sorted(cache.definition().invalidatingMethods(), cache.uses().springEvictions))
                .put("tagged", cache.definition().tagged())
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

    static Json ofKey(Inspection.Shown at) {
        return new Json()
                .put("key", at.key())
                .put("scope", at.scope().isEmpty() ? null : at.scope())
                .put("home", at.home().isEmpty() ? null : at.home());
    }

    /** {@code node} is the one whose memory has the entry, or null if Redis has it. */
    static Json entry(NamedCache cache, LocalEntries.Found entry, @Nullable String node) {
        long left = entry.remainingMillis();
        return ofKey(entry.at().under(cache.uses()))
                .put("node", node)
                .put("age", Duration.ofMillis(entry.ageMillis()))
                .put("expiresAfter", CachePolicy.neverExpires(left) ? "never" : Duration.ofMillis(Math.max(left, 0)))
                .put("size", entry.bytes() == 0 ? null : entry.bytes())
                .put("tags", entry.tags().stream().map(cache.uses()::shownKey).toList())
                .put("tables", TableNames.printable(entry.tables()));
    }

    private static List<String> sorted(Collection<String> methods, Collection<String> more) {
        return Stream.concat(methods.stream(), more.stream())
                .distinct()
                .sorted()
                .toList();
    }
}
