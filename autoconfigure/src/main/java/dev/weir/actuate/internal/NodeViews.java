package dev.weir.actuate.internal;

import dev.weir.actuate.internal.nodes.CountTable;
import dev.weir.actuate.internal.nodes.History;
import dev.weir.actuate.internal.nodes.NodeChange;
import dev.weir.actuate.internal.nodes.NodeReport;
import dev.weir.actuate.internal.nodes.NodeSummaries;
import dev.weir.actuate.internal.nodes.Nodes;
import dev.weir.actuate.internal.nodes.Summary;
import dev.weir.cache.internal.core.CacheRegistry;
import dev.weir.cache.internal.core.Inspection;
import dev.weir.cache.internal.core.NamedCache;
import dev.weir.internal.config.Names;
import dev.weir.internal.redis.PrimaryStatus;
import dev.weir.internal.redis.RedisGateway;
import dev.weir.internal.stats.Change;
import dev.weir.limit.internal.model.NamedLimit;
import dev.weir.limit.internal.registry.LimitRegistry;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * The {@code allNodes} part of a reply: the nodes' summaries, added up, as JSON. Each node hides secret keys before it
 * shares them. A node that has only used a name from code cannot know that its keys are secret, so this node hides them
 * again.
 */
public record NodeViews(Nodes nodes, @Nullable RedisGateway gateway, LimitRegistry limits, CacheRegistry caches) {

    private static final int TOP_KEYS = 20;

    /** The nodes' reports on one subject, and their sum. */
    record Answers(Nodes.Gathered<NodeReport> reports, Summary sum) {

        boolean knows(CountTable<?> kind) {
            return !sum.table(kind.table()).isEmpty();
        }

        boolean isComplete() {
            return reports.problem() == null && reports.parts().stream().allMatch(node -> node.summary() != null);
        }
    }

    Answers ask(String subject) {
        Nodes.Gathered<NodeReport> reports = nodes.ask(subject);
        Summary sum = new Summary();
        reports.parts().stream()
                .map(NodeReport::summary)
                .filter(Objects::nonNull)
                .forEach(sum::addAll);
        return new Answers(reports, sum);
    }

    Json overview() {
        Answers answers = ask(NodeSummaries.OVERVIEW);
        List<CountTable<?>> kinds = List.of(CountTable.LIMITS, CountTable.CACHES);
        Json view = nodesAndHistory(answers, kinds);
        for (CountTable<?> kind : kinds) {
            Json byName = new Json();
            // Two nodes may spell one name differently.
            answers.sum.table(kind.table()).keySet().stream()
                    .collect(Collectors.groupingBy(Names::identity, TreeMap::new, Collectors.toList()))
                    .values()
                    .forEach(spellings ->
                            byName.put(spellings.get(0), withCounts(new Json(), kind, answers.sum, spellings)));
            view.put(kind.table(), byName);
        }
        return view;
    }

    Json limit(String name, Answers answers) {
        Function<String, String> keyOf = key -> limitKey(name, key);
        Json tiers = new Json();
        new TreeMap<>(answers.sum.table(NodeSummaries.TIERS))
                .forEach((tier, counts) -> tiers.put(tier, named(CountTable.LIMITS.chartedNames(), counts)));
        return ofOne(answers, CountTable.LIMITS)
                .put("tiers", tiers)
                .put("mostUsed", top(answers, NodeSummaries.MOST_USED, keyOf, LimitViews::ofKey, "permits"))
                .put("mostRefused", top(answers, NodeSummaries.MOST_REFUSED, keyOf, LimitViews::ofKey, "refusals"));
    }

    Json cache(String name, Answers answers) {
        Json uncached = new Json();
        answers.sum
                .table(NodeSummaries.UNCACHED)
                .forEach((reason, count) ->
                        uncached.put(reason, LongStream.of(count).sum()));
        Json why = new Json();
        for (String row : answers.sum.table(NodeSummaries.WHY).keySet()) {
            int tab = row.indexOf('\t');
            why.put(row.substring(0, Math.max(tab, 0)), row.substring(tab + 1));
        }
        return ofOne(answers, CountTable.CACHES)
                .put("uncached", uncached)
                .put("why", why)
                .put(
                        "hotKeys",
                        top(answers, NodeSummaries.HOT_KEYS, row -> hotKey(name, row), CacheViews::ofKey, "reads"));
    }

    Json changes() {
        Nodes.Gathered<NodeChange> changes = nodes.changes();
        return new Json()
                .put("complete", changes.problem() == null)
                .put("problem", changes.problem())
                .put("changes", changes.parts().stream().map(this::describe).toList());
    }

    private Json describe(NodeChange made) {
        Change change = made.change();
        Change.What what = change.what();
        return new Json()
                .put("time", Instant.ofEpochMilli(change.timeMillis()).toString())
                .put("action", what.action())
                .put(Names.kebab(what.target()), what.name())
                .putAll(LimitViews.ofKey(keyOf(what)))
                .put("detail", what.detail().isEmpty() ? null : what.detail())
                .put("author", change.author())
                .put("byCode", change.byCode())
                .put("node", made.node())
                .put("outcome", change.outcome());
    }

    private Json ofOne(Answers answers, CountTable<?> kind) {
        return withCounts(
                nodesAndHistory(answers, List.of(kind)),
                kind,
                answers.sum,
                answers.sum.table(kind.table()).keySet());
    }

