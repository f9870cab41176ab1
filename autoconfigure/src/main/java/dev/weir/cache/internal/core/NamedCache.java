package dev.weir.cache.internal.core;

import dev.weir.cache.internal.local.LocalCache;
import dev.weir.cache.internal.local.LocalKey;
import dev.weir.cache.internal.model.CacheDefinition;
import dev.weir.cache.internal.model.CachePolicy;
import dev.weir.cache.internal.model.CacheStats;
import dev.weir.cache.internal.model.EntryAddress;
import dev.weir.cache.internal.model.InvalidationTarget;
import dev.weir.cache.internal.model.KeyLayout;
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
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ResolvableType;

/** One cache on this node: its current definition, its counters and its local entries. */
public final class NamedCache {

    private static final Log LOG = LogFactory.getLog(NamedCache.class);

    private final String id;
    private final KeyEncoder keys;
    private final KeyLayout layout;
    private final LocalCache local;
    private final CacheStats stats = new CacheStats();
    /** The places of its entries in Redis: {@link #id}, and one for each Spring spelling of its name. */
    private final Set<String> ids = new CopyOnWriteArraySet<>();

    /** The value types of its {@code @Cached} methods, by how each spells the name. */
    private final Map<String, Map<String, ResolvableType>> types = new HashMap<>();

    private final Set<String> warned = ConcurrentHashMap.newKeySet();

    /** Replaced as each annotation of this name is read, because a bean may call the cache during start-up. */
    private volatile CacheDefinition definition;

    NamedCache(CacheDefinition definition, KeyEncoder keys, KeyLayout layout, LocalCache local) {
        this.id = Names.whyInvalid(definition.name()) == null
                ? Names.canonical(definition.name())
                : KeyLayout.springId(definition.name());
        this.ids.add(id);
        this.definition = definition;
        this.keys = keys;
        this.layout = layout;
        this.local = local;
    }

    public CacheDefinition definition() {
        return definition;
    }

    public synchronized void redefine(UnaryOperator<CacheDefinition> change) {
        definition = change.apply(definition);
    }

    public synchronized void declareType(String spelling, ResolvableType type) {
        types.computeIfAbsent(spelling, first -> new HashMap<>()).put(type.toString(), type);
    }

    /** Returns the type that all {@code @Cached} methods of this spelling store, or null if there is not exactly one. */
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

    public CacheStats stats() {
        return stats;
    }

    /** About how many entries this node holds, including dead ones that have not been swept yet. */
    public long localSize() {
        return local.size();
    }

    /** The encoded scope of a call; null if this cache has none. */
    public @Nullable String scopeOf(Call call) {
        Expr scope = definition.scope();
        return scope == null ? null : keys.encode(scope.value(call));
    }

    /** Throws {@link IllegalStateException} unless this thread has the scope, or a load would store another tenant's data. */
    public void requireScope(@Nullable String scope, Call call) {
        RuntimeException cause = null;
        try {
            if (Objects.equals(scope, scopeOf(call))) {
                return;
            }
        } catch (RuntimeException failure) {
            cause = failure;
        }
        throw new IllegalStateException(
                "Cache '" + Names.printable(name()) + "' loads on another thread, where its scope \"" + policy().scope()
                        + "\" is not the caller's. Declare a TaskDecorator bean that carries the"
                        + " tenant's thread-local",
                cause);
    }

    /** A key's entries, in all their shapes. Throws {@link IllegalArgumentException} unless the scope suits this cache. */
    public List<InvalidationTarget> entries(@Nullable String scope, String encodedKey) {
        return entries(ids, scope, encodedKey);
    }

    List<InvalidationTarget> entries(Collection<String> places, @Nullable String scope, String encodedKey) {
        if (scope == null && definition.scope() != null) {
            throw new IllegalArgumentException("Cache '" + name() + "' has a scope, so name the scope of the key");
        }
        requireScoped(scope);
        List<InvalidationTarget> entries = new ArrayList<>(places.size());
        places.forEach(place -> entries.add(layout.entry(layout.address(place, scope, encodedKey, "", List.of()))));
        return entries;
    }

    /** One scope of this cache or, with none given, all of it. */
    public List<InvalidationTarget> allEntries(@Nullable String scope) {
        return allEntries(ids, scope);
    }

    List<InvalidationTarget> allEntries(Collection<String> places, @Nullable String scope) {
        requireScoped(scope);
        return places.stream().map(place -> layout.cache(place, scope)).toList();
    }

    String id() {
        return id;
    }

    Set<String> ids() {
        return ids;
    }

    <V> LocalKey<V> key(Object owner, @Nullable String scope, @Nullable Object key, List<String> tags) {
        return LocalKey.of(owner, scope, key, tags, keys);
    }

    String encode(LocalKey<?> key) {
        return key.encode(keys);
    }

    EntryAddress address(String place, LocalKey<?> key, String shape) {
        return layout.address(place, key.scope(), key.encode(keys), shape, key.tags());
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
