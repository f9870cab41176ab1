package dev.weir.cache.internal.core;

import dev.weir.cache.internal.local.HeapBudget;
import dev.weir.cache.internal.local.LocalCache;
import dev.weir.cache.internal.local.LocalKey;
import dev.weir.cache.internal.local.Terms;
import dev.weir.cache.internal.model.CacheDefinition;
import dev.weir.cache.internal.model.CacheKey;
import dev.weir.cache.internal.model.CachePolicy;
import dev.weir.cache.internal.model.CacheStats;
import dev.weir.cache.internal.model.CacheUses;
import dev.weir.cache.internal.model.EntryAddress;
import dev.weir.cache.internal.model.Home;
import dev.weir.cache.internal.model.InvalidationTarget;
import dev.weir.cache.internal.model.KeyLayout;
import dev.weir.cache.internal.model.Scope;
import dev.weir.cache.internal.model.SharedKeys;
import dev.weir.cache.internal.model.TableNames;
import dev.weir.cache.internal.remote.Backend;
import dev.weir.cache.internal.remote.EntryStore;
import dev.weir.cache.internal.remote.MemoryEntryStore;
import dev.weir.cache.internal.remote.RedisBackend;
import dev.weir.internal.aop.Call;
import dev.weir.internal.config.Names;
import dev.weir.internal.expression.Expr;
import dev.weir.internal.key.KeyEncoder;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArraySet;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ResolvableType;

/** One cache on this node: its current definition, its counters and its local entries. */
public final class NamedCache {

    private static final int MOST_TABLES_SHOWN = 1_000;

    private static final Log LOG = LogFactory.getLog(NamedCache.class);

    private final String id;
    private final KeyEncoder keys;
    private final KeyLayout layout;
    private final Backend backend;
    private final LocalCache local;
    private final EntryStore memory;
    private final EntryStore remote;
    private final CacheStats stats = new CacheStats();
    private final Homes homes = new Homes();
    private final CacheUses uses;
    /** The places of its entries in Redis: {@link #id}, and one for each Spring spelling of its name. */
    private final Set<String> ids = new CopyOnWriteArraySet<>();

    /** The value types of its {@code @Cached} methods, by how each spells the name. */
    private final Map<String, Map<String, ResolvableType>> types = new HashMap<>();

    private final Set<String> warned = ConcurrentHashMap.newKeySet();
    private final Set<String> tablesRead = ConcurrentHashMap.newKeySet();

    /** Replaced as each annotation of this name is read, because a bean may call the cache during start-up. */
    private volatile CacheDefinition definition;

    /** Whether Spring's annotations use the entries of its {@code @Cached} methods. */
    private volatile boolean sharesWithSpring;

    /** That of one of its types, under which an operator finds an entry of format 1. */
    volatile String anyShape = "0".repeat(16);

    private volatile boolean hasLastingPuts;
    private volatile boolean hadLoadWithoutSql;

    NamedCache(CacheDefinition definition, KeyEncoder keys, Backend backend, HeapBudget heap) {
        this.id = Names.whyInvalid(definition.name()) == null
                ? Names.canonical(definition.name())
                : KeyLayout.springId(definition.name());
        this.ids.add(id);
        this.definition = definition;
        this.uses = new CacheUses(definition, keys);
        this.keys = keys;
        this.backend = backend;
        this.layout = backend.layout();
        this.local = new LocalCache(policy(), backend.clock(), backend.invalidator()::isChannelUp, heap);
        RedisBackend redis = backend.redis();
        this.memory = new MemoryEntryStore(local, this::policy, layout, backend.stamps(), backend.clock(), redis);
        this.remote = redis == null ? memory : redis.newStore(local, this::policy, stats);
    }

    Backend backend() {
        return backend;
    }

    LocalCache local() {
        return local;
    }

    /** The choice is made for each call, as a cache can be used before all its settings are read. */
    EntryStore store() {
        return store(false);
    }

    EntryStore store(boolean inMemory) {
        return inMemory || policy().storesLocally() ? memory : remote;
    }

    public CacheDefinition definition() {
        return definition;
    }

    public synchronized void redefine(UnaryOperator<CacheDefinition> change) {
        definition = change.apply(definition);
        local.resize(definition.policy());
    }

    public CacheUses uses() {
        return uses;
    }

    public Homes homes() {
        return homes;
    }

    /** Takes note of a put that never expires, whatever the cache's TTL. */
    public void noteLastingPut() {
        hasLastingPuts = true;
    }

    void noteLoad(TablesRead load) {
        if (!load.isComplete() && load.tables().isEmpty()) {
            hadLoadWithoutSql = true;
        } else if (load.isComplete() && tablesRead.size() < MOST_TABLES_SHOWN) {
            tablesRead.addAll(load.tables());
        }
    }

    /** Whether a load has ended while no thread ran SQL, and none has been seen to read a table. */
    boolean readsNoDatabase() {
        return hadLoadWithoutSql && tablesRead.isEmpty();
    }

    /** The tables that its loads on this node have depended on, for people to read. */
    public List<String> tablesRead() {
        return TableNames.printable(tablesRead);
    }

    void shareWithSpring() {
        sharesWithSpring = true;
    }

    boolean hasLastingPuts() {
        return hasLastingPuts;
    }

    public synchronized void declareType(String spelling, ResolvableType type) {
        types.computeIfAbsent(spelling, first -> new HashMap<>()).put(type.toString(), type);
    }

    /**
     * Returns the type that all {@code @Cached} methods of this spelling store, or null if there is not exactly one.
     */
    public synchronized @Nullable ResolvableType soleType(String spelling) {
        Collection<ResolvableType> declared =
                types.getOrDefault(spelling, Map.of()).values();
        return declared.size() == 1 ? declared.iterator().next() : null;
    }

