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
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.UnaryOperator;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/** One cache on this node: its current definition, its counters and its local entries. */
public final class NamedCache {

    private static final Log LOG = LogFactory.getLog(NamedCache.class);

    private final String id;
    private final KeyEncoder keys;
    private final KeyLayout layout;
    private final LocalCache local;
    private final CacheStats stats = new CacheStats();
    private final Set<String> warned = ConcurrentHashMap.newKeySet();

    /** Replaced as each annotation of this name is read, because a bean may call the cache during start-up. */
    private volatile CacheDefinition definition;

    NamedCache(CacheDefinition definition, KeyEncoder keys, KeyLayout layout, LocalCache local) {
        this.id = Names.canonical(definition.name());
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

    /** An entry, in all its shapes. Throws {@link IllegalArgumentException} unless the scope suits this cache. */
    public InvalidationTarget entry(@Nullable String scope, String encodedKey) {
        if (scope == null && definition.scope() != null) {
            throw new IllegalArgumentException("Cache '" + name() + "' has a scope, so name the scope of the key");
        }
        requireScoped(scope);
        return layout.entry(layout.address(id, scope, encodedKey, "", List.of()));
    }

    /** One scope of this cache or, with none given, all of it. */
    public InvalidationTarget allEntries(@Nullable String scope) {
        requireScoped(scope);
        return layout.cache(id, scope);
    }

    <V> LocalKey<V> key(Object owner, @Nullable String scope, @Nullable Object key, List<String> tags) {
        return LocalKey.of(owner, scope, key, tags, keys);
    }

    InvalidationTarget entry(LocalKey<?> key) {
        return entry(key.scope(), key.encode(keys));
    }

    EntryAddress address(LocalKey<?> key, String shape) {
        return layout.address(id, key.scope(), key.encode(keys), shape, key.tags());
    }

    private void requireScoped(@Nullable String scope) {
        if (scope != null && definition.scope() == null) {
            throw new IllegalArgumentException("Cache '" + name() + "' has no scope");
        }
    }

    void warnOnce(String topic, String message, @Nullable Throwable cause) {
        if (warned.add(topic)) {
            LOG.warn("Cache '" + name() + "' " + message + ". Further cases are only counted.", cause);
        }
    }
}
