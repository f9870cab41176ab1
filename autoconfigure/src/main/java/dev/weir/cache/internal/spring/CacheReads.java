package dev.weir.cache.internal.spring;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.weir.cache.internal.core.Peek;
import dev.weir.cache.internal.local.LocalEntry;
import dev.weir.cache.internal.local.RecentMisses;
import dev.weir.internal.async.CallerThread;
import dev.weir.internal.async.Continuations;
import dev.weir.internal.async.Futures;
import dev.weir.internal.async.Result;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.Cache.ValueWrapper;
import org.springframework.cache.support.SimpleValueWrapper;
import reactor.util.context.Context;

/** The reading half of Spring's {@code Cache}. A call is null where the application reads by hand. */
record CacheReads(CoreCache entries, RecentMisses recent, Continuations continuations) {

    @Nullable
    Result<Object> localHit(Object key, SpringMethod method) {
        CoreKey entry = entries.policy().enabled() ? entries.of(entries.scope(), key, method) : null;
        return entry == null ? null : entry.cache().getLocal(entry.key());
    }

    @Nullable
    ValueWrapper get(Object key, @Nullable CacheCall call) {
        if (call == null) {
            return getByHand(key, null);
        }
        CoreKey entry = entry(key, call);
        if (entry == null) {
            return null;
        }
        Result<Object> hit = entry.inMemory(call.context(), true);
        return wrap(hit != null ? hit : call.lookUpBlocking(entries, key, entry));
    }

    /** @param types null for any */
    @Nullable
    ValueWrapper getByHand(Object key, @Nullable Predicate<LocalEntry<?>> types) {
        Predicate<LocalEntry<?>> suits = found -> (types == null || types.test(found)) && !mustBeLoaded(found);
        CoreKey entry = entries.policy().enabled() ? entries.byHand(entries.scope(), key, suits) : null;
        if (entry == null) {
            return null;
        }
        recent.take(entry.key());
        Result<Object> hit = entry.inMemory(Context.empty(), false);
        return wrap(hit != null ? hit : peekAndRemember(entry));
    }

    /** A copy of an entity is not managed, so a transaction's edits to it would be lost. A put may be the only copy. */
    private boolean mustBeLoaded(LocalEntry<?> entry) {
        return !entry.wasPut()
                && entry.holdsEntities()
                && entries.writes().unitOf(Context.empty()).needsOwnEntities(entry);
    }

    Result<Object> get(Object key, Callable<?> valueLoader, @Nullable CacheCall call) {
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
                ? plain.await(load(key, entry, code, plain))
                : CallerThread.run(thread -> entry.cache().get(entry.key(), code, thread));
    }

    CompletableFuture<@Nullable ValueWrapper> retrieve(Object key, @Nullable CacheCall call) {
        if (call instanceof AsyncCall async) {
            return async.read(() -> lookUp(key, async));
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

    CompletableFuture<Result<Object>> retrieve(
            Object key, Supplier<? extends CompletableFuture<?>> valueLoader, @Nullable CacheCall call) {
        Supplier<CompletableFuture<Result<Object>>> code =
                () -> Result.catching(Futures.start(() -> valueLoader.get().thenApply(Result::<Object>of)));
        if (call instanceof AsyncCall async) {
            return async.read(() -> {
                CoreKey entry = entry(key, call);
                return entry == null ? code.get() : load(key, entry, code, async);
            });
        }
        CoreKey entry = entry(key, null);
        if (entry == null) {
            return code.get();
        }
        Executor executor = continuations.capture();
        return Futures.handOver(entry.cache().get(entry.key(), code, executor), () -> executor);
    }

    private CompletableFuture<@Nullable ValueWrapper> lookUp(Object key, AsyncCall call) {
        CoreKey entry = entry(key, call);
        if (entry == null) {
            return completedFuture(null);
        }
        Result<Object> hit = entry.inMemory(call.context(), true);
        if (hit != null) {
            return CompletableFuture.<@Nullable ValueWrapper>completedFuture(wrap(hit));
        }
        return call.lookUp(entries, key, entry).<@Nullable ValueWrapper>thenApply(CacheReads::wrap);
    }

    private @Nullable Result<Object> peekAndRemember(CoreKey entry) {
        Peek<Object> peek = entry.peek();
        if (peek.missedNanos() != null) {
            recent.remember(entry.key(), peek.missedNanos());
        }
        return peek.hit();
    }

    private CompletableFuture<Result<Object>> load(
            Object key, CoreKey entry, Supplier<CompletableFuture<Result<Object>>> code, CacheCall call) {
        return entry.get(call.loader(entry, load -> code.get(), value -> call.hasStrayed(entries, key)));
    }

    static @Nullable ValueWrapper wrap(@Nullable Result<Object> hit) {
        return hit == null ? null : new SimpleValueWrapper(hit.value());
    }

    /** Returns null if the call is not to be cached. */
    private @Nullable CoreKey entry(Object key, @Nullable CacheCall call) {
        CoreKey entry = entries.policy().enabled() ? CacheCall.entryIn(call, entries, key) : null;
        return call == null || call.mayLoad(entry) ? entry : null;
    }
}
