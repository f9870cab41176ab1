package dev.weir.cache.internal.spring;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.weir.cache.internal.core.Load;
import dev.weir.cache.internal.core.Loader;
import dev.weir.cache.internal.core.Loader.Role;
import dev.weir.cache.internal.core.NamedCache;
import dev.weir.cache.internal.core.Peek;
import dev.weir.cache.internal.tx.InvalidationTiming;
import dev.weir.internal.aop.Call;
import dev.weir.internal.async.CallerThread;
import dev.weir.internal.async.Continuations;
import dev.weir.internal.async.Futures;
import dev.weir.internal.async.Result;
import dev.weir.internal.config.Names;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.Cache;
import org.springframework.cache.support.SimpleValueWrapper;
import org.springframework.util.ClassUtils;
import reactor.util.context.Context;

/** Spring's {@link Cache}. Each method serves Spring's interceptor if a {@link CacheCall} is current, and other code if not. */
record SpringCache(Entries entries, RecentMisses recent, Continuations continuations) implements Cache {

    NamedCache named() {
        return entries.named;
    }

    @Nullable
    Result<Object> localHit(Object key) {
        Entry entry = readable(key, null);
        return entry == null ? null : entry.cache().getLocal(entry.key());
    }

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
        CacheCall call = CacheCall.current();
        Entry entry = readable(key, call);
        if (entry == null) {
            return null;
        }
        Result<Object> hit = entry.inMemory();
        if (hit == null) {
            hit = call instanceof PlainCall plain ? plain.await(plain.lookUp(entries, key, entry)) : peek(entry);
        }
        return wrap(hit, entry, call);
    }

    @Override
    @SuppressWarnings("unchecked") // Without a type, the caller vouches for it.
    public <T> @Nullable T get(Object key, @Nullable Class<T> type) {
        ValueWrapper hit = get(key);
        Object value = hit == null ? null : hit.get();
        if (value != null && type != null && !ClassUtils.isAssignableValue(type, value)) {
            throw new IllegalStateException("Cached value is not of required type [" + type.getName() + "], but a "
                    + value.getClass().getName());
        }
        return (T) value;
    }

    @Override
    @SuppressWarnings("unchecked") // Spring's contract leaves the type to the caller.
    public <T> @Nullable T get(Object key, Callable<T> valueLoader) {
        CacheCall call = CacheCall.current();
        Entry entry = readable(key, call);
        Result<Object> result = entry == null ? null : entry.inMemory();
        if (result == null) {
            Supplier<CompletableFuture<Result<Object>>> code =
                    () -> run(valueLoader).toFuture();
            result = entry == null
                    ? run(valueLoader)
                    : call instanceof PlainCall plain
                            ? plain.await(entry.get(plain.loader(load -> code.get(), value -> false)))
                            : CallerThread.run(thread -> load(entry, code, thread, Role.CALLER));
        }
        if (entry != null && !suits(result, entry, call)) {
            result = run(valueLoader);
        }
        if (result.error() instanceof Error fatal) {
            throw fatal;
        }
        if (result.error() != null) {
            throw new ValueRetrievalException(key, valueLoader, result.error());
        }
        return (T) result.value();
    }

    @Override
    public CompletableFuture<?> retrieve(Object key) {
        CacheCall call = CacheCall.current();
        Entry entry = readable(key, call);
        if (entry == null) {
            return completedFuture(null);
        }
        if (call instanceof AsyncCall async) {
            return async.read(() -> {
                Result<Object> hit = entry.inMemory();
                return (hit != null
                                ? CompletableFuture.<@Nullable Result<Object>>completedFuture(hit)
                                : async.lookUp(entries, key, entry))
                        .<@Nullable ValueWrapper>thenApply(found -> wrap(found, entry, call));
            });
        }
        Executor executor = continuations.capture();
        return Futures.handOver(
                entry.cache()
                        .peek(entry.key(), false, executor)
                        .<@Nullable ValueWrapper>thenApply(peek -> wrap(peek.hit(), entry, null)),
                () -> executor);
    }

    @Override
    @SuppressWarnings("unchecked") // Spring's contract leaves the type to the caller.
    public <T> CompletableFuture<T> retrieve(Object key, Supplier<CompletableFuture<T>> valueLoader) {
        CacheCall call = CacheCall.current();
        Entry entry = readable(key, call);
        if (entry == null) {
            return valueLoader.get();
        }
        Supplier<CompletableFuture<Result<Object>>> code = () -> Futures.DONE
                .thenCompose(now -> valueLoader.get())
                .handle((value, error) -> new Result<>(value, error == null ? null : Futures.cause(error)));
        CompletableFuture<Result<Object>> result;
        if (call instanceof AsyncCall async) {
            result = async.read(() -> entry.get(async.loader(load -> code.get(), value -> false)));
        } else {
            Executor executor = continuations.capture();
            result = Futures.handOver(load(entry, code, executor, Role.CALLER), () -> executor);
        }
        return result.thenCompose(found -> found.error() != null
                ? CompletableFuture.failedFuture(found.error())
                : suits(found, entry, call) ? completedFuture((T) found.value()) : valueLoader.get());
    }

    @Override
    public void put(Object key, @Nullable Object value) {
        CacheCall call = CacheCall.current();
        Entry entry = call != null && call.fill(entries, key, value) ? null : entry(key, call);
        if (entry == null) {
            return;
        }
        if (call == null) {
            Peek<Object> miss = recent.take(entry);
            CallerThread.run(thread -> entry.cache().put(entry.key(), value, miss, thread));
        } else if (call.method.timing() == InvalidationTiming.BOTH && entries.isInTransaction()) {
            // The method's write may be final although this transaction rolls back, which would drop a put.
            call.write(() -> entry.invalidate(InvalidationTiming.BOTH));
        } else {
            call.write(() -> entry.cache().put(entry.key(), value, null, call.executor()));
        }
    }

    /** Of callers on all nodes who find no entry, one stores its value and the others get that. */
    @Override
    public @Nullable ValueWrapper putIfAbsent(Object key, @Nullable Object value) {
        Entry entry = readable(key, null);
        if (entry == null) {
            return null;
        }
        Result<Object> present = entry.inMemory();
        present = present != null
                ? present
                : CallerThread.run(thread -> entry.cache().peek(entry.key(), false, thread))
                        .hit();
        if (present != null) {
            return wrap(present, entry, null);
        }
        AtomicBoolean absent = new AtomicBoolean();
        Function<Load, CompletableFuture<Result<Object>>> offer = load -> {
            absent.set(true);
            return Result.of(value).toFuture();
        };
        Result<Object> result = CallerThread.run(thread ->
                entry.get(new Loader<>(() -> thread, offer, Context.empty(), any -> false, Role.CALLER, null)));
        return absent.get() ? null : wrap(result, entry, null);
    }

    @Override
    public void evict(Object key) {
        evict(key, false);
    }

    /** Returns true only if this node's memory had the entry. Spring allows false where presence is not known. */
    @Override
    public boolean evictIfPresent(Object key) {
        return evict(key, true);
    }

    @Override
    public void clear() {
        clear(false);
    }

    @Override
    public boolean invalidate() {
        clear(true);
        return false;
    }

    @Override
    public String toString() {
        return "Cache '" + Names.printable(entries.name) + "'";
    }

    private boolean evict(Object key, boolean immediately) {
        CacheCall call = CacheCall.current();
        Entry entry = entry(key, call);
        if (entry == null) {
            return false;
        }
        boolean held = entry.cache().isHeld(entry.key());
        recent.take(entry);
        remove(call, immediately, entry::invalidate);
        return held;
    }

    private void clear(boolean immediately) {
        CacheCall call = CacheCall.current();
        String scope = scopeOf(call);
        recent.forget(entries);
        remove(call, immediately, timing -> entries.cache().clear(scope, timing));
    }

    /** An immediate eviction in a transaction is repeated at its commit, as others may load the old row meanwhile. */
    private static void remove(
            @Nullable CacheCall call,
            boolean immediately,
            Function<InvalidationTiming, CompletableFuture<?>> invalidation) {
        InvalidationTiming timing = immediately
                ? InvalidationTiming.BOTH
                : call == null ? InvalidationTiming.AFTER_COMMIT : call.method.timing();
        if (call == null) {
            CallerThread.await(invalidation.apply(timing));
        } else {
            call.write(() -> invalidation.apply(timing));
        }
    }

    private @Nullable Result<Object> peek(Entry entry) {
        Peek<Object> peek = CallerThread.run(thread -> entry.cache().peek(entry.key(), true, thread));
        if (peek.hit() == null) {
            recent.remember(entry, peek);
        } else {
            recent.take(entry);
        }
        return peek.hit();
    }

    private static CompletableFuture<Result<Object>> load(
            Entry entry, Supplier<CompletableFuture<Result<Object>>> code, Executor executor, Role role) {
        Runnable again = () -> CallerThread.run(thread -> load(entry, code, thread, Role.REFRESHER));
        return entry.get(
                new Loader<>(() -> executor, load -> code.get(), Context.empty(), value -> false, role, again));
    }

    private static Result<Object> run(Callable<?> valueLoader) {
        try {
            return Result.of(valueLoader.call());
        } catch (Throwable thrown) {
            return Result.failed(thrown);
        }
    }

    private @Nullable ValueWrapper wrap(@Nullable Result<Object> hit, Entry entry, @Nullable CacheCall call) {
        return hit != null && suits(hit, entry, call) ? new SimpleValueWrapper(hit.value()) : null;
    }

    /** Another method, or an earlier deploy, may have stored another type. Served, it would fail every call until it expires. */
    private boolean suits(Result<Object> hit, Entry entry, @Nullable CacheCall call) {
        if (call == null || call.method.accepts(hit.value())) {
            return true;
        }
        named().stats().unreadable.increment();
        named().warnOnce(
                        "type",
                        "holds a value of another type than " + call.getMethod()
                                + " returns, which is a miss. Check whether two methods share a key",
                        null);
        call.write(() -> entry.invalidate(InvalidationTiming.AT_ONCE));
        return false;
    }

    private @Nullable Entry readable(Object key, @Nullable CacheCall call) {
        return named().policy().enabled() ? entry(key, call) : null;
    }

    private @Nullable Entry entry(Object key, @Nullable CacheCall call) {
        return entries.of(scopeOf(call), key);
    }

    private @Nullable String scopeOf(@Nullable CacheCall call) {
        return call == null ? named().scopeOf(Call.NO_ARGUMENTS) : call.scopeOf(named());
    }
}
