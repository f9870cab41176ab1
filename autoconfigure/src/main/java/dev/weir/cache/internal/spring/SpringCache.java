package dev.weir.cache.internal.spring;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.weir.cache.internal.core.Peek;
import dev.weir.cache.internal.local.LocalEntry;
import dev.weir.cache.internal.local.RecentMisses;
import dev.weir.internal.async.CallerThread;
import dev.weir.internal.async.Continuations;
import dev.weir.internal.async.Futures;
import dev.weir.internal.async.Result;
import dev.weir.internal.config.Names;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.Cache;
import org.springframework.cache.Cache.ValueWrapper;
import org.springframework.cache.support.NullValue;
import org.springframework.cache.support.SimpleValueWrapper;
import org.springframework.util.ClassUtils;
import reactor.util.context.Context;

/**
 * Spring's {@link Cache}. Each method serves Spring's interceptor if a {@link CacheCall} uses it, and other code if
 * not.
 */
record SpringCache(CoreCache entries, RecentMisses recent, Continuations continuations, CacheWrites writes)
        implements Cache {

    @Override
    public String getName() {
        return entries.name;
    }

    @Override
    public Object getNativeCache() {
        return this;
    }

    @Override
    public @Nullable ValueWrapper get(Object key) {
        CacheCall call = reader();
        if (call == null) {
            return getByHand(key, any -> true);
        }
        CoreKey entry = entry(key, call);
        if (entry == null) {
            return null;
        }
        Result<Object> hit = entry.inMemory(call.context(), true);
        return wrap(hit != null ? hit : call.lookUpBlocking(entries, key, entry));
    }

    @Override
    @SuppressWarnings("unchecked") // Without a type, the caller vouches for it.
    public <T> @Nullable T get(Object key, @Nullable Class<T> type) {
        if (type != null) {
            entries.trust(type);
        }
        AtomicReference<@Nullable Object> mistyped = new AtomicReference<>();
        ValueWrapper hit = getByHand(key, entry -> {
            boolean suits = type == null || ClassUtils.isAssignableValue(type, entry.value());
            // A method may have loaded a value of its own type under this key, which is no mistake of the caller's.
            if (!suits && entry.wasPut()) {
                mistyped.set(entry.value());
            }
            return suits;
        });
        Object other = mistyped.get();
        if (hit == null && other != null && type != null) {
            throw new IllegalStateException("Cached value is not of required type [" + type.getName() + "], but a "
                    + other.getClass().getName());
        }
        return hit == null ? null : (T) hit.get();
    }

    private @Nullable ValueWrapper getByHand(Object key, Predicate<LocalEntry<?>> types) {
        Predicate<LocalEntry<?>> suits =
                found -> types.test(found) && !entries.writes().mustBeLoaded(found);
        CoreKey entry = entries.policy().enabled() ? entries.byHand(entries.scope(), key, suits) : null;
        if (entry == null) {
            return null;
        }
        recent.take(entry.key());
        Result<Object> hit = entry.inMemory(Context.empty(), false);
        if (hit != null) {
            return wrap(hit);
        }
        Peek<Object> peek = entry.peek();
        if (peek.missedNanos() != null) {
            recent.remember(entry.key(), peek.missedNanos());
        }
        return wrap(peek.hit());
    }

    @Override
    @SuppressWarnings("unchecked") // Spring's contract leaves the type to the caller.
    public <T> @Nullable T get(Object key, Callable<T> valueLoader) {
        Result<Object> result = getOrLoad(key, valueLoader);
        if (result.error() instanceof Error fatal) {
            throw fatal;
        }
        if (result.error() != null) {
            throw new ValueRetrievalException(key, valueLoader, result.error());
        }
        return (T) result.value();
    }

    private Result<Object> getOrLoad(Object key, Callable<?> valueLoader) {
        CacheCall call = reader();
        CoreKey entry = entry(key, call);
        if (entry == null) {
            return Result.call(valueLoader);
        }
        if (call == null) {
            recent.take(entry.key());
        }
        Result<Object> hit = entry.inMemory(call == null ? Context.empty() : call.context(), true);
        if (hit != null) {
            return hit;
        }
        Supplier<CompletableFuture<Result<Object>>> code =
                () -> Result.<Object>call(valueLoader).toFuture();
        return call instanceof PlainCall plain
                ? plain.await(plain.load(entries, key, entry, code))
                : CallerThread.run(thread -> entry.cache().get(entry.key(), code, thread));
    }

    @Override
    public CompletableFuture<?> retrieve(Object key) {
        if (reader() instanceof AsyncCall call) {
            return call.read(() -> lookUp(key, call));
        }
        CoreKey entry = entry(key, null);
        if (entry == null) {
            return completedFuture(null);
        }
        Executor executor = continuations.capture();
        return Futures.handOver(
                entry.cache().peek(entry.key(), executor).<@Nullable ValueWrapper>thenApply(peek -> wrap(peek.hit())),
                () -> executor);
    }

    private CompletableFuture<@Nullable ValueWrapper> lookUp(Object key, AsyncCall call) {
        CoreKey entry = entry(key, call);
        Result<Object> hit = entry == null ? null : entry.inMemory(call.context(), true);
        return entry == null || hit != null
                ? CompletableFuture.<@Nullable ValueWrapper>completedFuture(wrap(hit))
                : call.lookUp(entries, key, entry).<@Nullable ValueWrapper>thenApply(SpringCache::wrap);
    }

    @Override
    @SuppressWarnings("unchecked") // Spring's contract leaves the type to the caller.
    public <T> CompletableFuture<T> retrieve(Object key, Supplier<CompletableFuture<T>> valueLoader) {
        return retrieveOrLoad(
                        key,
                        () -> Result.catching(
                                Futures.start(() -> valueLoader.get().thenApply(Result::<Object>of))))
                .thenCompose(found -> found.error() != null
                        ? CompletableFuture.failedFuture(found.error())
                        : completedFuture((T) found.value()));
    }

    private CompletableFuture<Result<Object>> retrieveOrLoad(
            Object key, Supplier<CompletableFuture<Result<Object>>> code) {
        if (reader() instanceof AsyncCall call) {
            return call.read(() -> {
                CoreKey entry = entry(key, call);
                return entry == null ? code.get() : call.load(entries, key, entry, code);
            });
        }
        CoreKey entry = entry(key, null);
        if (entry == null) {
            return code.get();
        }
        Executor executor = continuations.capture();
        return Futures.handOver(entry.cache().get(entry.key(), code, executor), () -> executor);
    }

    @Override
    public void put(Object key, @Nullable Object value) {
        writes.put(key, plain(value), CacheCall.using(getName()));
    }

    @Override
    public @Nullable ValueWrapper putIfAbsent(Object key, @Nullable Object value) {
        return wrap(writes.putIfAbsent(key, plain(value)));
    }

    @Override
    public void evict(Object key) {
        writes.evict(key, false, CacheCall.current());
    }

    /** Returns true only if this node's memory had the entry. Spring allows false where presence is not known. */
    @Override
    public boolean evictIfPresent(Object key) {
        return writes.evict(key, true, CacheCall.current());
    }

    @Override
    public void clear() {
        writes.clear(false, CacheCall.current());
    }

    @Override
    public boolean invalidate() {
        writes.clear(true, CacheCall.current());
        return false;
    }

    @Override
    public String toString() {
        return "Cache '" + Names.printable(getName()) + "'";
    }

    /** Spring's own caches store a null as this, and give one back for it. */
    private static @Nullable Object plain(@Nullable Object value) {
        return value instanceof NullValue ? null : value;
    }

    private @Nullable CacheCall reader() {
        CacheCall call = CacheCall.using(getName());
        return call != null && call.method.reads() ? call : null;
    }

    /** Returns null if the call is not to be cached. */
    private @Nullable CoreKey entry(Object key, @Nullable CacheCall call) {
        CoreKey entry = entries.policy().enabled() ? CacheCall.entryIn(call, entries, key) : null;
        return call == null || call.mayLoad(entry) ? entry : null;
    }

    private static @Nullable ValueWrapper wrap(@Nullable Result<Object> hit) {
        return hit == null ? null : new SimpleValueWrapper(hit.value());
    }
}
