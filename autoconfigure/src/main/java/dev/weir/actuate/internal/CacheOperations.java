package dev.weir.actuate.internal;

import dev.weir.actuate.internal.nodes.CountTable;
import dev.weir.actuate.internal.nodes.LocalEntries;
import dev.weir.actuate.internal.nodes.NodeReport;
import dev.weir.actuate.internal.nodes.Questions;
import dev.weir.actuate.internal.nodes.Summary;
import dev.weir.cache.internal.core.CacheRegistry;
import dev.weir.cache.internal.core.Inspection;
import dev.weir.cache.internal.core.NamedCache;
import dev.weir.cache.internal.model.CacheKey;
import dev.weir.cache.internal.model.CacheUses;
import dev.weir.cache.internal.model.EntryAddress;
import dev.weir.cache.internal.model.EntryInfo;
import dev.weir.cache.internal.model.InvalidationTarget;
import dev.weir.cache.internal.model.TableNames;
import dev.weir.internal.async.CallerThread;
import dev.weir.internal.async.Futures;
import dev.weir.internal.key.KeyEncoder;
import dev.weir.internal.redis.RedisUnavailableException;
import dev.weir.internal.stats.Change;
import dev.weir.internal.stats.Change.Action;
import dev.weir.internal.stats.Change.Target;
import dev.weir.internal.stats.Change.What;
import dev.weir.internal.stats.ChangeLog;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What an operator can see of caches, and do to them. Nothing here decodes a value. */
public record CacheOperations(
        CacheRegistry registry, Predicate<String> isUnknownTable, KeyEncoder keys, NodeViews nodes, ChangeLog changes) {

    /** A key has an address in each tenant's cache. Past this many, a lookup is incomplete. */
    private static final int MOST_ADDRESSES = 500;

    Json describeAll() {
        Json all = new Json();
        registry.caches().forEach(cache -> all.put(cache.name(), CacheViews.describe(cache)));
        return all;
    }

    Json describe(String name, @Nullable String typedKey, @Nullable String typedScope) {
        if (typedKey == null && typedScope != null) {
            throw new IllegalArgumentException("A scope belongs to a key, so give key too");
        }
        NamedCache known = typedKey == null ? registry.find(name) : find(name);
        NodeViews.Answers answers = nodes.ask(CountTable.CACHES.subjectOf(name));
        if (known == null && answers.knows(CountTable.CACHES)) {
            return new Json().put("allNodes", nodes.cache(name, answers));
        }
        NamedCache cache = find(name);
        Json reply = CacheViews.describe(cache).put("allNodes", nodes.cache(name, answers));
        return typedKey == null ? reply : reply.put("peek", peek(cache, typedKey, typedScope));
    }

    /** Asks the nodes for the tenants' caches that only they have met, and returns whether all have answered. */
    private boolean meetAllHomes(NamedCache cache) {
        if (!cache.homes().isLinked() && cache.homes().ids().isEmpty()) {
            return true;
        }
        NodeViews.Answers answers = nodes.ask(Questions.about(cache.name(), Stream.of(Questions.HOMES)));
        answers.sum().table(Questions.HOMES).keySet().forEach(cache.homes()::rememberFromAnotherNode);
        return answers.isComplete();
    }

    /** Looks in Redis and, if that has nothing, in each node's memory. */
    private Json peek(NamedCache cache, String typedKey, @Nullable String typedScope) {
        boolean complete = meetAllHomes(cache);
        List<InvalidationTarget> targets = entries(cache, typedKey, typedScope);
        Inspection inspection = registry.inspect(cache);
        List<EntryAddress> addresses =
                inspection.addressesOf(targets.subList(0, Math.min(targets.size(), MOST_ADDRESSES)));
        complete &= addresses.size() == targets.size();
        List<Json> found = new ArrayList<>();
        for (CompletableFuture<List<EntryInfo>> asked :
                addresses.stream().map(inspection::inRedis).toList()) {
            try {
                Futures.join(asked)
                        .forEach(entry ->
                                found.add(CacheViews.entry(cache, LocalEntries.Found.of(inspection, entry), null)));
            } catch (RedisUnavailableException outage) {
                complete = false;
            }
        }
        if (found.isEmpty()) {
            Set<String> scopedKeys =
                    addresses.stream().map(inspection::scopedKeyOf).collect(Collectors.toSet());
            NodeViews.Answers answers = nodes.ask(Questions.about(cache.name(), LocalEntries.wordsFor(scopedKeys)));
            complete &= answers.isComplete();
            for (NodeReport node : answers.reports().parts()) {
                LocalEntries.in(Objects.requireNonNullElseGet(node.summary(), Summary::new), scopedKeys)
                        .forEach(entry -> found.add(CacheViews.entry(cache, entry, node.name())));
            }
        }
        return new Json().put("complete", complete).put("entries", found).putAll(echo(cache, typedKey, typedScope));
    }

    /** A clear must be asked for, or a misspelt {@code key} parameter would empty the cache. */
    Json invalidate(String name, @Nullable String typedKey, boolean all, @Nullable String typedScope) {
        NamedCache cache = find(name);
        if (all == (typedKey != null)) {
            throw new IllegalArgumentException("Give either key, for one entry, or all=true");
        }
        meetAllHomes(cache);
        List<InvalidationTarget> targets = typedKey != null
                ? entries(cache, typedKey, typedScope)
                : scopes(typedScope)
                        .flatMap(scope -> cache.allEntriesOfAllHomes(scope).stream())
                        .toList();
        String scope = typedScope == null ? "" : "scope " + cache.uses().shownScope(keys.parse(typedScope));
        What what = typedKey == null
                ? new What(Action.CLEAR, Target.CACHE, cache.name(), What.ALL, scope)
                : new What(
                        Action.INVALIDATE,
                        Target.CACHE,
                        cache.name(),
                        cache.uses().shownKey(keys.parse(typedKey)),
                        scope);
        return invalidate(targets, what, echo(cache, typedKey, typedScope));
    }

    Json invalidateTag(@Nullable String tag, @Nullable String typedScope) {
        if (tag == null) {
            throw new IllegalArgumentException("Give tag, or name one cache in the path");
        }
        UnaryOperator<String> shown =
                encoded -> registry.isSecretTagOrScope(encoded) ? CacheUses.fingerprint(encoded) : encoded;
        String scope = typedScope == null ? null : shown.apply(keys.parse(typedScope));
        return invalidate(
                scopes(typedScope)
                        .map(each -> registry.tag(each, keys.encode(tag)))
                        .toList(),
                new What(
                        Action.INVALIDATE,
                        Target.TAG,
                        shown.apply(keys.encode(tag)),
                        What.ALL,
                        scope == null ? "" : "scope " + scope),
                new Json().put("tag", tag).put("scope", scope));
    }

    /** A name that the database lacks may be misspelt, so it stands for all tables. */
    Json invalidateTable(String table) {
        boolean unknown = isUnknownTable.test(TableNames.parse(table));
        return invalidate(
                unknown ? List.of(registry.layout().allTables()) : registry.table(table),
                new What(Action.INVALIDATE, Target.TABLE, table, What.ALL, unknown ? "unknown, so all tables" : ""),
                new Json().put("table", table).put("allTables", unknown ? true : null));
    }

    private Json invalidate(List<InvalidationTarget> targets, What what, Json reply) {
        CallerThread.await(registry.writes().invalidate(targets));
        int pending = registry.pendingInvalidations();
        changes.addByOperator(what, pending == 0 ? Change.Outcome.DONE : Change.Outcome.PENDING);
        return reply.put("pendingInvalidations", pending);
    }

    private List<InvalidationTarget> entries(NamedCache cache, String typedKey, @Nullable String typedScope) {
        List<String> readings = readings(typedKey).toList();
        return scopes(typedScope)
                .flatMap(scope -> cache.homes().all(scope).stream())
                .flatMap(scope -> readings.stream().flatMap(key -> cache.entries(scope, CacheKey.stored(key)).stream()))
                .distinct()
                .toList();
    }

    private Stream<@Nullable String> scopes(@Nullable String typed) {
        return typed == null
                ? Stream.<@Nullable String>of((String) null)
                : readings(typed).<@Nullable String>map(keys::shorten);
    }

    /** A fingerprint names no entry, so an invalidation of it would report success and do nothing. */
    private Stream<String> readings(String typed) {
        if (CacheUses.isFingerprint(typed)) {
            throw new IllegalArgumentException("'" + typed + "' only stands for a secret. Type the secret itself");
        }
        return keys.allReadings(typed).stream();
    }

    private Json echo(NamedCache cache, @Nullable String typedKey, @Nullable String typedScope) {
        return new Json()
                .put("key", typedKey == null ? null : cache.uses().shownKey(keys.parse(typedKey)))
                .put("scope", typedScope == null ? null : cache.uses().shownScope(keys.parse(typedScope)));
    }

    private NamedCache find(String name) {
        NamedCache cache = registry.find(name);
        if (cache == null) {
            throw EndpointException.notFound("This node knows no cache of that name. It knows "
                    + registry.caches().stream().map(NamedCache::name).toList());
        }
        return cache;
    }
}
