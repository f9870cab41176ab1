package dev.weir.actuate.internal.nodes;

import dev.weir.cache.internal.core.NamedCache;
import dev.weir.cache.internal.model.CacheStats;
import dev.weir.internal.config.Names;
import dev.weir.internal.key.KeyEncoder;
import dev.weir.limit.internal.model.LimitStats;
import dev.weir.limit.internal.model.NamedLimit;
import java.util.ArrayList;
import java.util.List;
import java.util.function.ToLongFunction;

/**
 * The counts that a {@link Summary} has of each limit, or of each cache, in the order of a row's numbers. A new count
 * goes at the end, so that nodes of different versions can add up their rows.
 */
public final class CountTable<T> {

    private record Count<T>(String name, ToLongFunction<T> value) {}

    public static final CountTable<NamedLimit> LIMITS = new CountTable<NamedLimit>("limits", 5)
            .count("allowed", limit -> decided(limit, 0))
            .count("refused", limit -> decided(limit, 1))
            .count("shadow", limit -> decided(limit, 2))
            .count("degradedAllowed", limit -> decided(limit, 3))
            .count("degradedRefused", limit -> decided(limit, 4))
            .count(
                    "permits",
                    limit -> limit.stats().permitsCharged()
                            - limit.stats().permitsRefunded.sum())
            .count("inProgress", limit -> limit.stats().inProgress.sum())
            .count("waiting", limit -> limit.stats().waiting.sum())
            .count("waits", limit -> limit.stats().waits.sum())
            .count("waitMillis", limit -> limit.stats().waitNanos.sum() / 1_000_000);

    public static final CountTable<NamedCache> CACHES = new CountTable<NamedCache>("caches", 3)
            .count("localHits", cache -> cache.stats().localHits.sum())
            .count("redisHits", cache -> cache.stats().redisHits.sum())
            .count("misses", cache -> cache.stats().misses.sum())
            .count("loads", cache -> cache.stats().loads.sum())
            .count("loadedKeys", cache -> cache.stats().loadedKeys.sum())
            .count("loadFailures", cache -> cache.stats().failedLoads.sum())
            .count("loadMicros", cache -> cache.stats().loadNanos.sum() / 1_000)
            .count("staleServes", cache -> cache.stats().staleServes.sum())
            .count("unreadable", cache -> cache.stats().unreadable.sum())
            .count("verifiedFresh", cache -> cache.stats().verifiedFresh.sum())
            .count("verifiedStale", cache -> cache.stats().verifiedStale.sum())
            .count("keyInvalidations", cache -> cache.stats().keyInvalidations.sum())
            .count("clears", cache -> cache.stats().clears.sum())
            .count("localEntries", NamedCache::localSize)
            .count(
                    "unfit",
                    cache -> cache.stats().uncached(CacheStats.Uncached.UNFIT).sum())
            .count("keptLocal", cache -> cache.stats().keptLocal.sum());

    private final String name;
    private final int charted;
    private final List<Count<T>> counts = new ArrayList<>();

    /** The first {@code charted} counts have a {@link History}. */
    private CountTable(String name, int charted) {
        this.name = name;
        this.charted = charted;
    }

    /** Takes a place in {@link LimitStats.Decisions#toArray}. */
    private static long decided(NamedLimit limit, int place) {
        return limit.stats().tiers().values().stream()
                .mapToLong(tier -> tier.toArray()[place])
                .sum();
    }

    private CountTable<T> count(String countName, ToLongFunction<T> value) {
        counts.add(new Count<>(countName, value));
        return this;
    }

    /** Names the table that has a row of counts for each name. */
    public String table() {
        return name;
    }

    /** Names the table that has the charted counts of the last minute for each name. */
    public String lastMinuteTable() {
        return name + " lately";
    }

    public List<String> countNames() {
        return counts.stream().map(Count::name).toList();
    }

    public List<String> chartedNames() {
        return countNames().subList(0, charted);
    }

    /** Returns the subject of one limit or cache, which is safe in a Redis key. */
    public String subjectOf(String limitOrCache) {
        return name + ":" + KeyEncoder.encodeName(Names.identity(limitOrCache));
    }

    long[] countsOf(T source) {
        return counts.stream()
                .mapToLong(count -> count.value.applyAsLong(source))
                .toArray();
    }

    long[] chartedOf(T source) {
        return counts.stream()
                .limit(charted)
                .mapToLong(count -> count.value.applyAsLong(source))
                .toArray();
    }
}
