package dev.weir.cache.internal;

import dev.weir.cache.Cache;
import dev.weir.cache.internal.Read.Verdict;
import dev.weir.cache.internal.codec.ValueCodec.Encoded;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ReflectionUtils;

/** The {@link Cache} that users inject, on the same lookups as the annotations. */
final class InjectedCache<V> implements Cache<V> {

    private final View view;
    private final NamedCache cache;
    private final Engine engine;

    InjectedCache(View view) {
        this.view = view;
        this.cache = view.cache();
        this.engine = cache.engine;
    }

    @Override
    public @Nullable V get(@Nullable Object key, Supplier<? extends @Nullable V> loader) {
        if (!cache.policy().enabled()) {
            return loader.get();
        }
        Query query = query(key);
        Copy copy = query.localHit();
        if (copy != null) {
            return cast(copy.value());
        }
        Execution.Blocking execution = new Execution.Blocking(arguments -> loader.get());
        Result result = execution.await(new Lookup(query, new Loader(cache, execution, false, value -> false)).run());
        if (result.error() != null) {
            ReflectionUtils.rethrowRuntimeException(result.error());
        }
        return cast(result.value());
    }

    @Override
    public Optional<V> getIfPresent(@Nullable Object key) {
        if (!cache.policy().enabled()) {
            return Optional.empty();
        }
        Query query = query(key);
        Copy copy = query.localHit();
        if (copy == null) {
            Read read = await(engine.store.read(view, query.address(), Store.Mode.PEEK));
            boolean usable = read.verdict() == Verdict.FOUND && !Transaction.hasInvalidated(engine, read.address());
            copy = usable ? view.decode(read) : null;
            if (copy == null) {
                cache.stats().misses.increment();
                return Optional.empty();
            }
            cache.stats().redisHits.increment();
            query.remember(copy);
        }
        return Optional.ofNullable(cast(copy.value()));
    }

    @Override
    public void put(@Nullable Object key, @Nullable V value) {
        Address address = query(key).address();
        Target entry = engine.layout.entry(address);
        long ttlMillis = cache.policy().enabled() ? cache.policy().drawTtlMillis(value) : 0;
        Encoded encoded = ttlMillis == 0 ? null : view.encode(value);
        if (encoded == null) {
            await(engine.invalidate(List.of(entry)));
            return;
        }
        Read claimed = await(engine.store.fencePut(view, address));
        Supplier<CompletableFuture<?>> write = () -> {
            if (claimed.claim() != null) {
                return engine.store.put(view, claimed, encoded.json(), ttlMillis);
            }
            cache.stats().uncached(CacheStats.Uncached.REDIS_UNAVAILABLE).increment();
            engine.invalidator.missed(entry);
            return Futures.DONE;
        };
        Transaction transaction = Transaction.join(engine);
        if (transaction == null) {
            await(write.get());
        } else {
            transaction.put(address, write);
        }
    }

    @Override
    public void invalidate(@Nullable Object key) {
        await(engine.invalidate(List.of(cache.entry(scope(), engine.keys.encode(key)))));
    }

    @Override
    public void invalidateAll() {
        await(engine.invalidate(List.of(engine.layout.cache(cache.id, scope()))));
    }

    @Override
    public String toString() {
        return "Cache '" + cache.name() + "'";
    }

    private Query query(@Nullable Object key) {
        return new Query(view, scope(), key, List.of());
    }

    private @Nullable String scope() {
        return cache.scopeOf(CacheRegistry.NO_CALL);
    }

    private static <T> T await(CompletableFuture<T> future) {
        return new CallerThread().await(future);
    }

    @SuppressWarnings("unchecked") // The view's codec reads nothing else.
    private @Nullable V cast(@Nullable Object value) {
        return (V) value;
    }
}