    public String name() {
        return definition.name();
    }

    public CachePolicy policy() {
        return definition.policy();
    }

    CachePolicy policyOf(LocalKey<?> key) {
        return key.terms().policyOr(policy());
    }

    public CacheStats stats() {
        return stats;
    }

    /** About how many entries this node holds, including dead ones that have not been swept yet. */
    public long localSize() {
        return local.size();
    }

    public boolean isScopedByUser() {
        Expr scope = definition.scope();
        return scope != null && scope.uses(Expr.Input.CALLER_IDENTITY);
    }

    /** What the {@code scope} expression gives for a call, encoded; null if this cache has none. */
    public @Nullable String scopeValue(Call call) {
        Expr scope = definition.scope();
        return scope == null ? null : keys.encode(scope.value(call));
    }

    /**
     * Returns where a call of Weir's own API reads. {@code chosen} is what the manager gave when the call was made, or
     * null to ask it now.
     */
    public Scope scopeOf(Call call, Homes.@Nullable Chosen chosen) {
        return Scope.of(scopeValue(call), chosen != null ? chosen.toRead() : homes.toRead());
    }

    /** Returns where such a call invalidates. */
    public List<Scope> scopesToInvalidate(Call call, Homes.@Nullable Chosen chosen) {
        String value = scopeValue(call);
        return (chosen != null ? chosen : homes.choose())
                .toInvalidate().stream()
                        .map(home -> Scope.of(value, home.orElse(null)))
                        .toList();
    }

    /**
     * Throws {@link IllegalStateException} unless this thread has the scope, or a load would store another tenant's
     * data.
     */
    public void requireScope(Scope scope, Call call) {
        RuntimeException cause = null;
        Home home = scope.home();
        try {
            if (Objects.equals(scope.value(), scopeValue(call))
                    && (home == null || home.equals(home.again().get()))) {
                return;
            }
        } catch (RuntimeException failure) {
            cause = failure;
        }
        String what =
                scope.value() != null ? "its scope \"" + policy().scope() + "\"" : "the cache that its manager gives";
        throw new IllegalStateException(
                "Cache '" + Names.printable(name()) + "' loads on another thread, where " + what
                        + " is not the caller's. Declare a TaskDecorator bean that carries the tenant's thread-local",
                cause);
    }

    /**
     * A key's entries, in all their shapes. Throws {@link IllegalArgumentException} unless the scope suits this cache.
     */
    public List<InvalidationTarget> entries(Scope scope, CacheKey key) {
        return entries(ids, scope, key);
    }

    List<InvalidationTarget> entries(Collection<String> places, Scope scope, CacheKey key) {
        if (scope.value() == null && definition.scope() != null) {
            throw new IllegalArgumentException("Cache '" + name() + "' has a scope, so name the scope of the key");
        }
        requireScoped(scope.value());

        List<InvalidationTarget> entries = new ArrayList<>(places.size());
        for (String place : withHome(places, scope)) {
            List<String> spellings = SharedKeys.isShared(place)
                    ? List.of(key.folded(true))
                    : KeyLayout.isSprings(place) || sharesWithSpring ? key.spellings() : List.of(key.text());
            spellings.forEach(spelling -> entries.add(layout.entry(address(place, scope, spelling, "", List.of()))));
        }
        return entries;
    }

    /** One scope of this cache or, if that has no value, all of them. */
    public List<InvalidationTarget> allEntries(Scope scope) {
        return allEntries(ids, scope);
    }

    /** The same in each home that this node has met. */
    public List<InvalidationTarget> allEntriesOfAllHomes(@Nullable String scope) {
        return homes.all(scope).stream()
                .flatMap(each -> allEntries(each).stream())
                .distinct()
                .toList();
    }

    List<InvalidationTarget> allEntries(Collection<String> places, Scope scope) {
        requireScoped(scope.value());
        return withHome(places, scope).stream()
                .map(place -> layout.cache(place, scope.value()))
                .toList();
    }

    /**
     * Adds the call's home to the places. Older nodes keep a shared cache under its Spring name, so that place stays.
     * For any other home, the Spring name holds another tenant's entries, and is left out.
     */
    private static Collection<String> withHome(Collection<String> places, Scope scope) {
        Home home = scope.home();
        return home == null
                ? places
                : Stream.concat(
                                places.stream().filter(place -> scope.isShared() || !KeyLayout.isSprings(place)),
                                Stream.of(home.id()))
                        .toList();
    }

    String id() {
        return id;
    }

    Set<String> ids() {
        return ids;
    }

    /** Whether it has entries under this name in Redis, as far as this node knows. */
    boolean hasPlace(String place) {
        return ids.contains(place) || homes.ids().contains(place);
    }

    <V> LocalKey<V> key(Object owner, Scope scope, @Nullable Object key, List<String> tags, Terms terms) {
        return LocalKey.of(owner, scope, key, tags, terms, keys);
    }

    CacheKey encode(LocalKey<?> key) {
        return key.encode(keys);
    }

    EntryAddress address(String place, Scope scope, String key, String shape, List<String> tags) {
        return layout.address(place, scope.value(), keys.shorten(key), shape, tags);
    }

    private void requireScoped(@Nullable String scope) {
        if (scope != null && definition.scope() == null) {
            throw new IllegalArgumentException("Cache '" + name() + "' has no scope");
        }
    }

    public void warnOnce(String topic, String message, @Nullable Throwable cause) {
        if (warned.add(topic)) {
            LOG.warn("Cache '" + Names.printable(name()) + "' " + message + ". Further cases are only counted.", cause);
        }
    }
}
