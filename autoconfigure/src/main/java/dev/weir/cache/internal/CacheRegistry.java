package dev.weir.cache.internal;

import com.github.benmanes.caffeine.cache.Caffeine;
import dev.weir.cache.Cache;
import dev.weir.cache.Caches;
import dev.weir.cache.internal.codec.ValueCodecs;
import dev.weir.internal.aop.Call;
import dev.weir.internal.config.Names;
import dev.weir.internal.expression.Expr;
import dev.weir.internal.key.KeyEncoder;
import dev.weir.internal.redis.RedisGateway;
import java.lang.reflect.Type;
import java.time.Clock;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ParameterizedTypeReference;
import org.springframework.core.ResolvableType;

/** The application's caches: the injected API, and what an operator may see and do. */
public final class CacheRegistry implements Caches, AutoCloseable {

    static final Call NO_CALL = new Call(new Object[0]);

    private static final int MAX_CACHES = 1_000;
    private static final long SWEEP_SECONDS = 30;

    private record Handle(String name, Type type) {}

    final Engine engine;
    final CacheConfig config;
    final ValueCodecs codecs;
    private final Map<String, NamedCache> byId = new ConcurrentSkipListMap<>();
    private final List<Consumer<NamedCache>> listeners = new ArrayList<>();
    private final Map<Handle, Cache<?>> handles =
            Caffeine.newBuilder().maximumSize(10_000).<Handle, Cache<?>>build().asMap();

    /** @param clock replaces Redis's and the JVM's in tests */
    @SuppressWarnings("FutureReturnValueIgnored")
    public CacheRegistry(
            RedisGateway gateway, KeyEncoder keys, CacheConfig config, ValueCodecs codecs, @Nullable Clock clock) {
        this.engine = new Engine(gateway, keys, clock);
        this.config = config;
        this.codecs = codecs;
        config.names().forEach(this::declare);
        engine.timer.scheduleWithFixedDelay(
                () -> byId.values().forEach(cache -> cache.local.sweep()),
                SWEEP_SECONDS,
                SWEEP_SECONDS,
                TimeUnit.SECONDS);
    }

    @Override
    public <V> Cache<V> get(String name, Class<V> type) {
        return handle(name, type);
    }

    @Override
    public <V> Cache<V> get(String name, ParameterizedTypeReference<V> type) {
        return handle(name, type.getType());
    }

    @Override
    public void invalidateTag(String tag) {
        String encoded = engine.keys.encode(tag);
        invalidate(tagScopes(NO_CALL).stream()
                .map(scope -> engine.layout.tag(scope, encoded))
                .toList());
    }

    @Override
    public void invalidateAll() {
        invalidate(List.of(engine.layout.everything()));
    }

    /** The caches that this node knows, by name. */
    public Collection<NamedCache> caches() {
        return List.copyOf(byId.values());
    }

    public @Nullable NamedCache find(String name) {
        return byId.get(Names.canonical(name));
    }

    /** Tells the listener of every cache, once: those there are, and each later one as it is created. */
    public synchronized void onCache(Consumer<NamedCache> listener) {
        listeners.add(listener);
        byId.values().forEach(listener);
    }

    /** How many invalidations wait for Redis. On Cluster, a tag or a clear counts once for each partition. */
    public int pendingInvalidations() {
        return engine.invalidator.pending();
    }

    /** Whether this node hears other nodes' invalidations. If not, its local copies live a second at most. */
    public boolean isChannelUp() {
        return engine.channel.isUp();
    }

    /**
     * Removes an entry for an operator, who types key and scope as {@link KeyEncoder#parse} reads them.
     *
     * @throws IllegalArgumentException unless a scope is given exactly when the cache has one
     */
    public void invalidateTypedKey(NamedCache cache, String key, @Nullable String scope) {
        if ((scope == null) != (cache.policy().scope() == null)) {
            throw new IllegalArgumentException("Cache '" + cache.name() + "' has "
                    + (scope == null ? "a scope, so name the scope of the key" : "no scope"));
        }
        invalidate(List.of(cache.entry(typed(scope), engine.keys.parse(key))));
    }

    /** Invalidates a tag for an operator: in one scope or, with none given, in the caches that have none. */
    public void invalidateTypedTag(String tag, @Nullable String scope) {
        invalidate(List.of(engine.layout.tag(typed(scope), engine.keys.encode(tag))));
    }

    /** Clears a cache for an operator: one scope or, with none given, all of it. */
    public void clear(NamedCache cache, @Nullable String scope) {
        if (scope != null && cache.policy().scope() == null) {
            throw new IllegalArgumentException("Cache '" + cache.name() + "' has no scope");
        }
        invalidate(List.of(engine.layout.cache(cache.id, typed(scope))));
    }

    @Override
    public void close() {
        engine.close();
    }

    synchronized NamedCache declare(String name) {
        NamedCache cache = find(name);
        if (cache == null) {
            CachePolicy policy = config.resolve(name, Map.of());
            cache = new NamedCache(engine, name, policy, config.scope(policy));
            byId.put(cache.id, cache);
            for (Consumer<NamedCache> listener : listeners) {
                listener.accept(cache);
            }
        }
        return cache;
    }

    /** A tag reaches every cache, so it is invalidated without a scope and in the caller's value of each scope. */
    List<@Nullable String> tagScopes(Call call) {
        List<@Nullable String> scopes = new ArrayList<>();
        scopes.add(null);
        for (Expr scope : config.scopes()) {
            if (mayHaveTags(scope)) {
                scopes.add(engine.keys.encode(scope.value(call)));
            }
        }
        return scopes;
    }

    /** Spares a background job, which has no tenant, the scopes of caches that its tags cannot concern. */
    private boolean mayHaveTags(Expr scope) {
        List<NamedCache> scoped = byId.values().stream()
                .filter(cache -> scope.text().equals(cache.policy().scope()))
                .toList();
        return scoped.isEmpty() || scoped.stream().anyMatch(NamedCache::mayHaveTags);
    }

    private void invalidate(Collection<Target> targets) {
        new CallerThread().await(engine.invalidate(targets));
    }

    private @Nullable String typed(@Nullable String scope) {
        return scope == null ? null : engine.keys.parse(scope);
    }

    @SuppressWarnings("unchecked") // A handle's type is part of its key.
    private <V> Cache<V> handle(String name, Type type) {
        Handle handle = new Handle(name, type);
        Cache<?> known = handles.get(handle);
        if (known == null) {
            known = new InjectedCache<>(open(name, type));
            handles.put(handle, known);
        }
        return (Cache<V>) known;
    }

    private View open(String name, Type type) {
        String why = Names.whyInvalid(name);
        if (why == null && find(name) == null && byId.size() >= MAX_CACHES) {
            why = "there are " + MAX_CACHES + " caches already. Put what varies in the key, not in the name";
        }
        if (why != null) {
            throw new IllegalArgumentException("Cannot open a cache: " + why);
        }
        config.problems().throwIfAny();
        try {
            var codec = codecs.of(ResolvableType.forType(type));
            return declare(name).view(codec, true);
        } catch (IllegalArgumentException unfit) {
            throw new IllegalArgumentException(
                    "Cache '" + name + "' cannot hold " + type.getTypeName() + ": " + unfit.getMessage(), unfit);
        }
    }
}
