package dev.weir.actuate.internal.nodes;

import dev.weir.cache.internal.core.CacheRegistry;
import dev.weir.cache.internal.core.Inspection;
import dev.weir.cache.internal.core.NamedCache;
import dev.weir.cache.internal.model.CacheStats;
import dev.weir.internal.config.Names;
import dev.weir.internal.stats.TopKeys;
import dev.weir.limit.internal.model.LimitStats;
import dev.weir.limit.internal.model.NamedLimit;
import dev.weir.limit.internal.registry.LimitRegistry;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.LongStream;

/** Makes this node's summaries, from the counts that its limits and caches keep. */
public final class NodeSummaries {

    /** The subject of all limits and caches. */
    public static final String OVERVIEW = "all";

    /** Has a row for each charted count. */
    public static final String HISTORY = "history";

    /** Its row with no name is the uptime in seconds, the pending invalidations, and 1 if the channel is down. */
    public static final String NODE = "node";

    public static final String MOST_USED = "mostUsed";
    public static final String MOST_REFUSED = "mostRefused";
    public static final String TIERS = "tiers";
    public static final String UNCACHED = "uncached";

    /** A row's name is {@code unfit} or {@code keptLocal}, a tab, and the last reason for that. It has no numbers. */
    public static final String WHY = "why";

    /** A row's name is the home, the scope and the key, with tabs between them. */
    public static final String HOT_KEYS = "hotKeys";

    private static final int MOST_KEYS = 50;

    /** Of each kind. An overview has the busiest. */
    private static final int MOST_NAMES = 1_000;

    /** One limit or cache. {@code sampling} ends a step of its sampled top keys. */
    private record Tracked<T>(
            CountTable<T> kind,
            T source,
            Supplier<String> name,
            List<TopKeys> topKeys,
            Runnable sampling,
            Consumer<Summary> details,
            History history) {

        long[] lastMinute() {
            return history.lastMinute(() -> kind.chartedOf(source));
        }

        void endStep() {
            history.endStep(kind.chartedOf(source));
            sampling.run();
        }

        void addCounts(Summary summary) {
            summary.add(kind.table(), name.get(), kind.countsOf(source));
            summary.add(kind.lastMinuteTable(), name.get(), lastMinute());
            List<String> charted = kind.chartedNames();
            for (int i = 0; i < charted.size(); i++) {
                summary.add(HISTORY, charted.get(i), history.stepsOf(i));
            }
        }
    }

    private final CacheRegistry caches;
    private final Map<String, Tracked<?>> bySubject = new ConcurrentHashMap<>();
    private final long startedNanos = System.nanoTime();
    private long steps;

    public NodeSummaries(LimitRegistry limits, CacheRegistry caches) {
        this.caches = caches;
        limits.onEach(limit -> track(new Tracked<>(
                CountTable.LIMITS,
                limit,
                limit::name,
                List.of(limit.stats().mostUsed, limit.stats().mostRefused),
                () -> limit.stats().mostUsed.endStep(limit.stats().allowedAtCostOne()),
                summary -> addDetails(limit, summary),
                new History(CountTable.LIMITS.chartedNames().size()))));
        caches.onCache(cache -> track(new Tracked<>(
                CountTable.CACHES,
                cache,
                cache::name,
                List.of(cache.stats().hotKeys),
                () -> cache.stats().hotKeys.endStep(cache.stats().reads()),
                summary -> addDetails(cache, summary),
                new History(CountTable.CACHES.chartedNames().size()))));
    }

    private void track(Tracked<?> tracked) {
        bySubject.put(tracked.kind.subjectOf(tracked.name.get()), tracked);
    }

    /** Call it after each {@link History#STEP}. Top keys then cover the last five to ten minutes. */
    synchronized void endStep() {
        boolean periodEnds = ++steps % History.STEPS == 0;
        for (Tracked<?> tracked : bySubject.values()) {
            tracked.endStep();

            if (periodEnds) {
                tracked.topKeys.forEach(TopKeys::rotate);
            }
        }
    }

    /** Of a subject that this node does not know, it says only how the node is. */
    Summary of(String subject) {
        Summary summary = new Summary();
        summary.add(
                NODE,
                "",
                TimeUnit.NANOSECONDS.toSeconds(System.nanoTime() - startedNanos),
                caches.pendingInvalidations(),
                caches.isChannelUp() || caches.caches().isEmpty() ? 0 : 1);
        Tracked<?> one = bySubject.get(subject);
        Tracked<?> holder = bySubject.get(Questions.cacheOf(subject));
        if (one != null) {
            one.addCounts(summary);
            one.details.accept(summary);
        } else if (subject.equals(OVERVIEW)) {
            addBusiest(CountTable.LIMITS, summary);
            addBusiest(CountTable.CACHES, summary);
        } else if (holder != null && holder.source instanceof NamedCache cache) {
            Questions.answer(subject, caches.inspect(cache), summary);
        }
        return summary;
    }

    private void addBusiest(CountTable<?> kind, Summary summary) {
        bySubject.values().stream()
                .filter(tracked -> tracked.kind.equals(kind))
                .map(tracked ->
                        Map.entry(tracked, -LongStream.of(tracked.lastMinute()).sum()))
                .sorted(Map.Entry.comparingByValue())
                .limit(MOST_NAMES)
                .forEach(busy -> busy.getKey().addCounts(summary));
    }

    private static void addDetails(NamedLimit limit, Summary summary) {
        LimitStats stats = limit.stats();
        stats.mostUsed
                .top(MOST_KEYS)
                .forEach(top -> summary.add(MOST_USED, limit.storedKey(top.getKey()), top.getValue()));
        stats.mostRefused
                .top(MOST_KEYS)
                .forEach(top -> summary.add(MOST_REFUSED, limit.storedKey(top.getKey()), top.getValue()));
        if (!limit.policy().tiers().isEmpty()) {
            stats.tiers().forEach((tier, decisions) -> summary.add(TIERS, tier, decisions.toArray()));
        }
    }

    private void addDetails(NamedCache cache, Summary summary) {
        Inspection inspection = caches.inspect(cache);
        cache.stats().hotKeys.top(MOST_KEYS).forEach(top -> {
            Inspection.Shown key = inspection.shown(top.getKey());
            summary.add(HOT_KEYS, String.join("\t", key.home(), key.scope(), key.key()), top.getValue());
        });
        for (CacheStats.Uncached reason : CacheStats.Uncached.values()) {
            summary.add(
                    UNCACHED,
                    Names.kebab(reason),
                    cache.stats().uncached(reason).sum());
        }
        Optional.ofNullable(cache.stats().whyUnfit).ifPresent(why -> summary.add(WHY, "unfit\t" + why));
        Optional.ofNullable(cache.stats().whyKeptLocal).ifPresent(why -> summary.add(WHY, "keptLocal\t" + why));
    }
}
