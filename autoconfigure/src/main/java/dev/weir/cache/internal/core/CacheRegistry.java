package dev.weir.cache.internal.core;

import dev.weir.cache.internal.codec.ValueCodec;
import dev.weir.cache.internal.local.HeapBudget;
import dev.weir.cache.internal.local.Stamps;
import dev.weir.cache.internal.model.CacheClock;
import dev.weir.cache.internal.model.CacheDefinition;
import dev.weir.cache.internal.model.CachePolicies;
import dev.weir.cache.internal.model.CacheUses;
import dev.weir.cache.internal.model.InvalidationTarget;
import dev.weir.cache.internal.model.KeyLayout;
import dev.weir.cache.internal.model.Secrets;
import dev.weir.cache.internal.model.SharedKeys;
import dev.weir.cache.internal.model.TableNames;
import dev.weir.cache.internal.remote.Backend;
import dev.weir.cache.internal.remote.RedisBackend;
import dev.weir.cache.internal.tx.TransactionTracker;
import dev.weir.cache.internal.tx.Writes;
import dev.weir.internal.aop.Call;
import dev.weir.internal.async.Continuations;
import dev.weir.internal.async.Threads;
import dev.weir.internal.config.Names;
import dev.weir.internal.expression.Expr;
import dev.weir.internal.key.KeyEncoder;
import dev.weir.internal.redis.RedisGateway;
import dev.weir.internal.stats.ChangeLog;
import io.micrometer.observation.ObservationRegistry;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Assembles an application's caches from the parts that they share, and knows them by name. */
public final class CacheRegistry implements AutoCloseable {

    private static final long SWEEP_SECONDS = 30;
    private static final int REFRESH_THREADS = 16;

    /** After a clear, the entries of a cache that lives this long are removed and not left to expire. */
    private static final Duration LONG_LIVED = Duration.ofDays(1);

    private record Opening(Location location, String shape, boolean copies) {}

    /** Runs only Weir's own short steps: renewals, redelivery and sweeps. */
    private final ScheduledThreadPoolExecutor timer = Threads.timer("weir-cache-");

    private final HeapBudget heap = new HeapBudget();
    private final KeyEncoder keys;
    private final CachePolicies policies;
    private final @Nullable RedisBackend redis;
    private final Backend backend;
    private final Refresher refresher;
    private final Verifier verifier;
    private final Database database;
    private final Supplier<ObservationRegistry> observations;
    private final boolean servesSpring;
    private final Writes writes;
    private final InvalidationCounts invalidations;
    private final Map<String, NamedCache> byName = new ConcurrentSkipListMap<>();
    private final Map<Opening, TypedCache<?>> opened = new ConcurrentHashMap<>();
    private final List<Consumer<NamedCache>> listeners = new ArrayList<>();

    /**
     * @param gateway null to run without Redis
     * @param scan gives the keys in Redis that match a pattern
     * @param servesSpring whether Spring's cache annotations use these caches too
     */
    @SuppressWarnings("FutureReturnValueIgnored")
    public CacheRegistry(
            @Nullable RedisGateway gateway,
            Function<String, Stream<String>> scan,
            TransactionTracker transactions,
            Database database,
            KeyEncoder keys,
            CachePolicies policies,
            CacheClock clock,
            Continuations continuations,
            Supplier<ObservationRegistry> observations,
            ChangeLog changes,
            boolean servesSpring) {
        this.database = database;
        this.keys = keys;
        this.policies = policies;

        this.observations = observations;
        this.servesSpring = servesSpring;
        KeyLayout layout = new KeyLayout(keys.prefix());
        Stamps stamps = new Stamps(layout, clock);
        redis = gateway == null
                ? null
                : new RedisBackend(gateway, layout, stamps, clock, timer, scan, this::reclaim, this::followOldNode);
        backend = new Backend(layout, stamps, clock, redis);
        refresher = new Refresher(
                "refresh", "is refreshed by its callers, not in the background", REFRESH_THREADS, continuations);
        verifier = new Verifier(continuations, backend, timer);
        invalidations = new InvalidationCounts(backend, changes, this::findStored);
        writes = new Writes(backend.layout(), backend.invalidator(), transactions, timer, invalidations::count);
        policies.names().forEach(this::declare);
        Runnable sweep = () -> caches().forEach(cache -> cache.local().sweep());
        timer.scheduleWithFixedDelay(sweep, SWEEP_SECONDS, SWEEP_SECONDS, TimeUnit.SECONDS);
    }

    /** The caches that this node knows, by name. */
    public List<NamedCache> caches() {
        return List.copyOf(byName.values());
    }

    public @Nullable NamedCache find(String name) {
        return byName.get(Names.identity(name));
    }

    /** Returns the cache that has entries under this name in Redis, or null. */
    public @Nullable NamedCache findStored(String id) {
        return caches().stream().filter(cache -> cache.hasPlace(id)).findFirst().orElse(null);
    }

    public Inspection inspect(NamedCache cache) {
        return new Inspection(cache, layout());
    }

    public InvalidationCounts invalidations() {
        return invalidations;
    }

    /** See {@link RedisBackend#share}. */
    public void share() {
        if (redis != null) {
            redis.share();
        }
    }

    public boolean hasSharedCaches() {
        return caches().stream().flatMap(cache -> cache.homes().ids().stream()).anyMatch(SharedKeys::isShared);
    }

