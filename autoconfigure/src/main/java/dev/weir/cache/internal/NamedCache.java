package dev.weir.cache.internal;

import dev.weir.cache.internal.codec.ValueCodec;
import dev.weir.internal.aop.Call;
import dev.weir.internal.config.Names;
import dev.weir.internal.expression.Expr;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListSet;
import org.jspecify.annotations.Nullable;

/** One cache on this node: its settings, counters, local copies and flights. */
public final class NamedCache {

    final Engine engine;
    final String id;
    final LocalLevel local;
    /** At most one for each call in progress. */
    final Map<Flight.Key, Flight> flights = new ConcurrentHashMap<>();

    private final String name;
    private final @Nullable Expr scope;
    private final CacheStats stats = new CacheStats();
    private final Map<String, View> views = new ConcurrentHashMap<>();
    private final Set<String> cachedMethods = new ConcurrentSkipListSet<>();
    private final Set<String> invalidatingMethods = new ConcurrentSkipListSet<>();
    /** Replaced as more annotations of this name are read, which is over when start-up is. */
    private volatile CachePolicy policy;

    private volatile boolean tagged;

    NamedCache(Engine engine, String name, CachePolicy policy, @Nullable Expr scope) {
        this.engine = engine;
        this.name = name;
        this.id = Names.canonical(name);
        this.policy = policy;
        this.scope = scope;
        this.local = new LocalLevel(engine, policy);
    }

    /** The name as it was first written. */
    public String name() {
        return name;
    }

    public CachePolicy policy() {
        return policy;
    }

    public CacheStats stats() {
        return stats;
    }

    /** About how many copies this node holds, including dead ones that have not been swept yet. */
    public long localSize() {
        return local.size();
    }

    public List<String> cachedMethods() {
        return List.copyOf(cachedMethods);
    }

    public List<String> invalidatingMethods() {
        return List.copyOf(invalidatingMethods);
    }

    void cachedBy(Object method, CachePolicy merged) {
        cachedMethods.add(method.toString());
        policy = merged;
    }

    void markTagged() {
        tagged = true;
    }

    /** With no method here to tell by, another application may fill the cache and tag it. */
    boolean mayHaveTags() {
        return tagged || cachedMethods.isEmpty();
    }

    void invalidatedBy(Object method) {
        invalidatingMethods.add(method.toString());
    }

    View view(ValueCodec codec, boolean copy) {
        return views.computeIfAbsent(codec.shape() + copy, same -> new View(this, codec, copy));
    }

    /** The encoded scope of a call; null if this cache has none. */
    @Nullable
    String scopeOf(Call call) {
        return scope == null ? null : engine.keys.encode(scope.value(call));
    }

    Target entry(@Nullable String encodedScope, String encodedKey) {
        return engine.layout.entry(engine.layout.address(id, encodedScope, encodedKey, List.of()));
    }
}
