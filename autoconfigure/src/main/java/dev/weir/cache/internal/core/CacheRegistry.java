package dev.weir.cache.internal.core;

import dev.weir.cache.internal.codec.ValueCodec;
import dev.weir.cache.internal.local.LocalCache;
import dev.weir.cache.internal.local.Stamps;
import dev.weir.cache.internal.model.CacheClock;
import dev.weir.cache.internal.model.CacheDefinition;
import dev.weir.cache.internal.model.CachePolicies;
import dev.weir.cache.internal.model.InvalidationTarget;
import dev.weir.cache.internal.model.KeyLayout;
import dev.weir.cache.internal.remote.EntryStore;
import dev.weir.cache.internal.remote.InvalidationChannel;
import dev.weir.cache.internal.remote.Invalidator;
import dev.weir.cache.internal.remote.RedisEntryStore;
import dev.weir.cache.internal.tx.CacheTransactions;
import dev.weir.cache.internal.tx.InvalidationTiming;
import dev.weir.internal.aop.Call;
import dev.weir.internal.async.Threads;
import dev.weir.internal.config.Names;
import dev.weir.internal.expression.Expr;
import dev.weir.internal.key.KeyEncoder;
import dev.weir.internal.redis.RedisGateway;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Assembles an application's caches from the parts that they share, and knows them by name. */
public final class CacheRegistry implements AutoCloseable {

    private static final long SWEEP_SECONDS = 30;

    private record Registered(NamedCache cache, LocalCache local, Map<String, TypedCache<?>> byType) {}

    /** Runs only Weir's own short steps: renewals, redelivery and sweeps. */
    private final ScheduledThreadPoolExecutor timer = Threads.timer("weir-cache-");

    private final KeyEncoder keys;
    private final CachePolicies policies;
    private final CacheClock clock;
    private final KeyLayout layout;
    private final Stamps stamps;
    private final InvalidationChannel channel;
    private final Invalidator invalidator;
    private final EntryStore store;
    private final CacheTransactions transactions;
    private final Map<String, Registered> byName = new ConcurrentSkipListMap<>();
    private final List<Consumer<NamedCache>> listeners = new ArrayList<>();

    @SuppressWarnings("FutureReturnValueIgnored")
    public CacheRegistry(RedisGateway gateway, KeyEncoder keys, CachePolicies policies, CacheClock clock) {
        this.keys = keys;
        this.policies = policies;
        this.clock = clock;
        layout = gateway.isCluster()
                ? KeyLayout.ofCluster(keys.prefix(), gateway::slot)
                : KeyLayout.ofOneServer(keys.prefix());
        stamps = new Stamps(layout, clock);
        channel = new InvalidationChannel(layout, stamps);
        invalidator = new Invalidator(gateway, layout, stamps, channel, timer);
        store = new RedisEntryStore(gateway, layout, stamps, channel, invalidator, clock, timer);
        transactions = new CacheTransactions(layout, invalidator);
        gateway.subscribe(layout.channel(), channel);
        policies.names().forEach(this::declare);
        // A load that starts during shutdown goes on without renewing its lease.
        timer.setRejectedExecutionHandler(new ThreadPoolExecutor.DiscardPolicy());
        Runnable sweep =
                () -> byName.values().forEach(registered -> registered.local().sweep());
        timer.scheduleWithFixedDelay(sweep, SWEEP_SECONDS, SWEEP_SECONDS, TimeUnit.SECONDS);
    }

    /** The caches that this node knows, by name. */
    public List<NamedCache> caches() {
        return byName.values().stream().map(Registered::cache).toList();
    }

    public @Nullable NamedCache find(String name) {
        Registered registered = byName.get(Names.canonical(name));
        return registered == null ? null : registered.cache();
    }

    /** Returns the cache of this name, which is created if it is new. */
    public NamedCache declare(String name) {
        return register(name).cache();
    }

    /** Returns a cache as one type. Callers who share instances get entries of their own, so they cannot harm the rest. */
    @SuppressWarnings("unchecked") // A shape stands for one type.
    public <V> TypedCache<V> open(String name, ValueCodec<V> codec, boolean copies) {
        Registered registered = register(name);
        return (TypedCache<V>) registered.byType().computeIfAbsent(codec.shape() + copies, first -> {
            NamedCache cache = registered.cache();
            ValueCodec<V> copier = copies ? codec : null;
            var reader = new EntryReader<>(cache, codec, copier, registered.local(), stamps, store, transactions);
            var writer = new EntryWriter<>(cache, codec, copier, registered.local(), clock, store, transactions);
            return new TypedCache<>(cache, reader, writer, transactions);
        });
    }

    /** Tells the listener of every cache, once: those there are, and each later one as it is created. */
    public synchronized void onCache(Consumer<NamedCache> listener) {
        listeners.add(listener);
        caches().forEach(listener);
    }

    /** A tag reaches every cache, so it is invalidated without a scope and in the caller's value of each scope. */
    public List<@Nullable String> tagScopes(Call call) {
        List<@Nullable String> scopes = new ArrayList<>();
        scopes.add(null);
        for (Expr scope : policies.scopes()) {
            // A background job has no tenant, so a scope is not evaluated if none of its caches has tags.
            List<CacheDefinition> scoped = caches().stream()
                    .map(NamedCache::definition)
                    .filter(cache -> scope.text().equals(cache.policy().scope()))
                    .toList();
            if (scoped.isEmpty() || scoped.stream().anyMatch(CacheDefinition::mayHaveTags)) {
                scopes.add(keys.encode(scope.value(call)));
            }
        }
        return scopes;
    }

    public InvalidationTarget tag(@Nullable String scope, String encodedTag) {
        return layout.tag(scope, encodedTag);
    }

    public InvalidationTarget everything() {
        return layout.everything();
    }

    /** Invalidates in any number of caches. */
    public CompletableFuture<?> invalidate(Collection<InvalidationTarget> targets, InvalidationTiming timing) {
        return transactions.invalidate(targets, timing);
    }

    public boolean isInTransaction() {
        return transactions.join() != null;
    }

    /** How many invalidations wait for Redis. On Cluster, a tag or a clear counts once for each partition. */
    public int pendingInvalidations() {
        return invalidator.pending();
    }

    /** Whether this node hears other nodes' invalidations. If not, its local entries live a second at most. */
    public boolean isChannelUp() {
        return channel.isUp();
    }

    @Override
    public void close() {
        timer.shutdownNow();
        invalidator.flush();
    }

    private synchronized Registered register(String name) {
        Registered registered = byName.get(Names.canonical(name));
        if (registered == null) {
            CacheDefinition definition = policies.define(name);
            LocalCache local = new LocalCache(definition.policy(), clock, channel::isUp);
            NamedCache cache = new NamedCache(definition, keys, layout, local);
            registered = new Registered(cache, local, new ConcurrentHashMap<>());
            byName.put(Names.canonical(name), registered);
            listeners.forEach(listener -> listener.accept(cache));
        }
        return registered;
    }
}