    /**
     * Whether an encoded tag or scope may hold a secret. Tags reach every cache, so if one cache's may, all are hidden.
     */
    public boolean isSecretTagOrScope(String encoded) {
        String name = encoded.replaceFirst(".*?:c::", "");
        return !Secrets.stored(name).equals(name)
                || CacheUses.hasSecretField(keys, encoded)
                || caches().stream()
                        .anyMatch(cache -> cache.uses().hidesScopes()
                                || (cache.uses().hidesKeys()
                                        && cache.definition().tagged()));
    }

    public boolean servesSpring() {
        return servesSpring;
    }

    /** Returns the cache of this name, which is created if it is new. */
    public synchronized NamedCache declare(String name) {
        NamedCache known = find(name);
        NamedCache cache = known != null ? known : new NamedCache(policies.define(name), keys, backend, heap);
        if (known == null) {
            byName.put(Names.identity(name), cache);
            listeners.forEach(listener -> listener.accept(cache));
        }
        if (servesSpring) {
            cache.ids().add(KeyLayout.springId(name));
        }
        return cache;
    }

    /**
     * Returns a cache as one type. Callers who share instances get entries of their own, so they cannot harm the rest.
     */
    public <V> TypedCache<V> open(String name, ValueCodec<V> codec, boolean copies) {
        NamedCache cache = declare(name);
        return open(new Location(cache, cache.id(), null), codec, copies);
    }

    /**
     * Returns a cache under a Spring name. With {@code shares} it uses the entries of the {@code @Cached} methods.
     * Otherwise each spelling of the name has its own.
     */
    public <V> TypedCache<V> openForSpring(String name, ValueCodec<V> codec, boolean shares) {
        NamedCache cache = declare(name);
        String springId = KeyLayout.springId(name);
        if (shares) {
            cache.shareWithSpring();
        }
        return open(new Location(cache, shares ? cache.id() : springId, springId), codec, true);
    }

    @SuppressWarnings("unchecked") // A shape stands for one type.
    private <V> TypedCache<V> open(Location location, ValueCodec<V> codec, boolean copies) {
        Opening opening = new Opening(location, codec.shape(), copies);
        return (TypedCache<V>) opened.computeIfAbsent(opening, first -> {
            NamedCache cache = location.cache();
            cache.anyShape = codec.shape();
            var runner = new LoadRunner(cache, observations, database);
            var reader = new EntryReader<>(cache, location, codec, copies, writes, runner);
            var encoder = new ValueEncoder<>(cache, codec, copies, backend.clock());
            var writer = new EntryWriter<>(cache, location, encoder, backend.stamps(), database);
            return new TypedCache<>(new CacheParts<>(cache, reader, writer, runner, refresher, verifier));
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
        return backend.layout().tag(scope, encodedTag);
    }

    /**
     * Returns what any write to a table invalidates. Throws {@link IllegalArgumentException} if this is no table's
     * name.
     */
    public List<InvalidationTarget> table(String typed) {
        String table = TableNames.parse(typed);
        return Stream.of(table, TableNames.deletesOf(table), TableNames.ANY)
                .map(backend.layout()::table)
                .toList();
    }

    public KeyLayout layout() {
        return backend.layout();
    }

    /** Returns a test that holds until any node runs DDL, or clears all caches. */
    public BooleanSupplier watchSchema() {
        return backend.stamps().watch(backend.layout().table(TableNames.SCHEMA));
    }

    /** Returns the clears of all the application's caches, and of those shared caches that this node has met. */
    public List<InvalidationTarget> everything() {
        Stream<InvalidationTarget> shared = caches().stream()
                .flatMap(cache -> cache.allEntriesOfAllHomes(null).stream())
                .filter(SharedKeys::isShared);
        return Stream.concat(Stream.of(backend.layout().everything()), shared).toList();
    }

    public Writes writes() {
        return writes;
    }

    /** Returns the clears that cover any tag. */
    public List<InvalidationTarget> allTagged() {
        return caches().stream()
                .filter(cache -> cache.definition().tagged())
                .flatMap(cache -> cache.allEntriesOfAllHomes(null).stream())
                .toList();
    }

    private void reclaim(InvalidationTarget cleared) {
        String place = cleared.cache();
        if (redis == null
                || cleared.isEntry()
                || (place == null && !cleared.equals(backend.layout().everything()))) {
            return;
        }
        for (NamedCache cache : caches()) {
            if (cache.policy().storesLocally()
                    || (!cache.hasLastingPuts() && cache.policy().ttl().compareTo(LONG_LIVED) < 0)) {
                continue;
            }
            if (place == null) {
                Stream.concat(cache.ids().stream(), cache.homes().ids().stream().filter(KeyLayout::isSprings))
                        .forEach(redis::reclaim);
            } else if (cache.hasPlace(place)) {
                redis.reclaim(place);
            }
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored")
    private void followOldNode(InvalidationTarget old) {
        List<InvalidationTarget> moved = OldNodes.follow(old, caches(), backend.layout());
        if (!moved.isEmpty()) {
            writes.invalidateNow(moved);
        }
    }

    /** How many invalidations wait for Redis. On a sharded Redis, a tag or a clear counts once for each partition. */
    public int pendingInvalidations() {
        return backend.invalidator().pending();
    }

    /** Whether this node hears other nodes' invalidations. If not, its local entries live a second at most. */
    public boolean isChannelUp() {
        return backend.invalidator().isChannelUp();
    }

    @Override
    public void close() {
        timer.shutdownNow();
        refresher.close();
        verifier.close();
        if (redis != null) {
            redis.close();
        }
    }
}