    private Json nodesAndHistory(Answers answers, List<CountTable<?>> kinds) {
        Json history = new Json().put("step", History.STEP);
        kinds.stream()
                .flatMap(kind -> kind.chartedNames().stream())
                .forEach(count -> history.put(
                        count,
                        LongStream.of(answers.sum.row(NodeSummaries.HISTORY, count, History.STEPS))
                                .boxed()
                                .toList()));
        return new Json()
                .put("complete", answers.isComplete())
                .put("problem", answers.reports.problem())
                .put("primaries", gateway == null ? null : primaries(gateway.primaries()))
                .put("redisProblem", gateway == null ? null : gateway.recentRefusal())
                .put(
                        "nodes",
                        answers.reports.parts().stream()
                                .map(node -> describe(node, kinds))
                                .toList())
                .put("history", history);
    }

    /** Redis's primaries, as this node's breakers see them. */
    static List<Json> primaries(List<PrimaryStatus> primaries) {
        return primaries.stream()
                .map(primary -> new Json()
                        .put("address", primary.address())
                        .put("breaker", primary.available() ? "closed" : "open")
                        .put("problem", primary.problem()))
                .toList();
    }

    private static Json describe(NodeReport node, List<CountTable<?>> kinds) {
        Summary summary = node.summary();
        Json json = new Json().put("name", node.name()).put("answering", summary != null);
        if (summary == null) {
            return json.put("silentFor", node.silence());
        }
        long[] state = summary.row(NodeSummaries.NODE, "", 3);
        Json lastMinute = new Json();
        for (CountTable<?> kind : kinds) {
            String table = kind.lastMinuteTable();
            lastMinute.putAll(named(
                    kind.chartedNames(),
                    sum(summary, table, summary.table(table).keySet())));
        }
        return json.put("uptime", Duration.ofSeconds(state[0]))
                .put("pendingInvalidations", state[1])
                .put("channelConnected", state[2] == 0)
                .put("lastMinute", lastMinute);
    }

    private static Json withCounts(Json json, CountTable<?> kind, Summary summary, Collection<String> spellings) {
        List<String> names = kind.countNames();
        long[] counts = Arrays.copyOf(sum(summary, kind.table(), spellings), names.size());
        json.put("counts", named(names, counts))
                .put("lastMinute", named(kind.chartedNames(), sum(summary, kind.lastMinuteTable(), spellings)));
        return kind.equals(CountTable.CACHES) ? withBenefit(json, name -> counts[names.indexOf(name)]) : json;
    }

    /** Each hit saves what the load of one key takes on average. */
    private static Json withBenefit(Json json, ToLongFunction<String> count) {
        double local = (double) count.applyAsLong("localHits");
        double redis = (double) count.applyAsLong("redisHits");
        double reads = local + redis + count.applyAsLong("misses");
        long loaded = count.applyAsLong("loadedKeys");
        if (reads > 0) {
            json.put(
                    "hitRatio",
                    new Json()
                            .put("all", (local + redis) / reads)
                            .put("local", local / reads)
                            .put("redis", redis / reads));
        }
        return loaded == 0
                ? json
                : json.put("loadTimeSaved", Duration.ofMillis((long)
                        ((local + redis) * count.applyAsLong("loadMicros") / loaded / 1000)));
    }

    private static long[] sum(Summary summary, String table, Collection<String> rows) {
        return rows.stream()
                .map(summary.table(table)::get)
                .filter(Objects::nonNull)
                .reduce(new long[0], Summary::sum);
    }

    private static Json named(List<String> names, long[] counts) {
        Json json = new Json();
        for (int i = 0; i < names.size(); i++) {
            json.put(names.get(i), i < counts.length ? counts[i] : 0L);
        }
        return json;
    }

    private static <K> List<Json> top(
            Answers answers, String table, Function<String, K> keyOf, Function<K, Json> describe, String countName) {
        Map<K, Long> sums = new LinkedHashMap<>();
        new TreeMap<>(answers.sum.table(table))
                .forEach((row, count) ->
                        sums.merge(keyOf.apply(row), LongStream.of(count).sum(), Long::sum));
        return sums.entrySet().stream()
                .sorted(Map.Entry.comparingByValue(Comparator.reverseOrder()))
                .limit(TOP_KEYS)
                .map(sum -> describe.apply(sum.getKey()).put(countName, sum.getValue()))
                .toList();
    }

    private String keyOf(Change.What what) {
        NamedCache cache = what.target() == Change.Target.CACHE ? caches.find(what.name()) : null;
        return what.target() == Change.Target.LIMIT
                ? limitKey(what.name(), what.key())
                : cache == null || what.key().equals(Change.What.ALL)
                        ? what.key()
                        : cache.uses().shownKey(what.key());
    }

    private String limitKey(String name, String key) {
        NamedLimit limit = limits.find(name);
        return limit == null ? key : limit.storedKey(key);
    }

    private Inspection.Shown hotKey(String name, String row) {
        String[] parts = (row + "\t\t").split("\t", -1);
        Inspection.Shown key = new Inspection.Shown(parts[0], parts[1], parts[2]);
        NamedCache cache = caches.find(name);
        return cache == null ? key : key.under(cache.uses());
    }
}
